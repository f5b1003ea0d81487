"""Labelled fields, in lines or a table, under a name field or a heading.

Name: Ana Roe
Age: 24
Personality: She keeps her own counsel.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from pipeline.corpus.characters.sheets import stats
from pipeline.corpus.characters.sheets.forms.prose import is_pitch
from pipeline.corpus.characters.sheets.headings import (
    heading_name,
    is_named_again,
    signs_of_a_name,
    without_descriptors,
)
from pipeline.corpus.characters.sheets.labels import COMPANIONS, Role
from pipeline.corpus.characters.sheets.lines import Line, answers
from pipeline.corpus.characters.sheets.name_field import read_aliases, read_name, read_pair
from pipeline.corpus.characters.sheets.sheet import Candidate, Certainty, Leads, Sheet
from pipeline.corpus.characters.sheets.subject import guess_subject
from pipeline.corpus.person import Person
from warehouse.text import english

_BEFORE_LABEL = r"^[^a-z\n]*(?:\[[^\]\n]*\][^a-z\n]*)*(?:[a-z']+ ){0,3}"  # marks, tags, words
_COMMONEST_LABELS = (
    "name|character|age|race|concept|personality|appearance|background|history|bio|n a m e"
)
_AFTER_LABEL = r"(?:[^a-z \n]| [^a-z\n]|$)"
_ORNAMENTAL_LETTERS = "ɴᴀᴍᴇ|[𝐀-𝚣Ａ-ｚ]{3}"
SIGN = rf"(?im){_BEFORE_LABEL}(?:{_COMMONEST_LABELS}){_AFTER_LABEL}|{_ORNAMENTAL_LETTERS}"

# So many answers about a person make a sheet, wherever it stands.
MIN_FILLED = 2
# Story posts open with a name and a place or two, so a sheet among them needs more.
MIN_FILLED_IN_STORY = 3
# A name field with no other field is a sheet only above this many characters of text.
MIN_TEXT = 200
# A name may stand this many lines above the first field, past a picture or a motto.
HEADING_REACH = 4
# Up to so many fields may come before the name: a picture's caption, an age.
MAX_FIELDS_BEFORE_NAME = 3
_TO_THE_PLAYER = re.compile(r"(?i)\byour (?:character|char|oc|pc)")
_TWO_FIELDS = re.compile("alias|nickname|title|rank")


def _is_an_answer(value: str) -> bool:
    """A blank form has hints in place of answers: "(a paragraph)", "Describe your character"."""
    hint = value.startswith(("(", "[")) or _TO_THE_PLAYER.search(value)
    return any(map(str.isalnum, value)) and not hint


@dataclass
class Form:
    """One sheet within a post. It runs up to the next one."""

    start: int
    named_at: int | None = None
    person: Person | None = None
    partner: Person | None = None  # a second character in the same name field
    companion: bool = False
    odd_heading: bool = False  # ordinary words that do not come again, such as "House Rules"
    name_labels: set[str] = field(default_factory=set)
    nicknames: list[str] = field(default_factory=list)
    fields: set[str] = field(default_factory=set)
    personal: set[str] = field(default_factory=set)
    has_numbers: bool = False
    filled: int = 0  # personal fields that have an answer

    def add(self, line: Line, value: str) -> None:
        if line.role is Role.NAME:
            pair = None if _TWO_FIELDS.search(line.field) else read_pair(value)
            self._name(pair[0] if pair else read_name(value))
            self.partner = pair[1] if pair else self.partner
            self.name_labels.add(line.field)
            self.named_at = line.start if self.named_at is None else self.named_at
        elif line.role is Role.ALIAS:
            self.nicknames += read_aliases(value)
        elif line.role is Role.SURNAME:
            surname = read_name(value)
            if self.person and surname and surname.name not in self.person.name:
                self.person = Person(f"{self.person.name} {surname.name}", self.person.nicknames)
        else:
            self.fields.add(line.field)
        if line.role is Role.PERSONAL:
            self.personal.add(line.field)
            self.filled += _is_an_answer(value)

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


def _heading_above(post: Candidate, index: int, leads: Leads) -> Form | None:
    """Of the headings just above a line, the one most like a name."""
    lines = post.lines
    found: list[tuple[Line, Person]] = []
    for at in reversed(range(max(index - HEADING_REACH, 0), index)):
        line, previous = lines[at], lines[at - 1]
        is_an_answer = at and previous.role not in {Role.TEXT, Role.OTHER} and not previous.value
        if line.role not in {Role.TEXT, Role.OTHER} or is_an_answer:
            break
        if not line.is_stats and (person := heading_name(line)):
            found.insert(0, (line, person))
    if not found:
        return None
    line, person = max(found, key=lambda one: signs_of_a_name(one[1], one[0], post.text, leads))
    plausible = any(map(english.is_name_like, person.words))
    plausible = plausible or is_named_again(person, line, post.text)
    person = without_descriptors(person, line, post.text)
    return Form(line.start, line.start, person, odd_heading=not plausible)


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


def _read_forms(post: Candidate, leads: Leads) -> list[Form]:
    """The forms in a post, filled in or not."""
    lines = post.lines
    forms: list[Form] = []
    for index, line in enumerate(lines):
        if forms and not forms[-1].has_numbers:
            forms[-1].has_numbers = line.is_stats
        if line.role is Role.TEXT or (line.role is Role.OTHER and not forms):
            continue
        renamed = not forms or (line.role is Role.NAME and forms[-1].is_ended_by_name(line.field))
        if renamed or (line.field in forms[0].personal and not line.is_stats):
            repeated = renamed or line.field in forms[-1].personal or not forms[-1].personal
            headed = _heading_above(post, index, leads) if repeated else None
            unnamed = bool(forms) and not forms[-1].fields
            if renamed or (headed and not unnamed and not headed.odd_heading):
                forms.append(headed or Form(line.start))
                forms[-1].companion = len(forms) > 1 and _follows_companion_heading(lines, index)
        for answered, value in answers(lines, index):
            forms[-1].add(answered, value)
    return _characters_only(forms)


def _person_of(form: Form, text: str, leads: Leads) -> Person | None:
    """The form's name; failing that its alias, or the name that its answers keep using."""
    person = form.person or next(map(Person, form.nicknames), None)
    if person is None and form.filled >= MIN_FILLED:
        guess = guess_subject(text, leads)
        if guess and (guess.introduced or guess.times_led or guess.mentions > 1):
            person = guess.person
    return person and person.also(form.nicknames)


