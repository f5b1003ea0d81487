"""The lines of a batch of texts, and masks over stretches of tokens."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from warehouse.text.sentences import Sentences
from warehouse.text.tokens import Index, Mask, Tokens
from warehouse.text.vocabulary import Kind

# Ranges of tokens: the first of each, and the last.
Stretches = tuple[Index, Index]


@dataclass(frozen=True)
class Lines:
    """Lines as their writer meant them: a break that only wraps a sentence ends none."""

    tokens: Tokens
    sentences: Sentences
    first: Index
    last: Index  # the line break

    @classmethod
    def of(cls, tokens: Tokens, sentences: Sentences) -> "Lines":
        breaks = tokens.where(Kind.BREAK)
        wraps = breaks < np.append(sentences.last, -1)[sentences.of(breaks)]
        last = breaks[~wraps]
        return cls(tokens, sentences, np.append(0, last[:-1] + 1), last)

    def __len__(self) -> int:
        return len(self.last)

    def at(self, places: Index) -> Index:
        """The line of each token."""
        return np.searchsorted(self.last, places)

    @cached_property
    def text(self) -> Index:
        return self.tokens.text_of(self.first)

    @cached_property
    def of_sentence(self) -> Index:
        return self.at(self.sentences.first)


def painted(size: int, first: Index, last: Index) -> Mask:
    """A mask that is true from each `first` to its `last`. The stretches may overlap."""
    filled = first <= last
    order = np.argsort(first[filled], kind="stable")
    first, end = first[filled][order], np.maximum.accumulate(last[filled][order] + 1)
    first = np.maximum(first, np.append(0, end[:-1]))
    edges = np.concatenate([[0], np.column_stack([first, end]).ravel(), [size]])
    return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))


def count_within(places: Index, first: Index, last: Index) -> Index:
    """How many of the ordered places lie in each stretch."""
    return np.searchsorted(places, last, side="right") - np.searchsorted(places, first)
