"""A name that stands on a line of its own."""

import re

from pipeline.corpus.characters.sheets import stats
from pipeline.corpus.characters.sheets.labels import COMPANIONS, PERSONAL_FIELDS, Role
from pipeline.corpus.characters.sheets.lines import Line
from pipeline.corpus.characters.sheets.name_field import (
    is_name_word,
    read_name,
    undecorated,
    without_level,
)
from pipeline.corpus.characters.sheets.sheet import Leads, times_led
from pipeline.corpus.person import UNIT_WORDS, Person, without_titles
from warehouse.text import english

MAX_HEADING = 100
# How far below a heading its name is looked for again, in characters.
NAME_REACH = 5000

_NOT_HEADINGS = english.words("""
    character characters sheet sheets cs profile template skeleton basic basics general information
    info details accepted approved wip reserved npc npcs rules cast roster list about read more
    application app dossier file stats description name theme image picture notes other misc
    spoiler spoilers secret hider update updated edit done finished placeholder attributes
    statistics guidelines campaign setting creation example""")
_NOT_HEADINGS |= COMPANIONS.union(PERSONAL_FIELDS.keys() - {"powers", "job", "trouble"})
_LINKS = english.PARTICLES | {"the", "of"}
_WHOSE_SHEET = re.compile(r"(?i)['’]s (?:character )?(?:sheet|cs|profile|bio|stats|backstory)$")
_PRESENTATION = re.compile(
    r"(?i)^\W*(?:introducing|presenting|meet|this is|here(?: is|['’]s))\W+(?P<name>.*?)[!.:]*$"
)
_CLASS_AND_LEVEL = re.compile(r"(?<=[a-z\"”)]),? (?P<word>[A-Z][a-z]{2,}) ?\d\d?(?: ?/.*)?$")
_AFTER_THE_NAME = re.compile(r"[,(|/–—]| -| a\.?k\.?a\b")


def name_part(line: Line) -> str:
    """The line up to a level or a summary: the "Ana Roe" of "Ana Roe, female elf 3"."""
    text = _WHOSE_SHEET.sub("", _PRESENTATION.sub(r"\g<name>", without_level(line.text)))
    text = stats.name_before_summary(text)
    # "Ana Roe Witch 3" ends in a class and "Clone Unit 7" does not, nor does "Elf Witch 3".
    levelled = _CLASS_AND_LEVEL.search(text)
    if levelled and levelled["word"].lower() not in UNIT_WORDS and " " in text[: levelled.start()]:
        return text[: levelled.start()]
    return text


def has_level(line: Line) -> bool:
    return len(line.text) <= MAX_HEADING and without_level(line.text) != line.text


def heading_name(line: Line, *, strict: bool = True) -> Person | None:
    """The person that a line names, if it holds little else.

    Where the lines below show that it is a heading, it need not be `strict` about a lower-case
    word inside the name, as in "Brann clan Roe".
    """
    if len(line.text) > MAX_HEADING:
        return None
    # "Ana Roe: level 3" only looks like a field.
    if line.role is not Role.TEXT and (line.role is not Role.OTHER or not has_level(line)):
        return None
    bare = without_level(line.text).strip("*_~ ")
    motto = bare[:1] in "\"“'‘" and bare[-1:] in "\"”'’"
    text = name_part(line)
    if re.search(r"[!?@]", text):
        return None
    words = _AFTER_THE_NAME.split(undecorated(text))[0].split()
    if motto or not words or not is_name_word(words[0]) or stats.is_summary_word(" ".join(words)):
        return None
    lenient = not strict and is_name_word(words[-1]) and english.is_name_like(words[0])
    if any(word.islower() and word not in _LINKS for word in words) and not lenient:
        return None
    person = read_name(text)
    if person is None or _NOT_HEADINGS & set(person.name.lower().split()):
        return None
    is_sentence = text.endswith(".") and english.is_ordinary(person.name.split()[0])
    return None if is_sentence or not any(map(str.isalpha, person.name)) else person


def is_named_again(person: Person, line: Line, text: str) -> bool:
    return text.find(person.name.split()[0], line.end, line.end + NAME_REACH) >= 0


def without_descriptors(person: Person, line: Line, text: str, summary: str = "") -> Person:
    """Drop the race or calling around a name: "Trooper Ana Roe", "Ana Roe Kenku".

    The sheet shows which they are. Its summary repeats them, or its prose uses only the next word.
    """
    words = person.name.split()
    described = set(re.findall(r"[\w'’-]+", summary.lower()))
    # "Ana Ranger" may be a ranger. Where such a word is no name, `name_part` has cut it.
    described = {word for word in described if not stats.is_summary_word(word)}
    while len(words) > 1 and words[-1].lower() in described and words[0].lower() not in described:
        words.pop()
    while len(words) > 1 and words[0].lower() in described and words[-1].lower() not in described:
        del words[0]
    if len(words) > 2 and not english.is_name_like(words[0]) and not english.is_ordinary(words[1]):
        again = [is_named_again(Person(word), line, text) for word in words[:2]]
        words = words[1:] if again == [False, True] else words
    return Person(without_titles(" ".join(words)), person.nicknames)


def signs_of_a_name(person: Person, line: Line, text: str, leads: Leads) -> int:
    """How many signs there are that a heading is the character's name and not its race or title."""
    first, *others = person.name.split()
    signs = (
        has_level(line),
        english.is_name_like(first),
        not english.is_ordinary(first),
        english.is_name_like(first) and bool(others),
        is_named_again(person, line, text),
        times_led(person, leads) > 0,
    )
    return sum(signs)
