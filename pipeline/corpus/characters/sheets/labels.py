"""What the labels of a sheet's fields mean."""

import re
from enum import Enum, auto
from functools import lru_cache

from warehouse.text import english

# A longer phrase before a colon is a sentence.
MAX_LABEL_WORDS = 3


class Role(Enum):
    TEXT = auto()  # no label
    NAME = auto()
    SURNAME = auto()
    ALIAS = auto()
    PERSONAL = auto()  # a field that a character has and a sword does not
    OTHER = auto()


def _by_synonym(*groups: str) -> dict[str, str]:
    """The first word of each group is the field's common name."""
    return {word: group.split()[0] for group in groups for word in group.split()}


PERSONAL_FIELDS = _by_synonym(
    "age years",
    "gender sex pronouns",
    "race species ancestry",
    "appearance looks",
    "personality temperament demeanor demeanour",
    "history bio biography backstory background",
    "class archetype playbook",
    "occupation job profession career role",
    "rank",
    "height",
    "skills abilities powers talents",
    "likes hobbies",
    "dislikes",
    "weaknesses flaws trouble",
    "concept",
    "goals motivation motivations ambition",
    "alignment",
    "sexuality orientation",
    "birthday birthdate dob",
    "birthplace hometown homeworld homeland nationality",
)
COMMON_FIELDS = PERSONAL_FIELDS | _by_synonym(
    "description",
    "strengths",
    "weight",
    "hair",
    "eyes eye",
    "level lvl",
    "languages language",
    "equipment inventory possessions gear belongings items",
    "weapons weapon",
    "faction affiliation allegiance clan",
    "relationships relations relatives family",
)
# Answered in a few words, on one line.
SHORT_FIELDS = english.words("""
    name surname alias age gender race class occupation rank height alignment sexuality birthday
    birthplace weight hair eyes level languages faction""")
# Whom or what a character brings along. Their names and fields are not the character's.
COMPANIONS = english.words("""
    pet pets familiar familiars weapon weapons mount companion companions family relations
    relationships relatives parents siblings mother father ship vehicle mech stand pokemon pokémon
    summon summons equipment inventory spells""")
# These are about the player or the post.
NOT_OF_THE_CHARACTER = english.words("""
    player user username account handle discord skype email mail contact timezone zone ooc edit
    edited update ps p modified posted wrote said http https""")

_NAME = (
    # "Full name", "What is your character's name"
    r"(?:(?:full|real|true|birth|given|legal|first|char|characters?|your|my|the|of|s|and"
    r"|civilian|human|chosen|current|what|is) )*"
    r"(?:names?|forename|character|pc|designation|identity)"
    # "Name and titles", "Name of character"
    r"(?: (?:s|of|character|and|or|in|full|titles?|alias(?:es)?|nicknames?|surname|rank"
    r"|first|last))*"
)
_ALIAS = (
    r"(?:(?:known|other|any|titles?|and|or) )*"
    r"(?:nick ?names?|alias(?:es)?|a ?k ?a|(?:also )?known as|goes by|call ?sign|moniker"
    r"|(?:code|hero|superhero|villain|street|stage|preferred|other) ?names?)"
    r"(?: \w+){0,3}"  # "if any"
)
_NAME_LABELS = {
    Role.NAME: re.compile(_NAME),
    Role.SURNAME: re.compile(r"(?:last|family) name|surname"),
    Role.ALIAS: re.compile(_ALIAS),
}
_QUESTIONS = {"how old": "age", "look like": "appearance", "where from": "birthplace"}


@lru_cache(maxsize=4096)
def meaning(label: str) -> tuple[Role, str]:
    """A label's role and field: "Brief Bio" is history. An unknown label is its own field."""
    words = re.findall(r"[^\W_]+", re.sub(r"\(.*\)", "", label.lower()))
    phrase = " ".join(words).replace("back story", "backstory")
    words = phrase.split()
    for role, pattern in _NAME_LABELS.items():
        if pattern.fullmatch(phrase):
            return role, phrase
    for cue, field in _QUESTIONS.items():
        if set(cue.split()) <= set(words) and words[0] in {"how", "what", "where"}:
            return Role.PERSONAL, field
    if not 0 < len(words) <= MAX_LABEL_WORDS:
        return Role.TEXT, phrase
    if not NOT_OF_THE_CHARACTER.isdisjoint(words):
        return Role.OTHER, phrase
    personal = [PERSONAL_FIELDS[word] for word in words if word in PERSONAL_FIELDS]
    if personal and words[0] not in COMPANIONS:
        return Role.PERSONAL, personal[0]
    kind = [word for word in words if word not in {"color", "colour", "known", "s"}]
    return Role.OTHER, COMMON_FIELDS.get(kind[0], phrase) if len(kind) == 1 else phrase
