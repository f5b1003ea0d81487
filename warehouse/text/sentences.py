"""The sentences of a batch of texts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warehouse.text import sentence_ends
from warehouse.text.tokens import Index, Mask, Tokens, owner, tokenize
from warehouse.text.vocabulary import Kind


@dataclass(frozen=True)
class Sentences:
    """Token ranges in order. Each holds a word, and neither starts nor ends with a line break."""

    first: Index
    last: Index
    first_word: Index
    words: Index
    text: Index

    def __len__(self) -> int:
        return len(self.first)

    def of(self, at: Index) -> Index:
        return owner(self.first, at)

    def take(self, which: Index | Mask) -> "Sentences":
        return Sentences(*(column[which] for column in vars(self).values()))


def _ending_at(tokens: Tokens, last: Index) -> Sentences:
    first = np.append(0, last[:-1] + 1)
    words = tokens.where(Kind.WORD)
    words_before = np.searchsorted(words, first)
    counts = np.diff(words_before, append=len(words))
    worded = counts > 0
    first, last, first_word = first[worded], last[worded], words[words_before[worded]]
    first += tokens.has(Kind.BREAK, first)
    last -= tokens.has(Kind.BREAK, last)
    return Sentences(first, last, first_word, counts[worded], tokens.text_of(first))


def find_sentences(tokens: Tokens) -> Sentences:
    return _ending_at(tokens, sentence_ends.sentence_ends(tokens))


def cut_sentences(tokens: Tokens, sentences: Sentences, label: NDArray[Any]) -> Sentences:
    """The sentences, cut again wherever the tokens' `label` changes."""
    ends = np.append(label[1:] != label[:-1], True)
    ends[sentences.last] = ends[sentences.first - 1] = True
    return _ending_at(tokens, np.flatnonzero(ends))


def offsets(tokens: Tokens, first: Index, last: Index) -> pl.DataFrame:
    """Token ranges as `text` (its place in the batch), `start` and `end` in code points."""
    text = tokens.text_of(first)
    origin = tokens.text_start[text]
    return pl.DataFrame(
        {"text": text, "start": tokens.start[first] - origin, "end": tokens.end(last) - origin}
    )


def split_sentences(text: pl.Expr) -> pl.Expr:
    """Each text as the list of its sentences, verbatim."""

    def split(texts: pl.Series) -> pl.Series:
        tokens = tokenize(texts)
        sentences = find_sentences(tokens)
        strings = texts.to_list()
        found: list[list[str]] = [[] for _ in strings]
        for row, start, end in offsets(tokens, sentences.first, sentences.last).iter_rows():
            found[row].append(strings[row][start:end])
        return pl.Series(texts.name, found, pl.List(pl.String))

    return text.map_batches(split, pl.List(pl.String))
