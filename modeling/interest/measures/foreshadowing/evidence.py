"""Weigh the signs that a pair of sentences is a set-up and its pay-off."""

import numpy as np
import polars as pl

from modeling.interest.measures.foreshadowing.mentions import WordMentions
from modeling.interest.prose.groups import Figures, Flags, nested
from modeling.interest.prose.meaning import Meaning
from modeling.interest.prose.stories import Stories
from modeling.interest.prose.tagger import Tag
from modeling.vectors.table import Floats, Ints, dots
from warehouse.text.tokens import spread, starts_of

# In units of likeness. Round numbers, chosen on planted motifs and by reading the best pairs.
WEIGHTS = {
    "likeness": 1.0,
    "setup_rival": -0.7,
    "payoff_rival": -0.5,
    "focus": 0.6,  # how much of both sentences is about the link
    "habit": -0.14,  # how often the linking words come up elsewhere
    "stock": -0.14,  # how often any of the sentences' words do
    "same_words": -0.45,
    "same_phrases": -0.45,
    "thing": 0.3,
    "looks": -0.4,
    "known": 0.08,  # the pay-off says "the key"
    "prop": 0.3,  # "a music box" enters, and is named just once more
    "unknown": -0.06,  # the pay-off says "a key", as if it were new
    "described": -0.06,  # either tells what somebody wears or what a place is like
    "promised": 0.03,
    "recalled": 0.05,
}
LINKED = 0.4  # the cosine from which two words are a link, if any are as near
LONGEST = 30  # keywords of a sentence that are compared
_INDEFINITE = ("a", "an", "some")
_DEFINITE = ("the", "that", "those", "this", "his", "her", "my", "your", "our", "their")
_PROMISES = ("promise", "swear", "vow", "owe", "warn", "someday", "later", "case")
_RECALLS = ("remember", "recall", "remind", "earlier", "ago", "promise", "mention", "forget")
_DESCRIBING = ("wear", "sport", "clad", "dress", "attire", "clothing", "outfit", "atmosphere")
_NOUN_PHRASE = 3  # words from an article to its noun, at most
_AT_ONCE = 8192  # pairs of words


def weigh(meaning: Meaning, mentions: WordMentions, pairs: pl.DataFrame) -> pl.DataFrame:
    """Add a column for each sign, and the linking words as `setup_words` and `payoff_words`."""
    stories, keywords, count = meaning.stories, meaning.keywords, pairs.height
    setup, payoff = pairs["setup"].to_numpy(), pairs["payoff"].to_numpy()
    pair, is_payoff, at, match = _matches(meaning, setup, payoff)
    term, is_noun, is_same = keywords.term[at], keywords.tag[at] == Tag.NOUN, match > 0.99

    def mean(values: Figures | Floats | Flags, weights: Figures | None = None) -> Figures:
        weights = np.ones(len(pair)) if weights is None else weights
        return np.bincount(pair, values * weights, count) / np.bincount(pair, weights, count)

    def any_of(chosen: Flags) -> Flags:
        return np.bincount(pair[chosen], minlength=count) > 0

    closest = np.zeros(count, np.float32)
    np.maximum.at(closest, pair, match)
    is_link = match >= np.minimum(LINKED, closest[pair] - 1e-5)
    # Rare nouns with a close match are what the pair is about.
    rank = np.where(stories.terms.rank[term] < 0, 30_000, stories.terms.rank[term] + 1)
    salience = np.maximum(match - 0.15, 1e-6) * np.clip(np.log(rank) - 5, 0.2, 5) * (1 + is_noun)
    elsewhere = np.maximum(mentions.passages[at] / (1 + is_same), 1)
    key = keywords.sentence[at] * len(stories.terms.text) + term
    shared = mean(is_same)
    thing, word = (
        mean(mentions.thing[at], salience),
        pl.Series(stories.terms.text[term], dtype=pl.String),
    )
    in_setup, in_payoff = is_link & ~is_payoff, is_link & is_payoff
    indefinite = _nouns_after(stories, _INDEFINITE)
    introduced = any_of(in_setup & np.isin(key, indefinite))
    known = any_of(in_payoff & np.isin(key, _nouns_after(stories, _DEFINITE)))
    describing = stories.words.sentence[stories.spelled(_DESCRIBING)]
    return pairs.with_columns(
        setup_words=nested(word.filter(in_setup), pair[in_setup], count),
        payoff_words=nested(word.filter(in_payoff), pair[in_payoff], count),
        focus=mean(np.minimum(match, 0.5)),
        habit=mean(np.log(elsewhere), salience),
        stock=mean(np.log(mentions.passages[at])),
        same_words=shared / (2 - shared),
        same_phrases=_same_phrases(stories, setup, payoff),
        thing=thing,
        looks=mean(mentions.looks[at], salience),
        prop=(pairs["named"].to_numpy() & introduced) * np.clip(0.3 + 5 * thing, 0, 1),
        known=known,
        unknown=any_of(in_payoff & np.isin(key, indefinite)) & ~known,
        described=np.isin(setup, describing) | np.isin(payoff, describing),
        promised=np.isin(setup, stories.words.sentence[stories.spelled(_PROMISES)]),
        recalled=np.isin(payoff, stories.words.sentence[stories.spelled(_RECALLS)]),
    )


