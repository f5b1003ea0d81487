"""A story with open choices: `[an optional detail]`, `{a general word}` or `{word: one | two}`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from warehouse.errors import InputError
from warehouse.markup.tags import MARKUP
from warehouse.text.sentences import split_sentences

MAX_PLACES = 12  # where a detail without a place of its own is tried

_MARKS = re.compile(
    rf"(?P<markup>{MARKUP})|\[(?P<detail>[^][{{}}]+)\]|\{{(?P<word>[^][{{}}]+)\}}|[][{{}}]"
)
_ARTICLE = re.compile(r"\b(an?)\s+$", re.IGNORECASE)
_VOWEL_SOUND = re.compile(r"(?!uni|us[eu]|eu|one\b)[aeiou]|hour|hono|hone|heir", re.IGNORECASE)


@dataclass(eq=False)
class Slot:
    """One choice. Option 0 leaves the story as it is."""

    kind: Literal["detail", "word"]
    text: str
    options: list[str]  # what each option is called; for a word, the word


@dataclass(frozen=True)
class Gap:
    """A place where a slot shows. A word's gap has no `only`; a detail shows for that option."""

    slot: Slot
    text: str
    only: int | None = None


@dataclass
class Template:
    pieces: list[str | Gap] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)

    @classmethod
    def parse(
        cls, story: str, words: Mapping[str, Sequence[str]], details: Sequence[str]
    ) -> "Template":
        """The choices marked in the story, and the `words` and `details` given beside it."""
        template, done = cls(), 0
        for mark in _MARKS.finditer(story):
            if mark["markup"]:
                continue
            template.pieces.append(story[done : mark.start()])
            done = mark.end()
            if detail := mark["detail"]:
                template.slots.append(Slot("detail", detail.strip(), ["left out", "included"]))
                template.pieces.append(Gap(template.slots[-1], detail, only=1))
            elif general := (mark["word"] or "").partition(":")[0].strip():
                slot = template._word_slot(
                    general, re.split("[|,]", mark["word"].partition(":")[2])
                )
                template.pieces.append(Gap(slot, general))
            else:
                line = story.count("\n", 0, mark.start()) + 1
                raise InputError(
                    f"Line {line}: {mark[0]!r} is not part of a choice. Write [a detail], {{word}} "
                    "or {word: one | two}, and do not nest them."
                )
        template.pieces.append(story[done:])
        for detail in filter(str.strip, details):
            template._add_detail(detail.strip())
        for general, candidates in words.items():
            template._add_word(general, candidates)
        return template

    def render(self, chosen: Mapping[Slot, int]) -> str:
        text, after_detail = "", False
        for piece in self.pieces:
            filled = piece if isinstance(piece, str) else _filled(piece, chosen.get(piece.slot, 0))
            picked = isinstance(piece, Gap) and chosen.get(piece.slot, 0) > 0
            text = _join(text, filled) if picked or after_detail else text + filled
            after_detail = isinstance(piece, Gap) and piece.only is not None
        return text.strip()

    def _word_slot(self, general: str, candidates: Sequence[str]) -> Slot:
        """The same general word is made specific in the same way everywhere."""
        general = general.lower()
        slot = next((s for s in self.slots if (s.kind, s.text) == ("word", general)), None)
        if slot is None:
            self.slots.append(slot := Slot("word", general, [general]))
        slot.options = list(
            dict.fromkeys(slot.options + [c.strip() for c in candidates if c.strip()])
        )
        return slot

    def _add_word(self, general: str, candidates: Sequence[str]) -> None:
        slot = self._word_slot(general, candidates)
        pattern = re.compile(rf"\b({re.escape(general)})\b", re.IGNORECASE)
        pieces: list[str | Gap] = []
        for piece in self.pieces:
            if isinstance(piece, Gap):
                pieces.append(piece)
            else:
                pieces += [Gap(slot, p) if n % 2 else p for n, p in enumerate(pattern.split(piece))]
        if not general or not any(isinstance(p, Gap) and p.slot is slot for p in pieces):
            raise InputError(f"The story does not hold the word {general!r}.")
        self.pieces = pieces

    def _add_detail(self, detail: str) -> None:
        """Offer the detail after sentences spread over the story."""
        slot = Slot("detail", detail, ["left out"])
        self.slots.append(slot)
        plain = [p if isinstance(p, str) else p.text * (p.only is None) for p in self.pieces]
        story, ends = "".join(plain), [0]
        for sentence in pl.select(split_sentences(pl.lit(story))).item():
            ends.append(story.index(sentence, ends[-1]) + len(sentence))
        numbers = range(1, len(ends))[:: max(1, math.ceil((len(ends) - 1) / MAX_PLACES))]
        sentence = detail if re.search(r"[.!?…]\W*$", detail) else f"{detail}."
        waiting, start = list(numbers), 0
        pieces: list[str | Gap] = []
        for piece, text in zip(self.pieces, plain, strict=True):
            cut = 0
            while waiting and isinstance(piece, str) and ends[waiting[0]] <= start + len(text):
                number = waiting.pop(0)
                end = max(ends[number] - start, 0)
                pieces += [text[cut:end], Gap(slot, f" {sentence}", only=len(slot.options))]
                slot.options.append(f"after sentence {number}")
                cut = end
            pieces.append(piece[cut:] if isinstance(piece, str) else piece)
            start += len(text)
        self.pieces = pieces


def _filled(gap: Gap, option: int) -> str:
    if gap.only is not None:
        return gap.text if option == gap.only else ""
    word = gap.slot.options[option] if option else gap.text
    return word[0].upper() + word[1:] if gap.text[0].isupper() else word


def _join(before: str, after: str) -> str:
    """Join across a choice, mending the space and the article before it."""
    if before.endswith(" "):
        after = after.lstrip(" ")
        if after[:1] and after[0] in ".,;:!?\r\n":
            return before.rstrip(" ") + after
    elif not before or before.endswith("\n"):
        after = re.sub(r"\A *(\r?\n)?", "", after)
    if after[:1].isalpha() and (article := _ARTICLE.search(before, max(len(before) - 8, 0))):
        right = article[1][0] + ("n" if _VOWEL_SOUND.match(after) else "")
        before = before[: article.start()] + right + before[article.end(1) :]
    return before + after
