"""Read a batch of stories into flat arrays, so that a measure takes all its stories at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from modeling.interest.prose.asides import find_asides, listed_asides
from modeling.interest.prose.groups import Flags, runs
from modeling.interest.prose.spellings import look_up, plain_spellings
from modeling.interest.prose.tagger import Tag, tag
from modeling.interest.prose.terms import Terms
from modeling.vectors.table import Floats, Ints
from warehouse.text.lines import Lines, count_within
from warehouse.text.sentences import Sentences, find_sentences, offsets
from warehouse.text.tokens import Tokens, integers, spread, tokenize
from warehouse.text.vocabulary import Kind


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
    """A batch of stories. The fields from `story` to `end` have one entry a sentence."""

    count: int
    posts: list[str]
    first_post: Ints  # of each story, and then the number of posts
    story: Ints
    post: Ints
    line: Ints
    start: Ints  # in its post, in code points
    end: Ints
    words: Words
    terms: Terms

    @property
    def sentences(self) -> int:
        return len(self.story)

    def spelled(self, terms: Sequence[str]) -> Flags:
        """Whether each word is one of these."""
        return np.asarray(self.terms.among(terms)[self.words.term])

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
    def number(self) -> Ints:
        """Of each sentence in its story, from 1."""
        return np.arange(self.sentences) - np.searchsorted(self.story, self.story) + 1

    @cached_property
    def sentence_counts(self) -> Ints:
        return np.bincount(self.story, minlength=self.count)

    @cached_property
    def lengths(self) -> Ints:
        """Words in each story."""
        return np.bincount(self.words.story, minlength=self.count)


def read(stories: Sequence[Sequence[str]], asides: pl.DataFrame | None = None) -> Stories:
    """Read the in-story text of stories, each given as its posts.

    `asides` lists what else they hold, as `listed_asides` takes it. Without it, rules find that.
    """
    posts = [post for story in stories for post in story]
    story_of_post = np.repeat(np.arange(len(stories)), [len(story) for story in stories])
    texts = pl.Series(posts, dtype=pl.String)
    tokens = tokenize(texts)
    lines = Lines.of(tokens, find_sentences(tokens))
    if asides is None:
        is_aside = find_asides(lines, texts, story_of_post)
    else:
        is_aside = listed_asides(tokens, asides)

    at, sentence = _told_tokens(tokens, lines.sentences, is_aside)
    first = at[np.flatnonzero(np.diff(sentence, prepend=-1))]
    last = at[np.flatnonzero(np.diff(sentence, append=-1))]
    post, start, end = map(integers, offsets(tokens, first, last))
    story = story_of_post[post]

    plain = plain_spellings(tokens)
    entries = look_up(plain.fill_null(""))
    entry = tokens.spelling[at].astype(np.int64)
    is_prose = plain.is_not_null().to_numpy()[entry]
    entry, sentence = entry[is_prose], sentence[is_prose]
    tags, errors = tag(entries, entry, sentence)

    forms = pl.concat([entries["word"], entries["verb"].fill_null(entries["word"])])
    terms = forms.unique().sort()
    term = integers(terms.search_sorted(forms))[entry + len(entries) * (tags == Tag.VERB)]
    is_word = entries["word"].str.contains(r"^\p{L}").to_numpy()[entry]
    words = Words(story[sentence], sentence, term, tags, errors)[is_word]
    first_post = np.searchsorted(story_of_post, np.arange(len(stories) + 1))
    return Stories(
        len(stories),
        posts,
        first_post,
        story,
        post,
        lines.at(first),
        start,
        end,
        words,
        Terms(terms),
    )


def _told_tokens(tokens: Tokens, sentences: Sentences, is_aside: Flags) -> tuple[Ints, Ints]:
    """The tokens of the sentences that have an in-story word, less asides; and their sentences."""
    told = np.flatnonzero(tokens.mask(Kind.WORD) & ~is_aside)
    kept = count_within(told, sentences.first, sentences.last) > 0
    lengths = (sentences.last - sentences.first + 1)[kept]
    at, sentence = spread(sentences.first[kept], lengths), np.repeat(np.arange(kept.sum()), lengths)
    return at[~is_aside[at]], sentence[~is_aside[at]]
