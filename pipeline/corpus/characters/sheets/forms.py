"""Sheets laid out as forms: labelled fields, tables and headings. A post may hold several."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from pipeline.corpus.characters.sheets.lines import COMPANIONS, Line, Role, heading_name, role_of
from pipeline.corpus.characters.sheets.name_field import read_aliases, read_name, read_pair
from pipeline.corpus.person import Person

# A name may stand this many lines above the first field, past a picture or a motto.
HEADING_REACH = 4
# Up to so many fields may come before the name: a picture's caption, an age.
MAX_FIELDS_BEFORE_NAME = 3
_TWO_FIELDS = re.compile("alias|nickname|title|rank")


@dataclass
class Form:
    """One sheet within a post. It runs up to the next one."""

    start: int
    person: Person | None = None
    partner: Person | None = None  # a second character in the same name field
    companion: bool = False
    name_labels: set[str] = field(default_factory=set)
    nicknames: list[str] = field(default_factory=list)
    fields: set[str] = field(default_factory=set)
    personal: set[str] = field(default_factory=set)
    filled: int = 0  # personal fields that have an answer

    def add(self, line: Line, value: str) -> None:
        if line.role is Role.NAME:
            pair = None if _TWO_FIELDS.search(line.label) else read_pair(value)
            self._name(pair[0] if pair else read_name(value))
            self.partner = pair[1] if pair else self.partner
            self.name_labels.add(line.label)
        elif line.role is Role.ALIAS:
            self.nicknames += read_aliases(value)
        elif line.role is Role.SURNAME:
            surname = read_name(value)
            if self.person and surname and surname.name not in self.person.name:
                self.person = Person(f"{self.person.name} {surname.name}", self.person.nicknames)
        else:
            self.fields.add(line.label)
        if line.role is Role.PERSONAL:
            self.personal.add(line.label)
            self.filled += any(map(str.isalnum, value)) and not value.startswith(("(", "["))

    def _name(self, person: Person | None) -> None:
        earlier = self.person
        if person and earlier and self.name_labels:
            self.nicknames += [person.name, *person.nicknames]
        elif person:
            self.person = person
            if earlier and earlier.words & person.words:
                self.nicknames += earlier.nicknames
        elif not self.name_labels and not self.fields:
            # The heading above a blank name is the form's title.
            self.person = None

    def is_ended_by_name(self, label: str) -> bool:
        if self.name_labels:
            return label in self.name_labels or len(self.personal) > MAX_FIELDS_BEFORE_NAME
        return bool(self.person) and len(self.personal) > MAX_FIELDS_BEFORE_NAME


def _answers(lines: list[Line], index: int) -> list[tuple[Line, str]]:
    """A field with its value from the same line or the next. A table's header gives several."""
    line = lines[index]
    below = lines[index + 1] if index + 1 < len(lines) else None
    cells = line.text.split("\t")
    if below and len(cells) > 1 and role_of(cells[1])[0] in {Role.PERSONAL, Role.NAME, Role.ALIAS}:
        columns = zip(cells, below.text.split("\t"), strict=False)
        return [(Line(line.start, cell, *role_of(cell)), value) for cell, value in columns]
    if any(map(str.isalnum, line.value)):
        return [(line, line.value.split("\t")[0])]
    return [(line, below.text if below and below.role is Role.TEXT else "")]


def _heading_above(lines: list[Line], index: int, text: str) -> Form | None:
    """Of the headings just above a line, the first whose name the text goes on to use."""
    found: list[Form] = []
    for at in reversed(range(max(index - HEADING_REACH, 0), index)):
        previous = lines[at - 1]
        is_an_answer = at and previous.role not in {Role.TEXT, Role.OTHER} and not previous.value
        if lines[at].role not in {Role.TEXT, Role.OTHER} or is_an_answer:
            break
        if person := heading_name(lines[at]):
            found.insert(0, Form(lines[at].start, person))
    used = [form for form in found if form.person and text.count(form.person.name.split()[0]) > 1]
    return next(iter(used + found), None)


def _follows_companion_heading(lines: list[Line], index: int) -> bool:
    above = lines[index - 1]
    words = re.findall(r"\w+", above.text.lower())
    return len(words) <= 3 and not above.value and bool(COMPANIONS & set(words))


def _characters_only(forms: list[Form]) -> list[Form]:
    """A later form that does not repeat the first one's fields is a weapon, a pet or a relative."""
    kept = forms[:1]
    for previous, form in pairwise(forms):
        form.companion |= previous.companion and form.fields <= previous.fields
        shared = form.fields & forms[0].fields
        alike = len(shared) >= min(2, len(forms[0].fields)) or len(form.personal) > 2
        # "Type:" and "Effect:" under a sheet with no fields of its own start no second sheet.
        if alike and not form.companion and (shared or form.personal or not form.fields):
            kept.append(form)
    return kept


def read_forms(text: str, lines: list[Line]) -> list[Form]:
    """The forms in a post, filled in or not."""
    forms: list[Form] = []
    for index, line in enumerate(lines):
        if line.role is Role.TEXT or (line.role is Role.OTHER and not forms):
            continue
        renamed = not forms or (line.role is Role.NAME and forms[-1].is_ended_by_name(line.label))
        if renamed or (line.role is Role.PERSONAL and line.label in forms[0].personal):
            repeated = renamed or line.label in forms[-1].personal or not forms[-1].personal
            headed = _heading_above(lines, index, text) if repeated else None
            unnamed = bool(forms) and not forms[-1].fields
            if renamed or (headed and not unnamed):
                forms.append(headed or Form(line.start))
                forms[-1].companion = len(forms) > 1 and _follows_companion_heading(lines, index)
        for answered, value in _answers(lines, index):
            forms[-1].add(answered, value)
    return _characters_only(forms)
