"""A network that scores how well each of some actions fits each of some sheets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from modeling.lm.data.texts import Codes
from modeling.lm.networks.noise import NO_DROPOUT, Dropout

READ_TOKENS = 256
_REACH = 2  # words seen on each side of a word
_BLOCK = 128  # tokens are padded to a multiple, because each new shape costs a new kernel
_HIDDEN, _SUMMARY, _TRAITS, _POOLED, _ASPECTS = 256, 64, 8, 8, 4
# Unit vectors have tiny coordinates and cosines. These bring each input, and the verdict, to about
# the size at which a layer learns well.
_INPUT_GAIN, _WORD_GAIN, _PHRASE_GAIN, _VERDICT_GAIN = 4, 2, 3, 3
_USUAL_LOG_LENGTH = 4  # a text of 55 tokens


class _Read(NamedTuple):
    """The tokens of several texts, end to end."""

    words: Tensor  # [tokens, width], the fixed vectors
    phrases: Tensor  # [tokens, width], the same in their context
    traits: Tensor  # [tokens, 1 + _TRAITS]
    pooling: Tensor  # [texts, tokens]
    summaries: Tensor  # [texts, _SUMMARY]
    lengths: list[int]


def _float32(like: Tensor) -> torch.autocast:
    """For small products of ever new shapes."""
    return torch.autocast(like.device.type, enabled=False)


class MatcherNetwork(nn.Module):
    """Finds each word's closest match in the other text, and compares the two texts as wholes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.window = nn.Linear((2 * _REACH + 1) * (width + 1), _HIDDEN)
        self.parts = nn.Linear(_HIDDEN, width + _SUMMARY + _TRAITS)
        self.evidence = nn.Sequential(nn.Linear(3 + _TRAITS, 24), nn.SiLU(), nn.Linear(24, _POOLED))
        self.action_summary, self.sheet_summary = (
            nn.Linear(_SUMMARY, _SUMMARY),
            nn.Linear(_SUMMARY, _SUMMARY),
        )
        self.verdict = nn.Sequential(
            nn.Linear(2 * _POOLED + _ASPECTS + 2, 64), nn.GELU(), nn.Linear(64, 1)
        )

    def forward(
        self,
        table: Tensor,
        actions: Sequence[Codes],
        sheets: Sequence[Codes],
        dropout: Dropout = NO_DROPOUT,
    ) -> Tensor:
        """[actions, sheets]. `table` has each code's vector and rarity, then a blank row."""
        acts, cast = self._read(table, actions, dropout), self._read(table, sheets, dropout)
        with _float32(table):
            summaries = self.action_summary(acts.summaries).unsqueeze(1) * self.sheet_summary(
                cast.summaries
            )
        aspects = summaries.unflatten(-1, (_ASPECTS, -1)).sum(-1)
        sizes = (table.new_tensor(read.lengths).log() - _USUAL_LOG_LENGTH for read in (acts, cast))
        likeness = [
            _WORD_GAIN * cast.words @ acts.words.T,
            _PHRASE_GAIN * cast.phrases @ acts.phrases.T,
        ]
        found = [
            self._find(acts, cast, likeness),
            self._find(cast, acts, [part.T for part in likeness]).transpose(0, 1),
            aspects,
            torch.stack(torch.meshgrid(*sizes, indexing="ij"), -1),
        ]
        with _float32(table):
            verdict = self.verdict(torch.cat(found, -1))[..., 0]
            return torch.add(aspects.sum(-1), verdict, alpha=_VERDICT_GAIN)

    def _read(self, table: Tensor, texts: Sequence[Codes], dropout: Dropout) -> _Read:
        width, blank = table.shape[1] - 1, len(table) - 1
        cut = [text[:READ_TOKENS] for text in texts]
        lengths = [len(text) for text in cut]
        padded = (np.pad(text, _REACH, constant_values=blank) for text in cut)
        windows = np.concatenate(
            [np.lib.stride_tricks.sliding_window_view(text, 2 * _REACH + 1) for text in padded]
        )
        spare = -len(windows) % _BLOCK
        windows = np.pad(windows, ((0, spare), (0, 0)), constant_values=blank)
        around = nn.functional.embedding(torch.from_numpy(windows).to(table.device), table)
        words, rarity = around[:, _REACH].split([width, 1], -1)
        hidden = nn.functional.silu(
            self.window(dropout(_INPUT_GAIN * around.flatten(1).unsqueeze(0)))
        )
        shift, summary, traits = self.parts(dropout(hidden)[0]).split(
            [width, _SUMMARY, _TRAITS], -1
        )
        # Between a sum and a mean: a longer text is more evidence, but not in proportion.
        shares = np.repeat(np.diag(np.power(lengths, -0.75)), lengths, axis=1)
        pooling = table.new_tensor(np.pad(shares, ((0, 0), (0, spare))))
        phrases = nn.functional.normalize(words + shift, dim=-1)
        with _float32(table):
            summaries = pooling @ summary.float()
        return _Read(words, phrases, torch.cat([rarity, traits], -1), pooling, summaries, lengths)

    def _find(self, own: _Read, other: _Read, likeness: list[Tensor]) -> Tensor:
        """[own texts, other texts, _POOLED]: what each text finds of itself in the others."""
        sizes = [*other.lengths, len(other.words) - sum(other.lengths)]
        words, phrases = (
            torch.stack([part.amax(0) for part in table.split(sizes)[:-1]]) for table in likeness
        )
        traits = own.traits.expand(len(words), -1, -1)
        facts = torch.cat([torch.stack([words, phrases], -1), traits], -1)
        with _float32(facts):
            return torch.matmul(own.pooling, self.evidence(facts.float())).transpose(0, 1)
