"""Where a story's characters are named."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.corpus.person import written_forms
from pipeline.corpus.reading.keys import MIX, Keys, among
from pipeline.corpus.reading.names import (
    MAX_TITLES,
    after_abbreviation,
    forced_capital,
    is_date,
    reads_as_subject,
    story_keys,
)
from pipeline.corpus.reading.spans import Spans
from warehouse.text import verbs
from warehouse.text.sentences import Sentences
from warehouse.text.tokens import Index, Mask, Tokens, integers, outermost, tokenize
from warehouse.text.vocabulary import Kind

MAX_FORM_TOKENS = 10


@dataclass(frozen=True)
class Mentions:
    """Spans with their titles. A mention means every character that has its key in `meanings`."""

    spans: Spans
    key: Keys
    meanings: pl.DataFrame  # key, character

    def mean(self, character: Index) -> Mask:
        """Whether each mention can mean the character given for it."""
        key, meant = self.meanings["key"].to_numpy(), self.meanings["character"].to_numpy()
        known = key * MIX + meant.astype(np.uint64)
        return among(self.key * MIX + character.astype(np.uint64), known)


def _forms(cast: pl.DataFrame) -> tuple[pl.DataFrame, list[Keys], Keys]:
    """The written forms with their keys, their beginnings by length, and their first words."""
    rows = [
        (character, story, form, weak, " " not in name)
        for character, (story, name, aliases) in enumerate(
            cast.select("story", "name", "aliases").iter_rows()
        )
        for form, weak in written_forms(name, aliases).items()
    ]
    schema = pl.Schema(
        {
            "character": pl.Int64,
            "story": pl.Int64,
            "form": pl.String,
            "weak": pl.Boolean,
            "single": pl.Boolean,
        }
    )
    forms = pl.DataFrame(rows, schema, orient="row")
    tokens = tokenize(forms["form"])
    first = tokens.first_of_text[:-1]
    size = np.diff(tokens.first_of_text) - 1
    key = tokens.key(first) + integers(forms["story"]).astype(np.uint64)
    beginnings = [key.copy()]
    for step in range(1, MAX_FORM_TOKENS):
        longer = np.flatnonzero(size > step)
        key[longer] = key[longer] * MIX + tokens.key(first[longer] + step)
        beginnings.append(key[longer])
    forms = forms.with_columns(key=key).filter((size > 0) & (size <= MAX_FORM_TOKENS))
    # One character's surname yields to another's first name.
    forms = forms.filter(pl.col("weak") == pl.col("weak").min().over("key"))
    return forms.unique(["key", "character"], maintain_order=True), beginnings, tokens.key(first)


def _longest_matches(
    tokens: Tokens, story_of_text: Index, complete: Keys, beginnings: list[Keys], first_words: Keys
) -> tuple[Spans, Keys]:
    at = np.flatnonzero(among(tokens.vocabulary.key, first_words).take(tokens.spelling))
    at = at[~tokens.has(Kind.DETERMINER, at) | tokens.has(Kind.CAPITAL, at + 1)]
    key = story_keys(tokens, story_of_text, at)
    last, found = np.full(len(at), -1), np.zeros_like(key)
    alive = np.arange(len(at))
    for step, known in enumerate(beginnings):
        fits = among(key, known)
        alive, key = alive[fits], key[fits]
        done = among(key, complete)
        last[alive[done]], found[alive[done]] = at[alive[done]] + step, key[done]
        key = key * MIX + tokens.key(at[alive] + step + 1)
    matched = last >= 0
    at, last, found = at[matched], last[matched], found[matched]
    free = outermost(at, last)
    return Spans(at[free], last[free]), found[free]


def _used_as_names(tokens: Tokens, sentences: Sentences, spans: Spans) -> Mask:
    """Tell Hope from hope, and Will from the will of "Will you come?"."""
    first, last = spans.first, spans.last
    ordinary = tokens.has(Kind.ORDINARY, first) & tokens.has(Kind.ORDINARY, last)
    forced = forced_capital(tokens, sentences, first)
    capital = tokens.has(Kind.CAPITAL, last)
    subject = reads_as_subject(tokens, last)
    opens = sentences.first_word[sentences.of(first)] == first
    ordinary |= (first == last) & tokens.has(Kind.SELDOM_A_WORD, last) & ~capital & ~opens
    lower_case_player = (
        opens & ~tokens.has(Kind.CAPITAL, first) & tokens.has(Kind.PERSON_VERB, last + 1)
    )
    one_word = np.where(forced, capital & subject, capital) | lower_case_player
    named = np.where(first == last, one_word, capital | lower_case_player)
    return np.asarray((named | ~ordinary) & ~((first == last) & is_date(tokens, first)))


def _continues_name(tokens: Tokens, at: Index) -> Mask:
    return tokens.has(Kind.CAPITAL, at) & ~tokens.has(Kind.FUNCTION | Kind.CALENDAR, at)


def find_mentions(
    tokens: Tokens, sentences: Sentences, story_of_text: Index, cast: pl.DataFrame
) -> Mentions:
    """`cast` has a row for each character: `story` (an index), `name` and `aliases`."""
    forms, beginnings, first_words = _forms(cast)
    spans, key = _longest_matches(
        tokens, story_of_text, forms["key"].to_numpy(), beginnings, first_words
    )
    worded = tokens.has(Kind.WORD, spans.first)
    spans, key = spans.take(worded), key[worded]
    keep = _used_as_names(tokens, sentences, spans)
    first, last = spans.first, spans.last

    titled = np.zeros(len(first), dtype=bool)
    for _ in range(MAX_TITLES):
        before = first - 1 - after_abbreviation(tokens, first)
        title = tokens.has(Kind.TITLE, before) & tokens.has(Kind.CAPITAL, before)
        first, titled = np.where(title, before, first), titled | title
    # "Ben Roe" and "Roe Industries" are not Ana Roe.
    opener = forced_capital(tokens, sentences, first - 1) & tokens.has(Kind.ORDINARY, first - 1)
    described = tokens.has(Kind.NOT_NAME | Kind.ORDINARY, first - 1) & (spans.last > spans.first)
    keep &= titled | opener | described | ~_continues_name(tokens, first - 1)
    # A sheet that gives one name leaves the surname open.
    single = among(key, forms.filter("single")["key"].to_numpy()) & ~tokens.has(Kind.ORDINARY, last)
    last = last + (
        single & _continues_name(tokens, last + 1) & ~tokens.has(Kind.ORDINARY, last + 1)
    )
    # The capital may be a slip or a shout: "Ana Smiles at him", "Ana RAN".
    slip = tokens.spelled(verbs.FINITE, last + 1) & ~tokens.has(Kind.ALSO_NAME, last + 1)
    slip |= tokens.has(Kind.SHOUTED, last + 1) & tokens.has(Kind.ORDINARY, last + 1)
    followed = _continues_name(tokens, last + 1) & ~slip
    # In "Name: Ana Roe Age: 17", the next word is a label.
    keep &= ~followed | (tokens.has(Kind.ORDINARY, last + 1) & tokens.has(Kind.COLON, last + 2))
    first, last, key = first[keep], last[keep], key[keep]
    free = outermost(first, last)
    return Mentions(Spans(first[free], last[free]), key[free], forms.select("key", "character"))
