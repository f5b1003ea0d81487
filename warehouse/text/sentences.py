"""The sentences of a batch of texts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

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
    spoken: Mask  # the first word stands inside quotation marks

    def __len__(self) -> int:
        return len(self.first)

    def of(self, at: Index) -> Index:
        return owner(self.first, at)


def _in_quotes(tokens: Tokens, breaks: Index, at: Index) -> Mask:
    """Whether the nearest quotation mark before each place, on its line, is an opening one."""
    marks = tokens.where(Kind.QUOTE)
    opens = sentence_ends.opens(tokens, marks)
    double = tokens.has(Kind.DOUBLE_QUOTE, marks)
    # A single quote before a lower-case word is an apostrophe: 'em, 'til.
    counted_single = ~double & (~opens | tokens.has(Kind.CAPITAL, marks + 1))
    # So is the one in "the boys' room".
    counted_single &= opens | ~(
        tokens.has(Kind.VERB_LIKE, marks - 1) & tokens.has(Kind.ORDINARY, marks + 1)
    )
    line_start = np.append(breaks, -1)[owner(breaks, at)]
    inside = np.zeros(len(at), dtype=bool)
    for counted in (double, counted_single):
        nearest = owner(marks[counted], at)
        place = np.append(marks[counted], -1)[nearest]
        inside |= (place > line_start) & np.append(opens[counted], False)[nearest]
    return inside


def find_sentences(tokens: Tokens) -> Sentences:
    last = sentence_ends.sentence_ends(tokens)
    first = np.append(0, last[:-1] + 1)

    words = tokens.where(Kind.WORD)
    words_before = np.searchsorted(words, first)
    counts = np.diff(words_before, append=len(words))
    worded = counts > 0
    first, last, first_word = first[worded], last[worded], words[words_before[worded]]
    first += tokens.has(Kind.BREAK, first)
    last -= tokens.has(Kind.BREAK, last)
    spoken = _in_quotes(tokens, sentence_ends.hard_breaks(tokens), first_word)
    return Sentences(first, last, first_word, counts[worded], tokens.text_of(first), spoken)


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
