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

_HASH = 65_599


class Batch(NamedTuple):
    """One window of each lane. All are [lanes, window] but `sides`, which adds a vector's width."""

    inputs: Tensor
    targets: Tensor
    roles: Tensor
    bigrams: Tensor  # a hash of the last two inputs of the sentence
    trigrams: Tensor
    sides: Tensor
    positions: Tensor  # from the start of the document
    places: Tensor  # in the stream
    real: Tensor  # false on padding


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
        bigrams = inputs + np.where(inputs == BOS, 0, np.roll(inputs, 1)) * _HASH
        trigrams = inputs + np.where(inputs == BOS, 0, np.roll(bigrams, 1)) * _HASH
        roles = np.repeat(np.array([turn.role for turn in turns], np.int32), lengths)
        owners = np.repeat(np.arange(len(turns), dtype=np.int32), lengths)
        columns = np.stack([inputs, targets, roles, bigrams, trigrams, owners], axis=1)

        sizes = np.array([sum(len(turn.codes) for turn in d) for d in documents], np.int64)
        sizes = sizes[sizes > 0]
        self._counts = -(-sizes // window)
        self._firsts = np.cumsum(self._counts) - self._counts
        self.windows = int(self._counts.sum())
        positions = (np.arange(self.windows) - np.repeat(self._firsts, self._counts)) * window
        places = np.repeat(np.cumsum(sizes) - sizes, self._counts) + positions
        remaining = np.repeat(sizes, self._counts) - positions
        # One more window, all padding, fills lanes that have run out.
        table = np.vstack([np.stack([places, positions, remaining], axis=1), [0, 0, 0]])

        self.tokens = len(targets)
        self.device = device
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
        inputs, targets, roles, bigrams, trigrams, owners = columns
        sides = torch.nn.functional.embedding(owners, self._sides)
        positions = position + self._offsets
        return Batch(inputs, targets, roles, bigrams, trigrams, sides, positions, places, real)

    def steps(self, lanes: int) -> int:
        return -(-self.windows // lanes)

    def shuffled(self, lanes: int, seed: Sequence[int]) -> Tensor:
        """A training epoch, [steps, lanes]: the documents in random order, cut into equal lanes."""
        order = np.random.default_rng(seed).permutation(len(self._counts))
        counts = self._counts[order]
        shifts = np.repeat(self._firsts[order] - (np.cumsum(counts) - counts), counts)
        plan = np.full(self.steps(lanes) * lanes, self.windows)
        plan[: self.windows] = np.arange(self.windows) + shifts
        return torch.from_numpy(plan.reshape(lanes, -1).T.copy()).to(self.device)

    def packed(self, lanes: int) -> Tensor:
        """A scoring pass, [steps, at most lanes], in which every document stays in one lane."""
        lanes = min(lanes, -(-self.windows // int(self._counts.max())))
        loads = [(0, lane) for lane in range(lanes)]
        plan = np.full((self.steps(lanes) + self._counts.max(), lanes), self.windows)
        for document in np.argsort(-self._counts, kind="stable"):
            load, lane = loads[0]
            count = int(self._counts[document])
            plan[load : load + count, lane] = self._firsts[document] + np.arange(count)
            heapq.heapreplace(loads, (load + count, lane))
        return torch.from_numpy(plan[: max(loads)[0]]).to(self.device)
