"""Prose under a line that holds only the name."""

from pipeline.corpus.characters.sheets.forms.prose import (
    ABOUT_A_PERSON,
    MIN_WORDS,
    PITCH_REACH,
    TABLE_TALK,
    is_pitch,
)
from pipeline.corpus.characters.sheets.headings import heading_name
from pipeline.corpus.characters.sheets.sheet import Candidate, Certainty, Leads, Sheet, times_led
from pipeline.corpus.person import Person
from warehouse.text import english

SIGN = r"(?m)^[^\n.!?]{2,40}\n\s*[^\n]{60}"  # a short line above a long one

# The lines below a heading that tell whether it heads a sheet.
BODY_LINES = 3
# Table talk shows itself in its first few words.
OPENING = 80


def _certainty(person: Person, post: Candidate, index: int, leads: Leads) -> Certainty | None:
    body = " ".join(line.text for line in post.lines[index + 1 : index + 1 + BODY_LINES])
    words = body.split()
    if len(words) < MIN_WORDS:
        return None
    opens_body = words[0].lower().removesuffix("'s").removesuffix("’s") in person.words
    if post.tab != "char":
        # A reply may open with the name of whom it answers, but then it does not tell of them.
        heading = post.lines[index]
        is_sentence = heading.is_prose or heading.text.rstrip('"”').endswith(".")
        if index >= PITCH_REACH or is_sentence or not is_pitch(body):
            return None
        return Certainty.LIKELY if opens_body else Certainty.IF_PLAYED
    if times_led(person, leads):
        return Certainty.SURE
    name_like = any(map(english.is_name_like, person.words))
    tops_post = index == 0 and name_like and post.position >= 0
    fits = tops_post or (opens_body and ABOUT_A_PERSON.search(body))
    return Certainty.SURE if fits and not TABLE_TALK.search(body[:OPENING]) else None


def read(post: Candidate, leads: Leads) -> list[Sheet]:
    sheets: list[Sheet] = []
    known: set[str] = set()
    for index, line in enumerate(post.lines[:-1]):
        person = heading_name(line)
        if person is None or person.name.split()[0].lower() in known:
            continue
        if (certainty := _certainty(person, post, index, leads)) is not None:
            sheets.append(Sheet(post, person, certainty, line.start, len(post.text), line.start))
            known |= person.words
    return sheets
