"""Read a batch of stories into flat arrays, so that a measure takes all its stories at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from modeling.interest.prose.groups import Flags, runs
from modeling.interest.prose.spellings import look_up, plain_spellings
from modeling.interest.prose.tagger import Tag, tag
from modeling.interest.prose.terms import Terms
from modeling.vectors.table import Floats, Ints
from warehouse.text.sentences import find_sentences, offsets
from warehouse.text.tokens import integers, spread, tokenize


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
    """A batch of stories. `story`, `post`, `start` and `end` have one entry a sentence."""

    count: int
    posts: list[str]
    story: Ints
    post: Ints
    start: Ints  # in its post, in code points
    end: Ints
    words: Words
    terms: Terms

    @property
    def sentences(self) -> int:
        return len(self.story)

    def text(self, sentence: int) -> str:
        return self.posts[int(self.post[sentence])][self.start[sentence] : self.end[sentence]]

    @cached_property
    def keywords(self) -> Words:
        """Verb roots, nouns that are not names, and adjectives."""
        tags, stop = self.words.tag, self.terms.stop[self.words.term]
        return self.words[(tags != Tag.OTHER) & (tags != Tag.PROPN) & ~stop]

    @cached_property
    def sentences_of(self) -> list[slice]:
        return runs(self.story, self.count)

    @cached_property
    def lengths(self) -> Ints:
        """Words in each story."""
        return np.bincount(self.words.story, minlength=self.count)


def read(stories: Sequence[Sequence[str]]) -> Stories:
    """Read stories, each given as its posts."""
    posts = [post for story in stories for post in story]
    tokens = tokenize(pl.Series(posts, dtype=pl.String))
    sentences = find_sentences(tokens)
    post, start, end = map(integers, offsets(tokens, sentences.first, sentences.last))
    story = np.repeat(np.arange(len(stories)), [len(story) for story in stories])[post]

    plain = plain_spellings(tokens)
    entries = look_up(plain.fill_null(""))
    lengths = sentences.last - sentences.first + 1
    entry = tokens.spelling[spread(sentences.first, lengths)].astype(np.int64)
    is_prose = plain.is_not_null().to_numpy()[entry]
    entry, sentence = entry[is_prose], np.repeat(np.arange(len(post)), lengths)[is_prose]
    tags, errors = tag(entries, entry, sentence)

    forms = pl.concat([entries["word"], entries["verb"].fill_null(entries["word"])])
    terms = forms.unique().sort()
    term = integers(terms.search_sorted(forms))[entry + len(entries) * (tags == Tag.VERB)]
    is_word = entries["word"].str.contains(r"^\p{L}").to_numpy()[entry]
    words = Words(story[sentence], sentence, term, tags, errors)[is_word]
    return Stories(len(stories), posts, story, post, start, end, words, Terms(terms))
