"""A sheet's lines: which are labelled fields, and which are a name on its own."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from pipeline.corpus.characters.sheets.name_field import is_name_word, plain, read_name, undecorated
from pipeline.corpus.person import Person
from warehouse.text import english


class Role(Enum):
    TEXT = auto()
    NAME = auto()
    SURNAME = auto()
    ALIAS = auto()
    PERSONAL = auto()  # a field that a character has and a sword does not
    OTHER = auto()


@dataclass(frozen=True)
class Line:
    start: int
    text: str
    role: Role = Role.TEXT
    label: str = ""  # the same for "Bio" and "History"
    value: str = ""


_SYNONYMS = (
    "age years",
    "gender sex pronouns",
    "race species",
    "appearance looks",
    "personality temperament",
    "history bio biography backstory background",
    "class role occupation job profession rank",
    "height",
    "skills abilities powers",
    "likes",
    "sexuality orientation",
    "birthday birthplace",
)
_PERSONAL = {label: group.split()[0] for group in _SYNONYMS for label in group.split()}
COMPANIONS = english.words("""
    pet pets familiar familiars weapon weapons mount companion companions family relations
    relationships relatives parents siblings mother father ship vehicle mech stand pokemon pokémon
    summon summons equipment inventory spells""")
_HEADING_WORDS = english.words("""
    character characters sheet sheets cs profile template skeleton basic basics general information
    info details accepted approved wip reserved npc npcs rules cast roster list about read more
    application app dossier file stats description name theme image picture notes other misc
    spoiler spoilers secret hider update updated edit done finished""").union(COMPANIONS, _PERSONAL)
_LINKS = english.PARTICLES | {"the", "of"}
_LABELS = {
    Role.NAME: re.compile(
        r"(?:(?:full|real|true|birth|given|legal|first|char|characters?|your|my|the|of|s|and"
        r"|civilian|human|chosen|current|what|is) )*"
        r"(?:names?|forename|character|designation|identity)"
        r"(?: (?:s|of|character|and|or|in|full|titles?|alias(?:es)?|nicknames?|surname|rank"
        r"|first|last))*"
    ),
    Role.SURNAME: re.compile(r"(?:last|family) name|surname"),
    Role.ALIAS: re.compile(
        r"(?:(?:known|other|any|titles?|and|or) )*"
        r"(?:nick ?names?|alias(?:es)?|a ?k ?a|(?:also )?known as|goes by|call ?sign|moniker"
        r"|(?:code|hero|superhero|villain|street|stage|preferred|other) ?names?)(?: \w+){0,3}"
    ),
}
_SEPARATOR = (
    r"[:=|\t?;»>~\]}】』」〗〙〕⟧\u2022\u2190-\u2bff]+|[-–—]+(?=\s|$)|(?<=\s)[-–—/]+|[–—]"
    r"|(?<=[Nn]ame|.[Aa]ge)-|[^\w.!,]*$"
)
_FIELD = re.compile(
    rf"[\W_]*(?:\d\d?[.)] )?(?P<label>[^\W\d_][\w ’'/&().]{{0,40}}?)[*_ ]*(?P<mark>{_SEPARATOR})"
    r"(?P<value>.*)"
)
# Bold type was all that set this label apart: "Name Ana Roe".
_UNMARKED = re.compile(r"[\W_]*(?P<label>Name|NAME|Age|AGE)(?P<mark>[.)]?) (?P<value>[A-Z\d].*)")
_NEXT_FIELD = re.compile(rf"(?i)[\s|,;/•]\W*(?=(?:{'|'.join(_PERSONAL)}|name|nickname|alias)\s*:)")
# A quick test that spares most lines of prose the slower patterns.
_PROSE = re.compile(r"(?!Name |NAME |Age |AGE )(?:[A-Za-z ,.'’]|-(?=[a-z])){50}")
_LINE = re.compile(r"[^\n\r]+")
# Labels and names stand at the start of a line.
_READ_PER_LINE = 400


@lru_cache(maxsize=4096)
def role_of(written: str) -> tuple[Role, str]:
    words = re.findall(r"[^\W_]+", re.sub(r"\(.*\)", "", written.lower()))
    label = " ".join(words)
    for role, pattern in _LABELS.items():
        if pattern.fullmatch(label):
            return role, label
    personal = [_PERSONAL[word] for word in words if word in _PERSONAL]
    if personal and len(words) <= 3 and words[0] not in COMPANIONS:
        return Role.PERSONAL, personal[0]
    return (Role.OTHER if 0 < len(words) <= 3 else Role.TEXT), label


def _read_line(start: int, text: str) -> Line:
    if _PROSE.match(text):
        return Line(start, text)
    for pattern in (_FIELD, _UNMARKED):
        if found := pattern.match(text):
            role, label = role_of(found["label"])
            value = found["value"].strip(" \t:=-–—")
            # Any short phrase can come before a dash or end a line, but few before a colon.
            doubtful = role is Role.OTHER and not found["mark"].startswith((":", "\t"))
            heading = not value and label.endswith(("character", "characters"))
            if role is not Role.TEXT and not doubtful and not heading:
                return Line(start, text, role, label, value)
    return Line(start, text)


def read_lines(text: str) -> list[Line]:
    """The lines that have words, with one more for each further field on the same line."""
    lines = []
    for match in _LINE.finditer(text):
        line = plain(match[0][:_READ_PER_LINE])
        pieces = _NEXT_FIELD.split(line) if line.count(":") > 1 else [line]
        # "Weapon Name:" and "Mother's age:" are one label, not the start of a second field.
        for index in reversed(range(len(pieces) - 1)):
            if ":" not in pieces[index]:
                pieces[index : index + 2] = [" ".join(pieces[index : index + 2])]
        lines += [
            _read_line(match.start(), piece) for piece in pieces if any(map(str.isalnum, piece))
        ]
    return lines


def heading_name(line: Line) -> Person | None:
    """The person that a line names, if it holds little else."""
    if line.role is not Role.TEXT or len(line.text) > 100 or re.search(r"[!?@]", line.text):
        return None
    bare = line.text.strip("*_~ ")
    motto = bare[:1] in "\"“'‘" and bare[-1:] in "\"”'’"
    text = re.sub(r"(?i)['’]s (?:character )?(?:sheet|cs|profile)$", "", line.text)
    opening = re.split(r"[,(|/–—]| -| a\.?k\.?a\b", undecorated(text))[0].split()
    if motto or not opening or any(word.islower() and word not in _LINKS for word in opening):
        return None
    person = read_name(text) if is_name_word(opening[0]) else None
    if person is None or _HEADING_WORDS & set(person.name.lower().split()):
        return None
    is_sentence = line.text.endswith(".") and english.is_ordinary(person.name.split()[0])
    return None if is_sentence or not any(map(str.isalpha, person.name)) else person
