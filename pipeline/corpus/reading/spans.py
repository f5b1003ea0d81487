"""Ranges of tokens."""

from dataclasses import dataclass

import numpy as np

from warehouse.text.tokens import Index, Mask, spread


@dataclass(frozen=True)
class Spans:
    """Token ranges in order, with both ends included."""

    first: Index
    last: Index

    def __len__(self) -> int:
        return len(self.first)

    def take(self, which: Index | Mask) -> "Spans":
        return Spans(self.first[which], self.last[which])

    def merged(self, other: "Spans") -> "Spans":
        """Both sets in order. They must not overlap."""
        return Spans(
            np.sort(np.append(self.first, other.first)), np.sort(np.append(self.last, other.last))
        )

    def covered(self) -> Index:
        return spread(self.first, self.last - self.first + 1)


def runs(at: Index, joined: Mask) -> Spans:
    """Group places into spans, where `joined[i]` ties `at[i]` to `at[i + 1]`."""
    if not len(at):
        return Spans(at, at)
    return Spans(at[np.append(True, ~joined)], at[np.append(~joined, True)])
