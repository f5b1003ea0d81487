"""Score stories. The command, the asset and Python callers all come through here."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from modeling.interest.assessment import Assessment
from modeling.interest.measures.temporal_ordering import events, published_order
from modeling.interest.overall.formula import Weights, read_weights
from modeling.interest.prose.stories import read
from modeling.interest.records import Record, orderings, records
from modeling.interest.settings import InterestSettings
from modeling.vectors.sources import Source

BATCH_CHARACTERS = 1_000_000
MAX_CHARACTERS = 20_000_000  # six times War and Peace


@dataclass(frozen=True)
class Scorer:
    """Everything that decides a story's figures. It is small, so it can be sent to workers."""

    settings: InterestSettings = field(default_factory=InterestSettings)
    vectors: Source = field(default_factory=Source)
    event_order: Path | None = None  # the folder of an interest_scores artifact
    weights: Weights = field(default_factory=read_weights)

    def prepare(self) -> "Scorer":
        """Fetch and convert the vectors now, rather than in each worker."""
        Source().load()
        self.vectors.load()
        return self

    def score(
        self,
        texts: Iterable[str | Sequence[str] | None],
        pool: Callable[[], AbstractContextManager[Executor]] | None = None,
    ) -> list[Record]:
        """One record a story, in order. A story is a text, or the list of its posts.

        With `pool`, a job of several batches is spread over that executor.
        """
        if isinstance(texts, str):
            raise TypeError("score takes a list of texts; for one text, use score_story")
        stories = [[t or ""] if isinstance(t, str | None) else list(t) for t in texts]
        tasks = [stories[batch] for batch in batches([sum(map(len, s)) for s in stories])]
        if pool is None or len(tasks) < 2:
            return [record for task in tasks for record in self._score_batch(task)]
        self.prepare()
        with pool() as executor:
            done = executor.map(self._score_batch, tasks)
            return list(chain(*tqdm(done, "Scoring", len(tasks), disable=None, delay=2)))

    def _score_batch(self, stories: list[list[str]]) -> list[Record]:
        order = published_order(Path(self.event_order).resolve()) if self.event_order else None
        found, assessment = self.measure([[_tidied(post) for post in posts] for posts in stories])
        told = events(assessment.stories, assessment.stories.story, len(stories))
        for record, figure, why in zip(found, *orderings(told, order), strict=True):
            record["temporal_ordering"] = figure
            record["reasons"] += why
        return found

    def measure(
        self, stories: Sequence[Sequence[str]], asides: pl.DataFrame | None = None
    ) -> tuple[list[Record], Assessment]:
        """One batch of stories, as `read` takes them."""
        vectors = None if self.vectors == Source() else self.vectors.load()
        too_long = {n for n, posts in enumerate(stories) if sum(map(len, posts)) > MAX_CHARACTERS}
        kept = [[""] * len(posts) if n in too_long else posts for n, posts in enumerate(stories)]
        # The matrices are small: a second thread costs more than it gives.
        with threadpool_limits(1, "blas"):
            assessment = Assessment(read(kept, asides), vectors, self.weights)
            found = records(assessment, self.settings)
        for n in too_long:
            found[n]["reason"] = f"the text has more than {MAX_CHARACTERS:,} characters"
        return found, assessment


def _tidied(text: str) -> str:
    """Without the invisible marks that word processors and web pages leave inside words."""
    return text.replace("\u00ad", "").replace("\u200b", "")


def score_story(text: str) -> Record:
    """The figures of one story, with the default vectors and settings."""
    return Scorer().score([text])[0]


def batches(sizes: Sequence[int]) -> list[slice]:
    """Consecutive runs of stories, each of about BATCH_CHARACTERS."""
    found, start, total = [], 0, 0
    for end, size in enumerate(sizes, 1):
        total += size + 200  # even an empty story takes some time
        if total >= BATCH_CHARACTERS or end == len(sizes):
            found.append(slice(start, end))
            start, total = end, 0
    return found
