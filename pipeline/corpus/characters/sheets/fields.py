"""What a sheet says: its filled fields, and the stretches that are only game numbers."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from pipeline.corpus.characters.sheets import stats
from pipeline.corpus.characters.sheets.headings import has_level, heading_name, name_part
from pipeline.corpus.characters.sheets.labels import (
    COMMON_FIELDS,
    NOT_OF_THE_CHARACTER,
    SHORT_FIELDS,
    Role,
)
from pipeline.corpus.characters.sheets.lines import READ_PER_LINE, Line, answers
from pipeline.corpus.characters.sheets.sheet import Sheet

# With so many lines of numbers, the lists among them (feats, gear) belong to the block too.
MIN_BLOCK_LINES = 3
# A summary stands right under the name.
SUMMARY_REACH = 6
# A section's title, or an answer such as a race, has no more words than this.
MAX_SHORT_WORDS = 3

_TOLD_FIELDS = frozenset({"history", "personality", "appearance", "likes", "dislikes", "goals"})
_NAME_FIELDS = {Role.NAME: "name", Role.SURNAME: "surname", Role.ALIAS: "alias"}
_NO_ANSWER = re.compile(r"(?i)\W*(?:(?:n/?a|none|tb[ad]|wip)\W*)?|\([^()]*\)")
_RULES_TEXT = re.compile(r"(?i)\byour?\b")
_STORY_TEXT = re.compile(r"(?i)\b(?:s?he|his|her|i|my)\b|[\"“]")


class Field(NamedTuple):
    field: str
    label: str  # empty for what a summary line gives
    value: str


def _lines(sheet: Sheet) -> list[Line]:
    lines = sheet.post.lines
    first, last = (
        bisect_left(lines, edge, key=lambda line: line.start) for edge in (sheet.start, sheet.end)
    )
    return lines[first:last]


def _describes(line: Line) -> bool:
    """Prose does, unless it quotes the rules: "Once a day you may reroll"."""
    if line.role in _NAME_FIELDS or line.field in _TOLD_FIELDS:
        return True
    if line.role is Role.PERSONAL and line.field != "skills":
        return True
    return line.is_prose and not (
        _RULES_TEXT.search(line.text) and not _STORY_TEXT.search(line.text)
    )


def _stat_lines(lines: list[Line]) -> Iterator[Line]:
    if not any(line.is_stats for line in lines):
        return
    for describes, group in groupby(lines, _describes):
        run = [] if describes else list(group)
        numbers = [line for line in run if line.is_stats]
        lists = [line for line in run if not line.is_stats and _bare_label(line)]
        yield from run if numbers and len(numbers + lists) >= MIN_BLOCK_LINES else numbers


def stat_stretches(sheet: Sheet) -> list[tuple[int, int]]:
    """The lines of the sheet that are no description, as offsets into its post."""
    return list(dict.fromkeys((line.start, line.end) for line in _stat_lines(_lines(sheet))))


def described_length(sheet: Sheet) -> int:
    return sheet.end - sheet.start - sum(end - start for start, end in stat_stretches(sheet))


def _whole(line: Line, text: str, opening: str) -> str:
    """`opening`, with the rest of a line that was too long to be read in full."""
    cut = line.start + READ_PER_LINE
    if cut >= line.end or not line.text.endswith(opening):
        return opening
    return opening + " " * text[cut - 1].isspace() + text[cut : line.end].rstrip()


def _continuation(lines: list[Line], index: int, text: str) -> Iterator[str]:
    """The further paragraphs or list items of a long answer."""
    in_prose = lines[index].is_prose
    for line in (lines[at] for at in range(index + 1, len(lines))):
        # "He swore one thing: never again" has no label.
        labelled = line.role is not Role.TEXT and not (line.role is Role.OTHER and _told_of(line))
        is_title = len(line.text.split()) <= MAX_SHORT_WORDS and heading_name(line)
        if labelled or _bare_label(line) or (in_prose and (line.is_stats or is_title)):
            return
        in_prose |= line.is_prose
        yield _whole(line, text, line.text)


def _told_of(line: Line) -> bool:
    return bool(_STORY_TEXT.search(line.label))


def _bare_label(line: Line) -> Field | None:
    """A label that only bold type set apart: "Languages Elvish, Common", or "Equipment" alone."""
    label, _, value = line.text.partition(" ")
    field = COMMON_FIELDS.get(label.lower()) if label[:1].isupper() else None
    if field in SHORT_FIELDS and field != "languages" and len(value.split()) > MAX_SHORT_WORDS:
        return None
    is_sentence = line.text.endswith(".") and not line.is_stats
    if field and line.role is Role.TEXT and not (line.is_prose or line.is_summary or is_sentence):
        return Field(field, label, value)
    return None


def _is_no_field(field: str) -> bool:
    """What is about the player is left out, and so are entries in a list, such as "Level 4:"."""
    return any(map(str.isdigit, field)) or not NOT_OF_THE_CHARACTER.isdisjoint(field.split())


def _labelled(lines: list[Line], text: str) -> Iterator[Field]:
    for index, line in enumerate(lines):
        if line.role is Role.TEXT:
            bare = _bare_label(line)
            found = [bare] if bare else []
        else:
            found = [
                Field(_NAME_FIELDS.get(cell.role, cell.field), cell.label, value)
                for cell, value in answers(lines, index)
            ]
        for field, label, value in found:
            if _told_of(line) or _is_no_field(field):
                continue
            if field == "skills" and line.is_stats and stats.rates_attributes(value):
                field = "attributes"
            if len(found) == 1 and field not in SHORT_FIELDS:
                own = line.value if line.role is not Role.TEXT else value
                more = [] if line.is_stats else _continuation(lines, index, text)
                value = "\n".join(filter(None, [own and _whole(line, text, own), *more]))
            yield Field(field, label, value.strip())


def _summarised(lines: list[Line]) -> Iterator[Field]:
    """`lines` start with the one that names the character."""
    for line in lines[:SUMMARY_REACH]:
        if line.is_summary:
            name = name_part(line) if line is lines[0] else ""
            for field, value in stats.read_summary(line.text.removeprefix(name)).items():
                yield Field(field, "", value)
        if has_level(line) and (level := stats.read_level(line.text)):
            yield Field("level", "", level)


def read_fields(sheets: Iterable[Sheet]) -> list[Field]:
    """A character's filled fields. Its other sheets add only the fields that the first one lacks.

    A label counts once, since a second "Age:" is a pet's and a second "Skills:" a later level's.
    """
    fields: dict[tuple[str, str], Field] = {}
    for sheet in sheets:
        known = {field for field, _ in fields}
        lines = _lines(sheet)
        for found in _labelled(lines, sheet.post.text):
            if found.field not in known and not _NO_ANSWER.fullmatch(found.value):
                key = found.field, found.label.lower()
                earlier = fields.setdefault(key, found)
                # A game's one-word "Background" gives way to the story under the same label.
                if found.field == "history" and not stats.reads_as_prose(earlier.value):
                    fields[key] = found
        known = {field for field, _ in fields}
        named = [line for line in lines if line.start >= (sheet.named_at or 0)]
        for found in _summarised(named):
            if found.field not in known:
                fields.setdefault((found.field, ""), found)
    return list(fields.values())
