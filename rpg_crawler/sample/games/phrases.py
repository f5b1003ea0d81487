"""The text files, and the small template language that they are written in.

`{a|b}` is a choice. `<slot>` is filled from the caller's slots, and `<Slot>` is its capitalised
form.
"""

import random
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

Text = dict[str, Any]
Slots = Mapping[str, str]

_FOLDER = files(__package__) / "text"
_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"<(\w+)>")
_ARTICLE_BEFORE_VOWEL = re.compile(r"\b([Aa]) (?=[aeiou]|honours)")


@cache
def load(name: str) -> Text:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


def genres() -> list[Text]:
    names = sorted(file.name.removesuffix(".toml") for file in (_FOLDER / "genres").iterdir())
    return [load(f"genres/{name}") for name in names]


class PhraseWriter:
    """Fills templates for one game, and repeats a line only when its list is used up."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self._decks: dict[tuple[str, ...], list[str]] = {}

    def draw(self, lines: Sequence[str]) -> str:
        deck = self._decks.setdefault(tuple(lines), [])
        if not deck:
            deck.extend(self.rng.sample(lines, len(lines)))
        return deck.pop()

    def fill(self, template: str, slots: Slots) -> str:
        def value(match: re.Match[str]) -> str:
            text = slots[match[1].lower()]
            return text[0].upper() + text[1:] if match[1][0].isupper() else text

        chosen = _CHOICE.sub(lambda match: self.rng.choice(match[1].split("|")), template)
        return _ARTICLE_BEFORE_VOWEL.sub(r"\1n ", _SLOT.sub(value, chosen))

    def write(self, lines: Sequence[str], slots: Slots, count: int = 1) -> str:
        """`count` different lines, filled and joined."""
        chosen: dict[str, None] = {}
        while len(chosen) < count:
            chosen[self.draw(lines)] = None
        return " ".join(self.fill(line, slots) for line in chosen)
