"""Find the places where a post names a member, and rewrite a text without losing its spans."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TypedDict

MENTION = "@member"

# What sets a handle apart from a word or a character's name: an underscore, a digit after letters,
# a capital inside. Python and Polars both read these patterns.
HANDLE_SIGN = r"[A-Za-z0-9]_[A-Za-z0-9]|[A-Za-z]{3}[0-9]|[a-z]{2}[A-Z][a-z]"
WORD = r"\w+"

_HANDLE_SIGN = re.compile(HANDLE_SIGN)
_WORD = re.compile(WORD)
_TYPED_MENTION = re.compile(r"@\w+(?:[ .'-]\w+){0,4}")

Edit = tuple[int, int, str]
IsMember = Callable[[str], bool]


class Span(TypedDict):
    kind: str
    start: int
    end: int
    member: str | None


def mask(text: str, start: int, end: int) -> Edit:
    """The edit that hides a name, keeping the mask apart from a word that touches it."""
    return start, end, MENTION + " " * bool(_WORD.match(text, end, end + 1))


def typed_mentions(text: str, is_member: IsMember) -> Iterator[Edit]:
    """Masks for `@Lady Ash` written as plain text: the longest run of words that is a member."""
    for found in _TYPED_MENTION.finditer(text):
        for word in reversed(list(_WORD.finditer(text, found.start(), found.end()))):
            if is_member(text[found.start() + 1 : word.end()]):
                yield mask(text, found.start(), word.end())
                break


def bare_handles(text: str, is_member: IsMember) -> Iterator[Edit]:
    """Masks for members named without an @, where the handle cannot be an ordinary word."""
    if _HANDLE_SIGN.search(text):
        for word in _WORD.finditer(text):
            if _HANDLE_SIGN.search(word[0]) and is_member(word[0]):
                yield mask(text, *word.span())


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
