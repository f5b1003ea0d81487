"""Temporal ordering: whether a story's events come in the order that is usual in a corpus.

An event is a sentence's keywords, with verbs marked: "to open", "door". Many stories come as a
Series with a list of events for each.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modeling.interest.prose.groups import Figures, nested, runs
from modeling.interest.prose.stories import Stories
from modeling.interest.prose.tagger import Tag
from modeling.vectors.table import Ints
from warehouse.text.tokens import integers, spread, starts_of

Counts = NDArray[np.int32]

EVENTS = pl.List(pl.List(pl.String))
VERB = "to "
TERMS = 2000  # only so many of the commonest are compared
LONGEST_EVENT = 20  # keywords
PRIOR = 10  # sightings of each order that every pair starts with
# The weights of the three kinds of evidence, set so that ordinary prose comes near 0.5.
DIRECTION, ASSOCIATION, WITHIN_SENTENCE = 100, 10, 10
FEW_PAIRS, FEW_VERB_PAIRS = 200, 20  # evidence from so few counts half
PAIRS_FILE = "event_order.parquet"
TERMS_FILE = "event_terms.parquet"
LEARNED_FILE = "event_stories.parquet"
ORDER_FILES = (PAIRS_FILE, TERMS_FILE, LEARNED_FILE)


def events(stories: Stories, group: Ints, count: int) -> pl.Series:
    """The events of each group of sentences, such as a story or a post."""
    keywords, terms = stories.keywords, pl.Series(stories.terms.text, dtype=pl.String)
    names = pl.concat([terms, VERB + terms])
    words = names[keywords.term + len(terms) * (keywords.tag == Tag.VERB)]
    return nested(nested(words, keywords.sentence, stories.sentences), group, count)


@dataclass(frozen=True)
class _Telling:
    """One story's known keywords, and the event of each, counting only events that have some."""

    term: Ints
    event: Ints

    def opening(self, keywords: int) -> "_Telling":
        return _Telling(self.term[:keywords], self.event[:keywords])

    def fingerprints(self) -> NDArray[np.uint64]:
        """A hash of each of its openings: the first keyword, the first two, and so on."""
        mixed = ((self.event * TERMS + self.term + 1) << 24 | np.arange(len(self.term))).view("u8")
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # those of SplitMix64
            mixed = (mixed ^ mixed >> 29) * np.uint64(multiplier)
        return np.asarray(mixed.cumsum())


