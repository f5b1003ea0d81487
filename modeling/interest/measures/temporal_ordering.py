"""Temporal ordering: whether a story's events come in the order that is usual in a corpus.

An event is a sentence's keywords, as `records.events` writes them: "to open", "door".
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modeling.vectors.table import Ints

Counts = NDArray[np.int32]
Events = Sequence[Sequence[str]]

VERB = "to "
TERMS = 2000  # only so many of the commonest are compared
LONGEST_EVENT = 20  # keywords
PRIOR = 10  # sightings of each order that every pair starts with
# The weights of the three kinds of evidence, set so that ordinary prose comes near 0.5.
DIRECTION, ASSOCIATION, WITHIN_SENTENCE = 100, 10, 10
PAIRS_FILE = "event_order.parquet"
TERMS_FILE = "event_terms.parquet"
LEARNED_FILE = "event_stories.parquet"


@dataclass(frozen=True, eq=False)
class EventOrder:
    """How often each term came before each other one, as flat [first, second] tables."""

    terms: dict[str, int]
    next_sentence: Counts
    next_verb: Counts  # in the same sentence
    learned: set[str] = field(default_factory=set)  # digests of the stories that were counted

    @classmethod
    def blank(cls, terms: pl.Series) -> "EventOrder":
        across, within = np.zeros((2, len(terms) ** 2), np.int32)
        return cls({term: n for n, term in enumerate(terms)}, across, within)

    @classmethod
    def learn(cls, batches: Callable[[], Iterable[pl.Series]]) -> "EventOrder":
        """From the events of each story, read twice in batches. Identical stories count once."""
        uses: Counter[str] = Counter()
        for batch in batches():
            uses.update(dict(batch.explode().explode().drop_nulls().value_counts().iter_rows()))
        commonest = sorted(uses, key=lambda term: (-uses[term], term))[:TERMS]
        order = cls.blank(pl.Series(commonest, dtype=pl.String))
        for story in chain.from_iterable(batches()):
            pairs, identity = order._pairs(story.to_list())
            if identity not in order.learned:
                order.learned.add(identity)
                for table, seen in zip((order.next_sentence, order.next_verb), pairs, strict=True):
                    np.add.at(table, seen, np.int32(1))
        return order

    def agreement(self, events: Events) -> float | None:
        """From -1 to 1, where 0 is no more usual than any other order.

        A story that was counted is judged without its own counts.
        """
        (across, within), identity = self._pairs(events)
        counted = identity in self.learned
        forward, backward = self._sightings(self.next_sentence, across, counted)
        early, late = self._sightings(self.next_verb, within, counted)
        if not (forward.any() or backward.any() or early.any() or late.any()):
            return None
        firsts, seconds = self._margins
        expected = firsts[across // len(self.terms)] * seconds[across % len(self.terms)]
        evidence = (
            DIRECTION * _damped_mean((forward - backward) / (forward + backward + 2 * PRIOR), 200)
            + ASSOCIATION * _damped_mean(np.log((forward + PRIOR) / (expected + PRIOR)), 200)
            + WITHIN_SENTENCE * _damped_mean((early - late) / (early + late + 2 * PRIOR), 20)
        )
        return float(np.tanh(evidence))

    def _pairs(self, events: Events) -> tuple[tuple[Ints, Ints], str]:
        """The story's cells of both tables, and a digest of them."""
        known = [[self.terms[t] for t in e if t in self.terms][:LONGEST_EVENT] for e in events]
        ids = np.array([term for event in known for term in event], np.int64)
        sizes = np.array([len(event) for event in known if event] + [0])
        sentence = np.repeat(np.arange(len(sizes)), sizes)
        following = sizes[sentence + 1]
        to_next = np.cumsum(sizes)[sentence] - (np.cumsum(following) - following)
        second = ids[np.repeat(to_next, following) + np.arange(following.sum())]
        verbs, place = ids[self._is_verb[ids]], sentence[self._is_verb[ids]]
        together = place[1:] == place[:-1]
        across, within = (
            (one * len(self.terms) + other)[one != other]
            for one, other in (
                (np.repeat(ids, following), second),
                (verbs[:-1][together], verbs[1:][together]),
            )
        )
        return (across, within), hashlib.sha256(ids.tobytes() + sizes.tobytes()).hexdigest()[:16]

    def _sightings(self, table: Counts, pairs: Ints, counted: bool) -> tuple[Counts, Counts]:
        first, second = np.divmod(pairs, max(len(self.terms), 1))
        reverse = second * len(self.terms) + first
        if not counted:
            return table[pairs], table[reverse]
        own = np.zeros(len(table), np.int32)
        np.add.at(own, pairs, np.int32(1))
        return table[pairs] - own[pairs], table[reverse] - own[reverse]

    @cached_property
    def _is_verb(self) -> NDArray[np.bool_]:
        return np.array([term.startswith(VERB) for term in self.terms], bool)

    @cached_property
    def _margins(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        table = self.next_sentence.reshape(len(self.terms), -1)
        return table.sum(axis=1) / max(int(table.sum()), 1), table.sum(axis=0).astype(np.float64)

    def save(self, folder: Path) -> None:
        cells = np.flatnonzero(self.next_sentence | self.next_verb)
        first, second = np.divmod(cells, max(len(self.terms), 1))
        pairs = pl.DataFrame({"first": first, "second": second}).cast(pl.UInt16)
        pairs.with_columns(
            next_sentence=self.next_sentence[cells], next_verb=self.next_verb[cells]
        ).write_parquet(folder / PAIRS_FILE)
        for name, column, values in (
            (TERMS_FILE, "term", list(self.terms)),
            (LEARNED_FILE, "digest", sorted(self.learned)),
        ):
            pl.DataFrame({column: values}, {column: pl.String}).write_parquet(folder / name)


def _damped_mean(values: NDArray[np.float64], few: int) -> float:
    """Nearer 0 where there are few values."""
    return float(values.sum() / (len(values) + few))


@cache
def load_order(folder: Path) -> EventOrder:
    """The event order in the folder of an interest_scores artifact."""
    pairs, terms, learned = (
        pl.read_parquet(folder / name, glob=False)
        for name in (PAIRS_FILE, TERMS_FILE, LEARNED_FILE)
    )
    order = EventOrder.blank(terms["term"])
    cells = (pairs["first"].cast(pl.Int64) * len(order.terms) + pairs["second"]).to_numpy()
    order.next_sentence[cells] = pairs["next_sentence"].to_numpy()
    order.next_verb[cells] = pairs["next_verb"].to_numpy()
    order.learned.update(learned["digest"])
    return order
