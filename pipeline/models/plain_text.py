"""A trained model that takes and gives ordinary text, with names and punctuation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modeling.lm import load
from modeling.lm.recipes import OTHER
from pipeline.corpus.normalize import normal_form
from pipeline.models.trained import require_trained
from pipeline.models.user_texts import Entry, entry_of
from warehouse.home import Home

if TYPE_CHECKING:
    from modeling.lm.model import LanguageModel
    from modeling.lm.scoring import TextScore

_SENTENCE_END = re.compile(r"[.!?][\"'”’]*\s*$")


def open_model(
    model: str, home: str | Path | None = None, recipe: str | None = None
) -> "PlainTextModel":
    """The current `model`, such as "action-lms", of a home: by default that of `rpg`."""
    return PlainTextModel(load(require_trained(Home.resolve(home), model, recipe).path))


@dataclass(frozen=True)
class PlainTextModel:
    """`context` is the character's other text: its sheet, or for a model of sheets its actions.

    `name` is the character's, and is needed only if no sheet gives it.
    """

    model: "LanguageModel"

    def score(self, text: str, context: str = "", name: str | None = None) -> "TextScore":
        """How likely each token of the text is, once it is in the corpus's normal form."""
        kind = self.model.task.text
        side = entry_of(name or entry_of(None, text, kind).name, context, OTHER[kind])
        return self.model.score(entry_of(side.name, text, kind).tokens, side.tokens)

    def generate(
        self, prime: str = "ENT", context: str = "", name: str | None = None, **options: Any
    ) -> str:
        """The prime and what follows. The `options` are those of `LanguageModel.continuation`."""
        side = entry_of(name, context, OTHER[self.model.task.text])
        return self.continued(prime, side, **options)

    def continued(self, prime: str, side: Entry, **options: Any) -> str:
        """A prime with ENT in it, or a character with no name, gets the model's own tokens."""
        if side.name is None or _has(prime, "ENT"):
            return self.model.generate(prime, side.tokens, **options)
        opening = normal_form(prime, side.name, side.aliases)
        if opening and _SENTENCE_END.search(prime):
            opening.append([])
        tokens = self.model.continuation(opening, side.tokens, **options)
        forms = (side.name, *side.aliases, *side.name.split())
        return _as_prose(
            prime.strip(), tokens, next((f for f in forms if _has(prime, f)), forms[0])
        )


def _has(text: str, words: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text) is not None


def _as_prose(text: str, tokens: Sequence[str], name: str) -> str:
    for token in tokens:
        if token == "<eos>":
            text += "."
        elif token.startswith("'"):
            text += token
        else:
            word = name if token == "ENT" else token
            if not text or _SENTENCE_END.search(text) or word == "i":
                word = word[0].upper() + word[1:]
            text = f"{text} {word}".lstrip()
    return text
