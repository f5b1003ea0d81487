"""Continuing a prime, token by token."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from modeling.lm.data.batches import Stream
from modeling.lm.data.documents import lay_out
from modeling.lm.data.texts import EOS, Codes, Floats, Lexicon, Passage, Sentences
from modeling.lm.data.vocabulary import BOS, UNK
from modeling.lm.networks.softmax import next_log_probs
from warehouse.errors import InputError

if TYPE_CHECKING:
    from modeling.lm.model import LanguageModel

MAX_TOKENS = 2_000
PLACEHOLDERS = ("ENT", "NAME", "NUM")
_TOKEN = re.compile(r"'(?:s|d|ll|re|ve|m)\b|\w+(?:-\w+|'t\b)*")


def split_words(text: str) -> list[list[str]]:
    """Free words as sentences of tokens: lower case but for the placeholders, no punctuation."""
    sentences = (
        _TOKEN.findall(part.replace("’", "'"))
        for part in re.split(r"[.!?\n]|<eos>", text.replace("<bos>", " "))
    )
    return [[w if w in PLACEHOLDERS else w.lower() for w in words] for words in sentences if words]


@torch.no_grad()
def continue_text(
    model: LanguageModel,
    prime: str | Sentences,
    context: str | Sentences,
    max_tokens: int,
    temperature: float,
    top_p: float,
    seed: int,
    sentences: int,
) -> str:
    if not (1 <= max_tokens <= MAX_TOKENS and temperature >= 0 and 0 < top_p <= 1):
        raise InputError(
            f"Generation needs 1 to {MAX_TOKENS} tokens, a temperature of 0 or more, "
            "and a top-p above 0 and at most 1."
        )
    opening, side = (split_words(t) if isinstance(t, str) else t for t in (prime, context))
    if side and not model.task.conditioned:
        raise InputError(f"This model reads no context. Use {model.task.text}-lms, or give none.")
    lexicon = Lexicon()
    for word in model.vocabulary.words:
        lexicon.code(word)  # so that a token's id is its code
    sides = {"": lexicon.encode(side)}
    # The final <eos> holds the place of the token being chosen; no position sees its own target.
    codes = lexicon.encode(opening or [[]]).tolist()
    if len(codes) > MAX_TOKENS:
        raise InputError(f"The prime has {len(codes) - 1} tokens; the limit is {MAX_TOKENS}.")
    words = list(lexicon.codes)
    reader = _Reader(model, lexicon, sides)
    generator = torch.Generator().manual_seed(seed)
    for _ in range(max_tokens):
        log_probs = reader.last_distribution(codes).cpu()
        log_probs[[UNK, BOS]] = -torch.inf
        token = _choose(log_probs, temperature, top_p, generator)
        sentences -= token == EOS
        if sentences < 1:
            break
        codes.insert(-1, token)
    return " ".join(words[code] for code in codes[:-1]).replace(" <eos>", ".")


class _Reader:
    """Rereads only the last, unfinished window as a text grows."""

    def __init__(self, model: LanguageModel, lexicon: Lexicon, sides: dict[str, Codes]) -> None:
        self._model, self._sides = model, sides
        self._lexicon = lexicon
        self._ids = model.vocabulary.ids(lexicon)
        self._side_means: Floats | None = None
        self._state = model.network.blank_state(1)
        self._windows_read = 0

    def last_distribution(self, codes: list[int]) -> Tensor:
        model, window = self._model, self._model.recipe.window
        passage = Passage("", "", "", "", np.array(codes, np.int32))
        documents = lay_out(model.task, model.recipe, [passage], self._sides, len(codes))
        if model.side_vectors and self._side_means is None:
            self._side_means = model.side_vectors.means(
                [turn.side for turn in documents[0]], self._lexicon
            )
        stream = Stream(documents, self._ids, self._side_means, window, model.device)
        *finished, last = stream.packed(1)[self._windows_read :]
        for windows in finished:
            model.network(stream.batch(windows), self._state)
        self._windows_read += len(finished)
        prediction = model.network(stream.batch(last), [part.clone() for part in self._state])
        return next_log_probs(model.network, prediction, (stream.tokens - 1) % window)


def _choose(log_probs: Tensor, temperature: float, top_p: float, generator: torch.Generator) -> int:
    if temperature == 0:
        return int(log_probs.argmax())
    scaled = (log_probs.double() - log_probs.max()) / temperature
    shares, tokens = scaled.softmax(-1).sort(descending=True)
    shares[shares.cumsum(0) - shares >= top_p] = 0
    return int(tokens[torch.multinomial(shares, 1, generator=generator)])