def _matches(meaning: Meaning, setup: Ints, payoff: Ints) -> tuple[Ints, Flags, Ints, Floats]:
    """For each keyword of each pair: the pair, whether it is in the pay-off, its place among the
    keywords, and its cosine to the nearest keyword of the other sentence."""
    keywords, ends = meaning.keywords, np.concatenate([setup, payoff])
    first = keywords.sentence.searchsorted(ends)
    sizes = np.minimum(keywords.sentence.searchsorted(ends + 1) - first, LONGEST)
    at, pair = spread(first, sizes), np.repeat(np.tile(np.arange(len(setup)), 2), sizes)
    in_setups = int(sizes[: len(setup)].sum())
    facing = len(setup) + pair[:in_setups]
    one = np.repeat(np.arange(in_setups), sizes[facing])
    other = spread(starts_of(sizes)[facing], sizes[facing])
    term, match = keywords.term[at], np.zeros(len(at), np.float32)
    for start in range(0, len(one), _AT_ONCE):
        sides = one[start : start + _AT_ONCE], other[start : start + _AT_ONCE]
        cosines = dots(*(meaning.sharp[term[side]] for side in sides))
        for side in sides:
            np.maximum.at(match, side, cosines)
    return pair, np.arange(len(at)) >= in_setups, at, match


def _nouns_after(stories: Stories, articles: tuple[str, ...]) -> Ints:
    """A key of sentence and term for each noun that closely follows one of these words."""
    words, article = stories.words, np.flatnonzero(stories.spelled(articles))
    at = np.minimum(article[:, None] + np.arange(1, _NOUN_PHRASE + 1), len(words) - 1)
    at = at[(words.sentence[at] == words.sentence[article, None]) & (words.tag[at] == Tag.NOUN)]
    return np.asarray(words.sentence[at] * len(stories.terms.text) + words.term[at])


def _same_phrases(stories: Stories, setup: Ints, payoff: Ints) -> Figures:
    """The share of the shorter sentence that lies in runs of three words found in both."""
    words, shares = stories.words, []
    ends = np.column_stack([setup, setup + 1, payoff, payoff + 1])
    for a, b, c, d in words.sentence.searchsorted(ends).tolist():
        one, other = words.term[a:b].tolist(), words.term[c:d].tolist()
        triples = (set(zip(t, t[1:], t[2:], strict=False)) for t in (one, other))
        shares.append(len(set.intersection(*triples)) / min(len(one), len(other)))
    return np.array(shares, np.float64)
