"""Temporal ordering: whether a story's events come in the order that is usual in a corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from modeling.vectors.table import Ints
from warehouse.artifacts import digest

VERBS = 1500  # only so many of the commonest are compared
REACH = 4  # an event is compared with so many after it
PRIOR = 2  # sightings of each order that every pair starts with
PAIRS_FILE = "event_order.parquet"
LEARNED_FILE = "event_order_stories.parquet"


@dataclass(frozen=True, eq=False)
class EventOrder:
    """How often each verb came shortly before each other one."""

    verbs: dict[str, int]
    before: Ints  # [first, second]
    learned: frozenset[str]  # digests of the stories that were counted

    @classmethod
    def learn(cls, stories: pl.Series) -> "EventOrder":
        """From one list of verb roots a story. Identical lists count once."""
        stories = stories.unique(maintain_order=True)
        uses = stories.explode().drop_nulls().alias("verb").value_counts()
        common = uses.sort("count", "verb", descending=[True, False])["verb"].head(VERBS)
        size = len(common)
        order = cls(
            {verb: n for n, verb in enumerate(common)}, np.zeros((size, size), int), frozenset()
        )
        learned = set()
        for story in stories:
            events = story.to_list()
            np.add.at(order.before.reshape(-1), order._pairs(events), 1)
            learned.add(digest(events))
        return cls(order.verbs, order.before, frozenset(learned))

    def agreement(self, events: Sequence[str]) -> float | None:
        """The mean chance of each nearby pair's order; 0.5 is no better than the reverse.

        A story that was counted is judged without its own counts.
        """
        size = len(self.verbs)
        pairs, uses = np.unique(self._pairs(events), return_counts=True)
        if not len(pairs):
            return None
        first, second = np.divmod(pairs, size)
        forward, backward = self.before[first, second], self.before[second, first]
        if digest(list(events)) in self.learned:
            reverse = second * size + first
            at = np.minimum(np.searchsorted(pairs, reverse), len(pairs) - 1)
            forward, backward = forward - uses, backward - uses[at] * (pairs[at] == reverse)
        if not (forward + backward).any():
            return None
        return float(np.average((forward + PRIOR) / (forward + backward + 2 * PRIOR), weights=uses))

    def _pairs(self, events: Iterable[str]) -> Ints:
        ids = np.array([self.verbs[verb] for verb in events if verb in self.verbs], np.int64)
        first = np.concatenate([ids[:-gap] for gap in range(1, REACH + 1)])
        second = np.concatenate([ids[gap:] for gap in range(1, REACH + 1)])
        return np.asarray((first * len(self.verbs) + second)[first != second])

    def save(self, folder: Path) -> None:
        names = pl.Series(list(self.verbs), dtype=pl.Enum(list(self.verbs)))
        first, second = np.nonzero(self.before)
        pairs = {
            "first": names[first],
            "second": names[second],
            "count": self.before[first, second],
        }
        pl.DataFrame(pairs).write_parquet(folder / PAIRS_FILE)
        learned = pl.Series("digest", sorted(self.learned), pl.String)
        learned.to_frame().write_parquet(folder / LEARNED_FILE)


@cache
def load_order(folder: Path) -> EventOrder:
    """The event order in the folder of an interest_scores artifact."""
    pairs = pl.read_parquet(folder / PAIRS_FILE, glob=False)
    verbs = cast(pl.Enum, pairs["first"].dtype).categories
    before = np.zeros((len(verbs), len(verbs)), int)
    first, second = (pairs[side].to_physical().to_numpy() for side in ("first", "second"))
    before[first, second] = pairs["count"].to_numpy()
    learned = pl.read_parquet(folder / LEARNED_FILE, glob=False)["digest"]
    return EventOrder({verb: n for n, verb in enumerate(verbs)}, before, frozenset(learned))
