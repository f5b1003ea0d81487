"""The sheets in one post, or the reason why it has none."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from pipeline.corpus.characters.sheets.forms import Form, read_forms
from pipeline.corpus.characters.sheets.lines import Line, heading_name, read_lines
from pipeline.corpus.characters.sheets.prose import Guess, guess_subject, opening_subject
from pipeline.corpus.person import Person
from pipeline.corpus.rules import Reason
from warehouse.text import english

MIN_PROSE_WORDS = 6
# With nothing but repetition to go by, a shorter post is chatter.
MIN_UNINTRODUCED_WORDS = 15
MIN_OOC_WORDS = 25
_PERSONAL = re.compile(
    r"(?i)\b(?:he|she|his|her|him|(?:him|her)self|who|i|my|they|their"
    r"|male|female|man|woman|years?)\b"
)
_TABLE_TALK = re.compile(
    r"(?i)@member|\b(?:accepted|approved|wip|reserved?|placeholder|sheets?|posting"
    r"|(?:will|can|to|my) post|(?:cs|gm|rp|ooc)(?!-)|tab)\b"
)
# A longer post may mention the game's business in passing and still be a sheet.
MAX_TABLE_TALK_WORDS = 50

Uses = Mapping[str, int]


@dataclass(frozen=True)
class Post:
    """A post that may hold a sheet."""

    row: int
    post_id: str
    tab: str
    position: int
    author: str
    text: str
    character: str | None = None


@dataclass(frozen=True)
class Sheet:
    post: Post
    start: int
    end: int
    person: Person
    author: str
    character_id: str = ""
    firm: bool = True  # False if the post might only be talk about the character


def uses_of(person: Person, uses: Uses) -> int:
    return sum(uses.get(word, 0) for word in person.words)


def _person_of(form: Form, text: str, uses: Uses) -> Person | None:
    """The form's name; failing that its alias, or the name that its answers keep using."""
    person = form.person or next(map(Person, form.nicknames), None)
    if person is None and form.filled >= 2:
        guess = guess_subject(text, uses)
        if guess and (guess.introduced or guess.own_uses or guess.mentions > 1):
            person = guess.person
    return person and person.also(form.nicknames)


def _is_filled_in(form: Form, post: Post, length: int, played: bool) -> bool:
    if form.filled >= 2:
        return True
    if post.tab != "char":
        # Away from the character tab, a name and an age may be the player's own.
        return (
            post.tab == "ooc"
            and played
            and bool(form.name_labels)
            and bool(form.fields or length > 200)
        )
    # A name above empty fields is the form's example, unless someone plays it.
    return bool(form.filled or (form.name_labels and (played or len(form.personal) < 2)))


def _from_forms(post: Post, forms: list[Form], uses: Uses) -> list[Sheet]:
    sheets = []
    edges = [0, *(form.start for form in forms[1:]), len(post.text)]
    for form, (start, end) in zip(forms, pairwise(edges), strict=True):
        person = _person_of(form, post.text[start:end], uses)
        if person and _is_filled_in(form, post, end - start, uses_of(person, uses) > 0):
            sheets.append(Sheet(post, start, end, person, post.author))
            if form.partner:
                sheets.append(Sheet(post, end, end, form.partner, post.author))
    return sheets


def _heads_a_sheet(
    person: Person, post: Post, below: list[Line], uses: Uses, *, first: bool
) -> bool:
    body = " ".join(line.text for line in below)
    if len(body.split()) < MIN_PROSE_WORDS:
        return False
    played, opens_body = uses_of(person, uses) > 0, body.split()[0].lower() in person.words
    if played or post.tab != "char" or _TABLE_TALK.search(body[:80]):
        return played
    name_like = any(map(english.is_name_like, person.words))
    return (first and name_like and post.position >= 0) or bool(
        opens_body and _PERSONAL.search(body)
    )


def _from_headings(post: Post, lines: list[Line], uses: Uses) -> list[Sheet]:
    """Prose under a line that holds only the name."""
    found: list[tuple[int, Person]] = []
    for index, line in enumerate(lines[:-1]):
        person = heading_name(line)
        if person is None or any(
            person.name.split()[0].lower() in other.words for _, other in found
        ):
            continue
        if _heads_a_sheet(person, post, lines[index + 1 : index + 4], uses, first=index == 0):
            found.append((line.start if found else 0, person))
    ends = [start for start, _ in found[1:]] + [len(post.text)]
    return [
        Sheet(post, start, end, person, post.author, firm=post.tab == "char")
        for (start, person), end in zip(found, ends, strict=False)
    ]


def _believable(guess: Guess, post: Post) -> bool:
    opening = post.text[:1000]
    words = len(opening.split(maxsplit=MAX_TABLE_TALK_WORDS))
    if post.tab != "char":
        return guess.introduced and guess.own_uses > 0 and words >= MIN_OOC_WORDS
    if words < MAX_TABLE_TALK_WORDS and _TABLE_TALK.search(opening):
        return guess.introduced and guess.own_uses > 0 and words >= MIN_UNINTRODUCED_WORDS
    if guess.introduced and (guess.own_uses or post.position >= 0):
        return words >= MIN_PROSE_WORDS
    if guess.own_uses:
        return words >= MIN_PROSE_WORDS
    personal = post.position >= 0 and (guess.mentions > 2 or _PERSONAL.search(opening))
    return bool(personal) and words >= MIN_UNINTRODUCED_WORDS


def with_other_names(person: Person, sheet: str) -> Person:
    """A character whose name is known, with the other names that its sheet gives."""
    for form in read_forms(sheet, read_lines(sheet))[:1]:
        if form.person and form.name_labels:
            person = person.also([form.person.name, *form.person.nicknames])
        person = person.also(form.nicknames)
    subject = opening_subject(sheet)
    if subject and subject != person and subject.words & person.words:
        person = person.also([subject.name, *subject.nicknames])
    return person


def find_sheets(post: Post, uses: Uses) -> list[Sheet] | Reason:
    whole = len(post.text)
    if post.character and post.character.strip() and post.tab == "char":
        person = with_other_names(Person(" ".join(post.character.split())), post.text)
        return [Sheet(post, 0, whole, person, post.author)]
    lines = read_lines(post.text)
    forms = read_forms(post.text, lines)
    if forms and (sheets := _from_forms(post, forms, uses)):
        return sheets
    if any(form.name_labels and len(form.fields) > 1 for form in forms):
        return Reason.BLANK_TEMPLATE
    if post.tab == "char" or (post.tab == "ooc" and uses):
        if sheets := _from_headings(post, lines, uses):
            return sheets
        guess = guess_subject(post.text, uses)
        if guess and _believable(guess, post):
            firm = guess.introduced and post.tab == "char"
            return [Sheet(post, 0, whole, guess.person, post.author, firm=firm)]
    return Reason.NOT_A_SHEET
