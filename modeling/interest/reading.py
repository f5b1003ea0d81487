"""Read stories into the arrays that every measure works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modeling.interest.tagger import Spellings, Tag, tag
from modeling.interest.tokens import Tokens, tokenise
from modeling.vectors import STOP_WORDS
from modeling.vectors.english import english
from modeling.vectors.table import Floats, Ints
from warehouse.text.sentences import split_sentences

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Words:
    """Words in the order of the story. Each field has one entry a word."""

    sentence: Ints  # from 0
    term: Ints  # the word in lower case, or a verb's root, as a place in `Story.terms`
    tag: Ints
    error: Floats  # the chance that the word is part of an error

    def __len__(self) -> int:
        return len(self.term)

    def __getitem__(self, chosen: Flags | slice) -> "Words":
        return Words(self.sentence[chosen], self.term[chosen], self.tag[chosen], self.error[chosen])


@dataclass(frozen=True, eq=False)
class Story:
    """A story's sentences and words. The fields after `terms` have one entry a term."""

    sentences: pl.Series
    post: Ints  # for each sentence, which of the story's posts it is in
    words: Words
    terms: NDArray[np.str_]  # distinct, in alphabetical order
    stop: Flags
    familiar: Flags  # a function word, or a word of the dictionary
    rank: Ints  # among English words, commonest first; -1 if it is not one
    vectors: Floats  # zeros for a term that has none

    @cached_property
    def keywords(self) -> Words:
        """Verb roots, nouns that are not names, and adjectives."""
        tags = self.words.tag
        return self.words[(tags != Tag.OTHER) & (tags != Tag.PROPN) & ~self.stop[self.words.term]]


def split(texts: pl.Series) -> pl.Series:
    """Each text as the list of its sentences."""
    return texts.to_frame("text").select(split_sentences(pl.col("text"))).to_series()


def read(stories: Sequence[Sequence[str]]) -> list[Story]:
    """Read stories, each given as its posts. Many at once is much faster than one by one."""
    posts = pl.Series([post for story in stories for post in story], dtype=pl.String)
    by_post = split(posts.str.normalize("NFC"))
    post = np.repeat(np.arange(len(posts)), by_post.list.len().to_numpy())
    sentences = by_post.filter(by_post.list.len() > 0).explode().drop_nulls()
    words, terms = _tag(Tokens.of(tokenise(sentences)))
    names = terms.to_numpy()
    stop = (terms.is_in(STOP_WORDS) | (terms.str.len_chars() < 2)).to_numpy()
    rank = english().vectors.rows(terms)
    vectors = english().vectors.at(rank)
    parts = english().lexicon.select("noun", "verb", "adj")[np.maximum(rank, 0)]
    listed = parts.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    # Very short entries are mostly abbreviations, which are common words in other languages.
    familiar = (terms.is_in(STOP_WORDS) | (listed & (terms.str.len_chars() > 2))).to_numpy()

    first_post = np.cumsum([0, *map(len, stories)])
    first_sentence = np.searchsorted(post, first_post)
    first_word = np.searchsorted(words.sentence, first_sentence)
    result = []
    for index in range(len(stories)):
        start, end = map(int, first_sentence[index : index + 2])
        own = words[first_word[index] : first_word[index + 1]]
        used, term = np.unique(own.term, return_inverse=True)
        result.append(
            Story(
                sentences=sentences[start:end],
                post=post[start:end] - first_post[index],
                words=Words(own.sentence - start, term, own.tag, own.error),
                terms=names[used],
                stop=stop[used],
                familiar=familiar[used],
                rank=rank[used],
                vectors=vectors[used],
            )
        )
    return result


def _tag(tokens: Tokens) -> tuple[Words, pl.Series]:
    spellings = Spellings.of(tokens.types)
    tags, errors = tag(tokens, spellings)
    plain = spellings.table["word"]
    forms = pl.concat([plain, spellings.table["verb"].fill_null(plain)])
    terms = forms.unique().sort()
    term_of = terms.search_sorted(forms).to_numpy().astype(np.int64)
    term = term_of[tokens.ids + len(plain) * (tags == Tag.VERB)]
    sentence = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)
    is_word = plain.str.contains(r"^\p{L}").to_numpy()[tokens.ids]
    return Words(sentence, term, tags, errors)[is_word], terms
