"""Read a batch of stories into flat arrays, so that a measure takes all its stories at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modeling.interest.tagger import Spellings, Tag, tag
from modeling.interest.tokens import Tokens, tokenise
from modeling.interest.vocabulary import Vocabulary
from modeling.vectors.table import Floats, Ints
from warehouse.text.sentences import split_sentences

Flags = NDArray[np.bool_]
Figures = NDArray[np.float64]  # NaN stands for "none"


@dataclass(frozen=True, eq=False)
class Words:
    """Words in order. Each field has one entry a word, and counts from the start of the batch."""

    story: Ints
    sentence: Ints
    term: Ints
    tag: Ints
    error: Floats  # the chance that the word is part of an error

    def __len__(self) -> int:
        return len(self.term)

    def __getitem__(self, chosen: Flags | Ints | slice) -> "Words":
        fields = (self.story, self.sentence, self.term, self.tag, self.error)
        return Words(*(field[chosen] for field in fields))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Stories:
    count: int
    sentences: list[str]
    story: Ints  # of each sentence
    post: Ints  # of each sentence
    words: Words
    vocabulary: Vocabulary

    @cached_property
    def keywords(self) -> Words:
        """Verb roots, nouns that are not names, and adjectives."""
        tags, stop = self.words.tag, self.vocabulary.stop[self.words.term]
        return self.words[(tags != Tag.OTHER) & (tags != Tag.PROPN) & ~stop]

    @cached_property
    def sentences_of(self) -> list[slice]:
        return runs(self.story, self.count)

    @cached_property
    def lengths(self) -> Ints:
        """Words in each story."""
        return np.bincount(self.words.story, minlength=self.count)


def split(texts: pl.Series) -> pl.Series:
    """Each text as the list of its sentences."""
    return texts.to_frame("text").select(split_sentences(pl.col("text"))).to_series()


def read(stories: Sequence[Sequence[str]]) -> Stories:
    """Read stories, each given as its posts."""
    posts = pl.Series([post for story in stories for post in story], dtype=pl.String)
    by_post = split(posts.str.normalize("NFC"))
    post = np.repeat(np.arange(len(posts)), by_post.list.len().to_numpy())
    story = np.repeat(np.arange(len(stories)), [len(story) for story in stories])[post]
    sentences = by_post.explode(empty_as_null=False)

    tokens = Tokens.of(tokenise(sentences))
    spellings = Spellings.of(tokens.types)
    tags, errors = tag(tokens, spellings)
    plain = spellings.table["word"]
    forms = pl.concat([plain, spellings.table["verb"].fill_null(plain)])
    terms = forms.unique().sort()
    term_of = terms.search_sorted(forms).to_numpy().astype(np.int64)
    term = term_of[tokens.ids + len(plain) * (tags == Tag.VERB)]
    sentence = np.repeat(np.arange(len(sentences)), tokens.lengths)
    is_word = plain.str.contains(r"^\p{L}").to_numpy()[tokens.ids]
    words = Words(story[sentence], sentence, term, tags, errors)[is_word]
    return Stories(len(stories), sentences.to_list(), story, post, words, Vocabulary(terms))


def runs(groups: Ints, count: int) -> list[slice]:
    """Where each of the groups 0, 1, ... lies in a sorted array of them."""
    edges = np.searchsorted(groups, np.arange(count + 1)).tolist()
    return list(map(slice, edges, edges[1:]))


def means(values: NDArray[np.generic], groups: Ints, count: int) -> Figures:
    """The mean of each group's values, leaving out NaN."""
    numbers = values.astype(np.float64)
    known = ~np.isnan(numbers)
    sizes = np.bincount(groups[known], minlength=count)
    return np.bincount(groups[known], numbers[known], count) / np.where(sizes, sizes, np.nan)


def first_uses(groups: Ints, terms: Ints) -> tuple[Ints, Ints]:
    """Where each term first occurs in each group, by group and term, and how often it does."""
    keys = groups * (terms.max(initial=0) + 1) + terms
    _, first, uses = np.unique(keys, return_index=True, return_counts=True)
    return first, uses
