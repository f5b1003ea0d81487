"""Continuing a prime, token by token."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from modeling.lm.data.batches import Stream
from modeling.lm.data.texts import EOS
from modeling.lm.data.vocabulary import BOS, UNK
from modeling.lm.networks.base import Network
from modeling.lm.networks.softmax import next_log_probs
from warehouse.errors import InputError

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


@dataclass(frozen=True)
class Sampling:
    """How each token is chosen, and when to stop. A temperature of zero is greedy."""

    max_tokens: int
    sentences: int
    temperature: float
    top_p: float
    seed: int

    def __post_init__(self) -> None:
        in_range = 1 <= self.max_tokens <= MAX_TOKENS, self.temperature >= 0, 0 < self.top_p <= 1
        if not all(in_range):
            raise InputError(
                f"Generation needs 1 to {MAX_TOKENS} tokens, a temperature of 0 or more, "
                "and a top-p above 0 and at most 1."
            )

    @classmethod
    def with_defaults(
        cls,
        max_tokens: int | None,
        sentences: int,
        temperature: float | None,
        top_p: float | None,
        seed: int,
    ) -> "Sampling":
        """One greedy sentence of 12 tokens at most is the paper's Table 2."""
        if max_tokens is None:
            max_tokens = 12 if sentences == 1 else min(40 * sentences, MAX_TOKENS)
        if temperature is None:
            temperature = 0 if top_p is None else 1
        return cls(max_tokens, sentences, temperature, 1 if top_p is None else top_p, seed)

    def choose(self, log_probs: Tensor, generator: torch.Generator) -> int:
        if self.temperature == 0:
            return int(log_probs.argmax())
        scaled = (log_probs.double() - log_probs.max()) / self.temperature
        shares, tokens = scaled.softmax(-1).sort(descending=True)
        shares[shares.cumsum(0) - shares >= self.top_p] = 0
        return int(tokens[torch.multinomial(shares, 1, generator=generator)])


def repeats(tokens: list[int]) -> list[int]:
    """The tokens that would repeat the last word, two of this sentence, or three of the text."""
    start = max((place + 1 for place, token in enumerate(tokens) if token == EOS), default=0)
    return tokens[start:][-1:] + [
        text[place]
        for text, reach in ((tokens[start:], 1), (tokens, 2))
        for place in range(reach, len(text))
        if text[place - reach : place] == text[-reach:] and text[place] != EOS
    ]


@torch.no_grad()
def continue_tokens(
    network: Network,
    stream_of: Callable[[list[int]], Stream],
    prime: list[int],
    sampling: Sampling,
    *,
    may_repeat: bool,
) -> list[int]:
    """What follows the prime. `stream_of` lays tokens out as the network reads them."""
    if len(prime) >= MAX_TOKENS:
        raise InputError(f"The prime has {len(prime)} tokens; the limit is {MAX_TOKENS}.")
    tokens, sentences = list(prime), 0
    state, windows_read = network.initial_state(1), 0
    generator = torch.Generator().manual_seed(sampling.seed)
    for _ in range(sampling.max_tokens):
        # An <eos> holds the place of the token being chosen; no position sees its own target.
        stream = stream_of([*tokens, EOS])
        # Only the last, unfinished window is read again as the text grows, from a copied state.
        *finished, last = stream.packed(1)[windows_read:]
        for windows in finished:
            network(stream.batch(windows), state)
        windows_read += len(finished)
        prediction = network(stream.batch(last), copy.deepcopy(state))
        log_probs = next_log_probs(network, prediction, (stream.tokens - 1) % stream.window).cpu()
        repeated = [] if may_repeat else repeats(tokens)
        log_probs[[UNK, BOS, *(t for t in repeated if t < len(log_probs))]] = -torch.inf
        tokens.append(sampling.choose(log_probs, generator))
        sentences += tokens[-1] == EOS
        if sentences >= sampling.sentences:
            break
    return tokens[len(prime) :]
