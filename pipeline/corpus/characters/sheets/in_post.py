"""The sheets in one post, or the reason why it has none."""

from dataclasses import replace
from typing import Protocol

from pipeline.corpus.characters.sheets.forms import headed_prose, prose, questionnaire, stat_block
from pipeline.corpus.characters.sheets.labels import Role
from pipeline.corpus.characters.sheets.sheet import Candidate, Certainty, Leads, Sheet
from pipeline.corpus.characters.sheets.subject import opening_subject
from pipeline.corpus.person import Person
from pipeline.corpus.reasons import Reason


class SheetForm(Protocol):
    """What each module of `forms` has."""

    SIGN: str

    def read(self, post: Candidate, leads: Leads) -> list[Sheet]: ...


# A post may mix these. The one that gives a name first is the post's own layout.
STRUCTURED_FORMS: tuple[SheetForm, ...] = (stat_block, questionnaire)
# Tried in order where a post has no structure.
PROSE_FORMS: tuple[SheetForm, ...] = (headed_prose, prose)


def with_other_names(person: Person, sheet: str | Candidate) -> Person:
    """A character whose name is known, with the other names that its sheet gives."""
    post = Candidate(sheet) if isinstance(sheet, str) else sheet
    person = person.also(questionnaire.stated_names(post))
    subject = opening_subject(post.text)
    if subject and subject != person and subject.words & person.words:
        person = person.also([subject.name, *subject.nicknames])
    return person


def _precedence(sheets: list[Sheet]) -> tuple[bool, bool, int]:
    first = sheets[0]
    return first.certainty is not Certainty.SURE, first.named_at is None, first.named_at or 0


def _read(post: Candidate, leads: Leads) -> list[Sheet] | Reason:
    found = []
    for form in STRUCTURED_FORMS:
        if sheets := form.read(post, leads):
            if sheets[0].certainty is Certainty.SURE and sheets[0].named_at == post.lines[0].start:
                return sheets
            found.append(sheets)
    if found:
        return min(found, key=_precedence)
    if questionnaire.is_template(post):
        return Reason.BLANK_TEMPLATE
    for form in PROSE_FORMS if post.tab != "ic" else ():
        if sheets := form.read(post, leads):
            return sheets
    return Reason.NOT_A_SHEET


def _as_imported(post: Candidate, name: str, leads: Leads) -> list[Sheet] | Reason:
    """An import says whose post this is. Off the character tab, it must still read as a sheet."""
    person = Person(name)
    if post.tab != "char":
        sheets = _read(post, leads)
        if isinstance(sheets, Reason):
            return sheets
        if not any(s.certainty is Certainty.SURE or s.person.is_same(person) for s in sheets):
            return Reason.NOT_A_SHEET
    return [Sheet(post, with_other_names(person, post), Certainty.SURE, 0, len(post.text))]


def find_sheets(post: Candidate, leads: Leads) -> list[Sheet] | Reason:
    """The post's sheets in order. Each runs up to the next."""
    if name := " ".join((post.character or "").split()):
        return _as_imported(post, name, leads)
    sheets = _read(post, leads)
    if isinstance(sheets, Reason):
        return sheets
    # Whatever a player writes above a sheet on the character tab is part of it.
    edges = [0 if post.tab == "char" else _first_start(sheets[0]), *(s.start for s in sheets[1:])]
    ends = [*edges[1:], len(post.text)]
    return [replace(s, start=a, end=b) for s, a, b in zip(sheets, edges, ends, strict=True)]


def _first_start(sheet: Sheet) -> int:
    """Among other talk, the words before the name or the first field are a greeting."""
    fields = (line.start for line in sheet.post.lines if line.role is Role.PERSONAL)
    return min(sheet.start, next(fields, sheet.start))


def name_in(sheet: str) -> str | None:
    """The name of the character that a text describes."""
    sheets = find_sheets(Candidate(sheet), {})
    if isinstance(sheets, Reason) or sheets[0].certainty is Certainty.IF_PLAYED:
        return None
    return sheets[0].person.name