@dataclass(frozen=True, eq=False)
class EventOrder:
    """How often each term came before each other one, as flat [first, second] tables."""

    terms: pl.Series
    next_sentence: Counts
    next_verb: Counts  # in the same sentence
    learned: set[int] = field(default_factory=set)  # fingerprints of the texts that were counted

    @classmethod
    def blank(cls, terms: pl.Series) -> "EventOrder":
        across, within = np.zeros((2, len(terms) ** 2), np.int32)
        return cls(terms, across, within)

    @classmethod
    def learn(cls, stories: pl.Series) -> "EventOrder":
        """From stories, or their openings. Identical ones count once."""
        uses = stories.rename("term").explode().explode().drop_nulls().value_counts()
        order = cls.blank(uses.sort("count", "term", descending=[True, False])["term"][:TERMS])
        for story in order._tellings(stories):
            if len(story.term) and (identity := int(story.fingerprints()[-1])) not in order.learned:
                order.learned.add(identity)
                across, within = order._pairs(story)
                np.add.at(order.next_sentence, across, np.int32(1))
                np.add.at(order.next_verb, within, np.int32(1))
        return order

    def agreements(self, stories: pl.Series) -> Figures:
        """For each story, from -1 to 1, where 0 is no more usual than any other order.

        A story is judged without the counts that it gave itself.
        """
        own = np.zeros_like(self.next_sentence)
        return np.array([self._agreement(story, own) for story in self._tellings(stories)], float)

    def _agreement(self, story: _Telling, own: Counts) -> float:
        across, within = self._pairs(story)
        counted = np.flatnonzero([mark in self.learned for mark in story.fingerprints().tolist()])
        own_across, own_within = self._pairs(story.opening(counted.max(initial=-1) + 1))
        forward, backward = self._sightings(self.next_sentence, across, own_across, own)
        early, late = self._sightings(self.next_verb, within, own_within, own)
        if not (forward.any() or backward.any() or early.any() or late.any()):
            return np.nan
        firsts, seconds = self._margins
        expected = firsts[across // len(self.terms)] * seconds[across % len(self.terms)]
        evidence = (
            DIRECTION * _damped_mean(_lead(forward, backward), FEW_PAIRS)
            + ASSOCIATION * _damped_mean(np.log((forward + PRIOR) / (expected + PRIOR)), FEW_PAIRS)
            + WITHIN_SENTENCE * _damped_mean(_lead(early, late), FEW_VERB_PAIRS)
        )
        return float(np.tanh(evidence))

    def _tellings(self, stories: pl.Series) -> Iterator[_Telling]:
        sentences = stories.explode(empty_as_null=False)
        story = np.repeat(np.arange(len(stories)), integers(stories.list.len()))
        sentence = np.repeat(np.arange(len(sentences)), integers(sentences.list.len()))
        words = sentences.explode(empty_as_null=False).cast(pl.Enum(self.terms), strict=False)
        term = integers(words.to_physical().drop_nulls())
        sentence = sentence[words.is_not_null().to_numpy()]
        _, first, event = np.unique(sentence, return_index=True, return_inverse=True)
        kept = np.arange(len(term)) - first[event] < LONGEST_EVENT
        term, event = term[kept], event[kept]
        for run in runs(story[sentence[kept]], len(stories)):
            yield _Telling(term[run], event[run] - event[run][:1])

    def _pairs(self, story: _Telling) -> tuple[Ints, Ints]:
        """The story's cells of both tables."""
        term, event = story.term, story.event
        sizes = np.append(np.bincount(event), 0)
        following = sizes[event + 1]
        second = term[spread(starts_of(sizes)[event + 1], following)]
        verbs, place = term[self._is_verb[term]], event[self._is_verb[term]]
        together = place[1:] == place[:-1]
        across, within = (
            (one * len(self.terms) + other)[one != other]
            for one, other in (
                (np.repeat(term, following), second),
                (verbs[:-1][together], verbs[1:][together]),
            )
        )
        return across, within

    def _sightings(self, table: Counts, pairs: Ints, given: Ints, own: Counts) -> list[Counts]:
        """Of the pairs and their reverses, less those `given`. `own` is zeros, and stays so."""
        first, second = np.divmod(pairs, max(len(self.terms), 1))
        np.add.at(own, given, np.int32(1))
        found = [table[cells] - own[cells] for cells in (pairs, second * len(self.terms) + first)]
        own[given] = 0
        return found

    @cached_property
    def _is_verb(self) -> NDArray[np.bool_]:
        return self.terms.str.starts_with(VERB).to_numpy()

    @cached_property
    def _margins(self) -> tuple[Figures, Figures]:
        table = self.next_sentence.reshape(len(self.terms), -1)
        return table.sum(axis=1) / max(int(table.sum()), 1), table.sum(axis=0).astype(np.float64)

    def save(self, folder: Path) -> None:
        cells = np.flatnonzero(self.next_sentence | self.next_verb)
        first, second = np.divmod(cells, max(len(self.terms), 1))
        pairs = pl.DataFrame({"first": first, "second": second}).cast(pl.UInt16)
        pairs.with_columns(
            next_sentence=self.next_sentence[cells], next_verb=self.next_verb[cells]
        ).write_parquet(folder / PAIRS_FILE)
        self.terms.to_frame("term").write_parquet(folder / TERMS_FILE)
        digests = [f"{fingerprint:016x}" for fingerprint in sorted(self.learned)]
        pl.Series("digest", digests, pl.String).to_frame().write_parquet(folder / LEARNED_FILE)


def _lead(one: Counts, other: Counts) -> Figures:
    """From -1 to 1: how much more often the one order was seen than the other."""
    return np.asarray((one - other) / (one + other + 2 * PRIOR))


def _damped_mean(values: Figures, few: int) -> float:
    """Nearer 0 where there are few values."""
    return float(values.sum() / (len(values) + few))


def read_order(folder: Path) -> EventOrder:
    """The event order in the folder of an interest_scores artifact."""
    pairs, terms, learned = (pl.read_parquet(folder / name, glob=False) for name in ORDER_FILES)
    order = EventOrder.blank(terms["term"])
    cells = (pairs["first"].cast(pl.Int64) * len(order.terms) + pairs["second"]).to_numpy()
    order.next_sentence[cells] = pairs["next_sentence"].to_numpy()
    order.next_verb[cells] = pairs["next_verb"].to_numpy()
    order.learned.update(int(digest, 16) for digest in learned["digest"])
    return order


published_order = cache(read_order)  # a published folder never changes
