"""Documents as tensors on the device, cut into windows that are dealt to the rows of a batch."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from modeling.lm.data.documents import Document
from modeling.lm.data.texts import EOS, NO_WORDS, Codes, Floats
from modeling.lm.data.vocabulary import BOS

NGRAM_ORDERS = 3
_HASH = 65_599  # a prime above any vocabulary's size


class Batch(NamedTuple):
    """B rows, each a window of T tokens of one document."""

    inputs: Tensor  # (B, T)
    targets: Tensor  # (B, T)
    roles: Tensor  # (B, T), of the turn that each token is in
    ngrams: Tensor  # (B, T, NGRAM_ORDERS), hashes of the sentence's last one, two and three inputs
    sides: Tensor  # (B, T, width), the mean word vector of the turn's side information
    positions: Tensor  # (B, T), from the start of the document
    places: Tensor  # (B, T), from the start of the stream
    real: Tensor  # (B, T), false on padding


def previous_tokens(targets: Codes, starts: Codes) -> Codes:
    """What is read before each target: <bos> at `starts` and after each <eos>."""
    inputs = np.roll(targets, 1)
    inputs[inputs == EOS] = BOS
    inputs[starts[starts < len(inputs)]] = BOS
    return inputs


class Stream:
    """All the tokens of some documents. A document begins on a new window, so resets are exact."""

    def __init__(
        self,
        documents: Sequence[Document],
        ids: Codes,
        sides: Floats | None,
        window: int,
        device: torch.device,
    ) -> None:
        turns = [turn for document in documents for turn in document]
        lengths = np.array([len(turn.codes) for turn in turns], np.int32)
        self.turn_ends = np.cumsum(lengths)
        targets = ids[np.concatenate([NO_WORDS, *(turn.codes for turn in turns)])]
        inputs = previous_tokens(targets, (self.turn_ends - lengths).astype(np.int32))
        ngrams = [inputs]
        while len(ngrams) < NGRAM_ORDERS:
            ngrams.append(inputs + np.where(inputs == BOS, 0, np.roll(ngrams[-1], 1)) * _HASH)
        roles = np.repeat(np.array([turn.role for turn in turns], np.int32), lengths)
        owners = np.repeat(np.arange(len(turns), dtype=np.int32), lengths)
        columns = np.stack([targets, roles, owners, *ngrams], axis=1)

        sizes = np.array([sum(len(turn.codes) for turn in d) for d in documents], np.int64)
        sizes = sizes[sizes > 0]
        self.window_counts = -(-sizes // window)
        self.first_windows = np.cumsum(self.window_counts) - self.window_counts
        self.windows = int(self.window_counts.sum())
        firsts = np.repeat(self.first_windows, self.window_counts)
        positions = (np.arange(self.windows) - firsts) * window
        places = np.repeat(np.cumsum(sizes) - sizes, self.window_counts) + positions
        remaining = np.repeat(sizes, self.window_counts) - positions
        # One more window, all padding, fills rows that have run out.
        table = np.vstack([np.stack([places, positions, remaining], axis=1), [0, 0, 0]])

        self.tokens = len(targets)
        self.window, self.device = window, device
        self._columns = torch.from_numpy(columns).to(device)
        self._table = torch.from_numpy(table).to(device)
        self._offsets = torch.arange(window, device=device)
        no_sides = np.zeros((len(turns), 0), np.float32)
        self._sides = torch.from_numpy(no_sides if sides is None else sides).to(device)

    def batch(self, windows: Tensor) -> Batch:
        """Gather windows by number. Shapes are fixed and nothing waits for the device."""
        place, position, remaining = self._table[windows].unsqueeze(-1).unbind(1)
        real = self._offsets < remaining
        places = (place + self._offsets) * real
        columns = self._columns[places].permute(2, 0, 1).contiguous()
        targets, roles, owners = columns[:3]
        ngrams = columns[3:].permute(1, 2, 0)
        sides = torch.nn.functional.embedding(owners, self._sides)
        positions = position + self._offsets
        return Batch(ngrams[..., 0], targets, roles, ngrams, sides, positions, places, real)

    def steps(self, batch_size: int) -> int:
        return -(-self.windows // batch_size)

    def shuffled(self, batch_size: int, seed: Sequence[int]) -> Tensor:
        """A training epoch, (steps, B): the documents in random order, cut into B equal parts."""
        order = np.random.default_rng(seed).permutation(len(self.window_counts))
        counts = self.window_counts[order]
        shifts = np.repeat(self.first_windows[order] - (np.cumsum(counts) - counts), counts)
        plan = np.full(self.steps(batch_size) * batch_size, self.windows)
        plan[: self.windows] = np.arange(self.windows) + shifts
        return torch.from_numpy(plan.reshape(batch_size, -1).T.copy()).to(self.device)

    def packed(self, batch_size: int) -> Tensor:
        """A scoring pass, (steps, at most B), in which every document stays in one row."""
        batch_size = min(batch_size, -(-self.windows // int(self.window_counts.max())))
        loads = [(0, row) for row in range(batch_size)]
        plan = np.full(
            (self.steps(batch_size) + self.window_counts.max(), batch_size), self.windows
        )
        for document in np.argsort(-self.window_counts, kind="stable"):
            load, row = loads[0]
            count = int(self.window_counts[document])
            plan[load : load + count, row] = self.first_windows[document] + np.arange(count)
            heapq.heapreplace(loads, (load + count, row))
        return torch.from_numpy(plan[: max(loads)[0]]).to(self.device)
