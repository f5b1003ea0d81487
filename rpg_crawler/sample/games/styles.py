"""The ways in which real tables play, which the sample games imitate."""

from dataclasses import dataclass
from typing import Literal

Voice = Literal["past", "present", "first"]


@dataclass(frozen=True)
class Style:
    # "concepts" are pitched in the recruitment thread, and the game has no sheets besides.
    sheets: Literal["profiles", "stat_blocks", "questionnaires", "concepts"] | None = "profiles"
    # The players take these in turn, and open their sentences in many ways. With none, every post
    # is in the past tense and opens with its character's name.
    voices: tuple[Voice, ...] = ()
    # Rolls and table talk stand inside story posts.
    dice: bool = False
    # The game master has named figures of their own act and speak.
    minor_figures: bool = False
    # The first player has another character, from the start or after the first one has left.
    second_character: Literal["beside", "instead"] | None = None


PLAIN = Style()
STYLES = (
    Style(None, ("past",), minor_figures=True),
    Style("stat_blocks", ("present",), dice=True, minor_figures=True),
    Style("questionnaires", ("first",)),
    Style("concepts", ("past",), dice=True),
    Style(None, ("present",), second_character="beside"),
    Style("stat_blocks", ("past",), dice=True, second_character="instead"),
    Style(None, ("past", "first", "present"), minor_figures=True),
    Style("concepts", ("present",), minor_figures=True, second_character="instead"),
)
