"""A character's name, and the shorter forms that follow from it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import pairwise

from warehouse.text import english

MAX_ALIASES = 12
MAX_BEFORE_TITLE = 2
# Two surnames of six letters or more are one if about five letters in six agree.
MIN_MISSPELT, MIN_LIKENESS = 6, 0.83
_EPITHET = re.compile(r" (?:the|of|from) ", re.IGNORECASE)
_RANK_PREFIXES = english.words("first second 1st 2nd grand high rear vice staff lance field crown")
# Before one other word, these titles may as well be a first name: "Duke Harlow".
NAMES_OR_TITLES = english.words("""
    don earl duke duchess king queen prince princess baron major bishop marshal judge saint doc""")
_ONLY_TITLES = english.TITLES - NAMES_OR_TITLES - english.ABBREVIATED_TITLES
_ONLY_TITLES -= english.words("lord elder warden pope priest squire")  # middle names too
_BYNAMES = english.words("little old big young mad poor long fat great good")
UNIT_WORDS = english.words("unit model subject number no mark mk type series project experiment")


@dataclass(frozen=True)
class Person:
    """A name without titles, and what else the character is called."""

    name: str
    nicknames: tuple[str, ...] = ()

    def also(self, nicknames: Iterable[str]) -> "Person":
        merged = dict.fromkeys([*self.nicknames, *nicknames])
        if not merged:
            return self
        merged.pop(self.name, None)
        return Person(self.name, tuple(merged)[:MAX_ALIASES])

    @property
    def aliases(self) -> list[str]:
        """First name, surname and nicknames."""
        aliases = dict.fromkeys([*name_parts(self.name), *self.nicknames])
        return [alias for alias in aliases if alias != self.name]

    @cached_property
    def words(self) -> set[str]:
        """The lower-case words that could stand for the character."""
        names = (self.name, *self.nicknames)
        return {word.lower() for name in names for word in name_parts(name) or name.split()}

    def is_same(self, other: "Person") -> bool:
        """Whether the names agree: "Ana" is "Ana Roe", but "Ben Roe" is not."""
        mine, theirs = self.name.lower().split(), other.name.lower().split()
        shorter, longer = sorted((mine, theirs), key=len)
        nicknames = {name.lower() for name in self.nicknames}
        other_nicknames = {name.lower() for name in other.nicknames}
        if self.name.lower() in other_nicknames or other.name.lower() in nicknames:
            return True
        if shorter[0] != longer[0]:
            return False
        if set(shorter) <= set(longer):
            return True
        # A slip of the fingers in a long surname.
        surname, other_surname = shorter[-1], longer[-1]
        if min(len(surname), len(other_surname)) < MIN_MISSPELT or not surname.isalpha():
            return False
        if surname[:2] != other_surname[:2] or abs(len(surname) - len(other_surname)) > 1:
            return False
        return SequenceMatcher(None, surname, other_surname).ratio() >= MIN_LIKENESS


def _bare(word: str) -> str:
    return word.lower().rstrip(".,")


def without_titles(name: str) -> str:
    """Drop "Sir" and "Dr." from the front, unless the name would lose its meaning."""
    words = name.split()
    # What stands before a title belongs to it: "Flight Lieutenant", "Guild Master".
    for index, (word, following) in enumerate(pairwise(words[: MAX_BEFORE_TITLE + 2])):
        before_name = following[0].isupper() and _bare(following) not in english.NAME_SUFFIXES
        if _bare(word) in _ONLY_TITLES and before_name:
            words = words[index:]
            break
        if not (word.isalpha() and word[0].isupper()):
            break
    if len(words) > 2 and _bare(words[0]) in _RANK_PREFIXES and _bare(words[1]) in english.TITLES:
        del words[0]
    while len(words) > 1 and _bare(words[0]) in english.TITLES and _bare(words[1]) != "of":
        if len(words) == 2 and _bare(words[0]) in NAMES_OR_TITLES:
            break
        del words[0]
    return " ".join(words)


@lru_cache(maxsize=1024)
def name_parts(name: str) -> tuple[str, ...]:
    """The words of a name that can stand alone: no title, initial, particle, number or epithet."""
    words = without_titles(_EPITHET.split(name)[0]).split()
    if len(words) > 1 and _bare(words[0]) in UNIT_WORDS and any(map(str.isdigit, words[1])):
        words = words[1:]
    if len(words) > 1 and _bare(words[0]) in _BYNAMES and not english.is_ordinary(words[1]):
        words = words[1:]
    parts = []
    for word in words:
        bare = _bare(word)
        filler = bare in english.PARTICLES and word is not words[0]
        filler |= bare in english.FUNCTION_WORDS or bare in english.NAME_SUFFIXES
        if not filler and len(bare) > bare.isascii() and any(map(str.isalpha, bare)):
            parts.append(word.rstrip(".,"))
    return tuple(parts)


def written_forms(name: str, aliases: Iterable[str]) -> dict[str, bool]:
    """Every way to write the name, and whether it is only a surname or middle name."""
    parts = name_parts(name)
    nicknames = [alias for alias in aliases if alias not in parts]
    forms = dict.fromkeys(parts[1:], True)
    words = without_titles(name).split()
    forms |= {
        " ".join(words[cut:]): True for cut in range(1, len(words) - 1) if not _EPITHET.search(name)
    }
    for nickname in nicknames:
        pieces = name_parts(nickname)
        if not all(map(english.is_ordinary, pieces)):
            forms |= dict.fromkeys(pieces, True)
    own = [name, without_titles(name), *parts[:1], *nicknames, *map(without_titles, nicknames)]
    if len(parts) > 1:
        own += [f"{parts[0]} {part}" for part in parts[1:]]
        own += [f"{nickname} {parts[-1]}" for nickname in nicknames]
    if parts:
        surname = " ".join(parts[1:][-1:])
        own += [f'{parts[0]} "{nickname}" {surname}'.strip() for nickname in nicknames]
    # "The Seer" also answers to "Seer", and "Owl" to "the Owl".
    for whole in (name, *nicknames):
        if whole.lower().startswith("the "):
            own.append(whole[4:])
        elif all(map(english.is_ordinary, whole.split())) and not english.is_also_name(whole):
            own.append(f"the {whole}")
    return forms | dict.fromkeys(own, False)
