"""Rewrite a text without losing the places of its quotations and mentions."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TypedDict

MENTION = "@member"

Edit = tuple[int, int, str]


class Span(TypedDict):
    kind: str
    start: int
    end: int
    member: str | None


def mask(text: str, start: int, end: int) -> Edit:
    """The edit that hides a name, keeping the mask apart from a word that touches it."""
    return start, end, MENTION + " " * text[end : end + 1].isalnum()


def joined(edits: Iterable[Edit]) -> list[Edit]:
    """The edits, with each that overlaps an earlier one made part of it."""
    apart: list[Edit] = []
    for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if apart and start < apart[-1][1]:
            apart[-1] = apart[-1][0], max(end, apart[-1][1]), apart[-1][2]
        else:
            apart.append((start, end, new))
    return apart


def rewrite(text: str, spans: Sequence[Span], edits: Iterable[Edit]) -> tuple[str, list[Span]]:
    """Apply the outermost edits. Spans inside an edit go; the others move with their text."""
    applied: list[Edit] = []
    pieces: list[str] = []
    done = 0
    for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1], edit[2])):
        if start >= done:
            applied.append((start, end, new))
            pieces += text[done:start], new
            done = end
    ends = [end for _, end, _ in applied]
    shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in applied)]

    def moved(offset: int) -> int:
        index = bisect_right(ends, offset)
        if index < len(applied):
            offset = min(offset, applied[index][0])
        return offset + shifts[index]

    def swallowed(span: Span) -> bool:
        index = bisect_right(ends, span["end"] - 1)
        return index < len(applied) and applied[index][0] <= span["start"]

    kept: list[Span] = [
        {**span, "start": moved(span["start"]), "end": moved(span["end"])}
        for span in spans
        if not swallowed(span)
    ]
    return "".join(pieces) + text[done:], kept
