"""A sheet's lines: which are labelled fields, and which are game numbers or prose."""

import re
from dataclasses import dataclass
from functools import cached_property

from pipeline.corpus.characters.sheets import stats
from pipeline.corpus.characters.sheets.labels import PERSONAL_FIELDS, SHORT_FIELDS, Role, meaning
from pipeline.corpus.characters.sheets.name_field import plain
from warehouse.text import english

# Labels and names stand at the start of a line, so the rest of a long one is not searched.
READ_PER_LINE = 400


@dataclass(frozen=True)
class Line:
    start: int
    end: int
    text: str  # without markup, and cut at READ_PER_LINE
    role: Role = Role.TEXT
    field: str = ""  # the same for "Bio" and "History"
    label: str = ""  # as typed
    value: str = ""

    @cached_property
    def is_stats(self) -> bool:
        may_hold_numbers = self.role in {Role.TEXT, Role.OTHER} or self.field == "skills"
        return may_hold_numbers and not self.is_prose and stats.has_game_numbers(self.text)

    @cached_property
    def is_summary(self) -> bool:
        return self.role is Role.TEXT and not self.is_prose and stats.is_summary(self.text)

    @cached_property
    def is_prose(self) -> bool:
        return stats.reads_as_prose(self.text)


_DECORATION = r"[\W_]*(?:\d\d?[.)] )?"  # "★ ", "1. "
_LABEL = r"(?P<label>[^\W\d_][\w ’'/&().]{0,40}?)[*_ ]*"
_SEPARATORS = "|".join([
    r"[:=|\t?;»>~\]}】』」〗〙〕⟧\u2022\u2190-\u2bff]+",  # a colon, a closing bracket or a symbol
    r"[-–—]+(?=\s|$)|(?<=\s)[-–—/]+|[–—]",  # a dash, unlike the hyphen in "half-elf"
    r"(?<=[Nn]ame|.[Aa]ge)-",
    r"[^\w.!,]*$",  # nothing: the answer is on the next line
])  # fmt: skip
_FIELD = re.compile(rf"{_DECORATION}{_LABEL}(?P<mark>{_SEPARATORS})(?P<value>.*)")
# Bold type was all that set this label apart: "Name Ana Roe".
_UNMARKED = re.compile(
    r"[\W_]*(?P<label>Name|NAME|Age|AGE|"
    r"(?:Race|Class|Gender|Species)(?=.{1,25}$)(?! Traits| Features| Skills))"
    r"(?P<mark>[.)]?) (?P<value>[A-Z\d].*)"
)
_KNOWN_LABEL = "|".join([*PERSONAL_FIELDS, "name", "nickname", "alias", "level", "weight"])
_NEXT_FIELD = re.compile(rf"(?i)[\s|,;/•]\W{{0,8}}(?=(?:{_KNOWN_LABEL})\s*:)")
# A quick test that spares most lines of prose the slower patterns.
_PROSE = re.compile(r"(?!Name |NAME |Age |AGE )(?:[A-Za-z ,.'’]|-(?=[a-z])){50}")
_LINE = re.compile(r"[^\n\r]+")
# What a forum prints on the button of a folded section that has no title.
_FOLD = re.compile(r"^\W*Spoiler(?:: *| *$)(?:Show$)?|Spoiler:?$")


def _is_name(label: str) -> bool:
    return not all(map(english.is_ordinary, label.split()))


def _read_line(start: int, end: int, text: str) -> Line:
    if _PROSE.match(text):
        return Line(start, end, text)
    for pattern in (_FIELD, _UNMARKED) if ":" in text or "?" in text else (_UNMARKED, _FIELD):
        if found := pattern.match(text):
            role, field = meaning(found["label"])
            value = found["value"].strip(" \t:=-–—")
            # Any short phrase can come before a dash or end a line, but few before a colon.
            doubtful = role is Role.OTHER and not found["mark"].startswith((":", "\t"))
            # "Ana Roe: elf rogue 3" is a heading.
            doubtful |= role is Role.OTHER and _is_name(field) and stats.is_summary(value)
            # With no mark at all, "Brief History" is a label and "Dragon Class Cruiser" is not.
            last_word = found["label"].rpartition(" ")[2]
            unmarked = role is Role.PERSONAL and not found["mark"].strip()
            doubtful |= unmarked and meaning(last_word)[1] != field and field in SHORT_FIELDS
            heading = not value and field.endswith(("character", "characters"))
            if role is not Role.TEXT and not doubtful and not heading:
                return Line(start, end, text, role, field, found["label"].strip(), value)
    return Line(start, end, text)


def _split_fields(line: str) -> list[str]:
    pieces: list[str] = []
    for piece in _NEXT_FIELD.split(line):
        # "Weapon Name:" and "Mother's age:" are one label, not the start of a second field.
        if pieces and ":" not in pieces[-1]:
            pieces[-1] += f" {piece}"
        else:
            pieces.append(piece)
    return pieces


def read_lines(text: str) -> list[Line]:
    """The lines that have words, with one more for each further field on the same line."""
    lines = []
    for match in _LINE.finditer(text):
        line = plain(match[0][:READ_PER_LINE])
        line = _FOLD.sub("", line).strip() if "Spoiler" in line else line
        for piece in _split_fields(line) if line.count(":") > 1 else [line]:
            if any(map(str.isalnum, piece)):
                lines.append(_read_line(*match.span(), piece))
    return lines


def answers(lines: list[Line], index: int) -> list[tuple[Line, str]]:
    """A field with its value from the same line or the next. A table's header gives several."""
    line = lines[index]
    below = lines[index + 1] if index + 1 < len(lines) else None
    cells = line.text.split("\t")
    if below and len(cells) > 1 and meaning(cells[1])[0] in {Role.PERSONAL, Role.NAME, Role.ALIAS}:
        columns = zip(cells, below.text.split("\t"), strict=False)
        return [
            (Line(line.start, line.end, cell, *meaning(cell), cell), value)
            for cell, value in columns
        ]
    if any(map(str.isalnum, line.value)):
        return [(line, line.value.split("\t")[0])]
    return [(line, below.text if below and below.role is Role.TEXT else "")]