def _certainty(form: Form, post: Candidate, text: str) -> Certainty | None:
    if post.tab == "ic" and post.position >= 0:
        return Certainty.SURE if form.name_labels and form.filled >= MIN_FILLED_IN_STORY else None
    if form.odd_heading and not form.name_labels and post.tab != "char":
        return Certainty.IF_PLAYED if form.filled >= MIN_FILLED else None
    if form.filled >= MIN_FILLED:
        stated = form.person or form.nicknames or post.tab == "char"
        if stated:
            return Certainty.SURE
        # With no name, the answers may be a game master's advice on what to write.
        return Certainty.LIKELY if is_pitch(post.text[form.start :]) else None
    if form.name_labels and form.has_numbers and stats.rates_attributes(text):
        return Certainty.SURE
    if post.tab != "char":
        # Away from the character tab, a name and an age may be the player's own.
        has_more = form.fields or len(text) > MIN_TEXT
        return Certainty.IF_PLAYED if post.tab == "ooc" and form.name_labels and has_more else None
    if form.filled or (form.name_labels and len(form.personal) < MIN_FILLED):
        return Certainty.SURE
    # A name above empty fields may be the form's example.
    return Certainty.IF_PLAYED if form.name_labels else None


def read(post: Candidate, leads: Leads) -> list[Sheet]:
    forms = _read_forms(post, leads)
    sheets = []
    edges = [0, *(form.start for form in forms[1:]), len(post.text)]
    for form, (start, end) in zip(forms, pairwise(edges), strict=False):
        certainty = _certainty(form, post, post.text[start:end])
        if certainty is not None and (person := _person_of(form, post.text[start:end], leads)):
            named_at = form.named_at if form.person else None
            sheets.append(Sheet(post, person, certainty, form.start, end, named_at))
            if form.partner:
                sheets.append(Sheet(post, form.partner, certainty, end, end, named_at))
    return sheets


def is_template(post: Candidate) -> bool:
    """Whether a post that gave no sheet has the form for one."""
    return any(form.name_labels and len(form.fields) > 1 for form in _read_forms(post, {}))


def stated_names(post: Candidate) -> list[str]:
    """What the name and alias fields of the post's first form say."""
    for form in _read_forms(post, {})[:1]:
        person = form.person if form.name_labels else None
        return [*([person.name, *person.nicknames] if person else []), *form.nicknames]
    return []
