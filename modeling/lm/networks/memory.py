"""The tokens that the `best` network remembers of a document, like a transformer's KV cache."""

from typing import NamedTuple

import torch
from torch import Tensor

from modeling.lm.data.batches import NGRAM_ORDERS, Batch

# The first slots keep the document's opening, where the side information is: 240 of 384 slots
# for its 230 words. The others are a ring buffer of the latest tokens.
PINNED_SHARE = 5 / 8
EMPTY = 1 << 30  # as a position it is always in the future, so the causal mask hides the slot
MASKED = -1e4  # not -inf, which would give NaN at a document's first token, where all is masked


class Memory(NamedTuple):
    """M slots for each row of a batch. No gradient flows into them, so they cost little."""

    keys: Tensor  # (B, M, C), the network's state just before each token
    values: Tensor  # (B, M, C + features), the token's embedding and some facts about it
    positions: Tensor  # (B, M), from the start of the document
    tokens: Tensor  # (B, M)
    ngrams: Tensor  # (B, M, NGRAM_ORDERS), hashes of the words before each token

    @classmethod
    def empty(
        cls, batch_size: int, slots: int, key_width: int, value_width: int, device: torch.device
    ) -> "Memory":
        autocast = torch.is_autocast_enabled(device.type)
        dtype = torch.get_autocast_dtype(device.type) if autocast else None

        def integers(*shape: int) -> Tensor:
            return torch.full((batch_size, slots, *shape), EMPTY, dtype=torch.int, device=device)

        return cls(
            keys=torch.zeros(batch_size, slots, key_width, dtype=dtype, device=device),
            values=torch.zeros(batch_size, slots, value_width, dtype=dtype, device=device),
            positions=integers(),
            tokens=integers(),
            ngrams=integers(NGRAM_ORDERS),
        )

    @torch.no_grad()
    def write(self, batch: Batch, keys: Tensor, values: Tensor) -> None:
        """Store a window's targets, after emptying the rows in which a document begins."""
        B, M = self.tokens.shape
        positions, pinned = batch.positions, int(M * PINNED_SHARE)
        in_ring = pinned + (positions - pinned) % (M - pinned)
        slots = torch.where(positions < pinned, positions, in_ring)  # (B, T)
        slots = (slots + M * torch.arange(B, device=slots.device)[:, None]).flatten()
        self.positions.masked_fill_(positions[:, :1] == 0, EMPTY)
        window = Memory(keys, values, positions, batch.targets, batch.ngrams)
        for stored, new in zip(self, window, strict=True):
            stored.flatten(0, 1).index_copy_(0, slots, new.flatten(0, 1).to(stored.dtype))

    def causal_mask(self, batch: Batch) -> Tensor:
        """(B, T, M), to add to logits. It hides each position's own target and all later ones."""
        not_yet_read = self.positions.unsqueeze(1) >= batch.positions.int().unsqueeze(2)
        return not_yet_read.to(self.keys.dtype).mul_(MASKED)
