"""Run the first two stages over every part of the corpus."""

from collections import Counter
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from pipeline.corpus.settings import CorpusSettings
from pipeline.corpus.stages import partitions
from pipeline.corpus.stages.filtered_sentences import filter_part
from pipeline.corpus.stages.normalized_tokens import normalize_part
from pipeline.corpus.stages.splits import STORIES_FILE
from warehouse.files import write_json


def filter_sentences(
    stories: pl.LazyFrame,
    posts: pl.LazyFrame,
    plan: pl.DataFrame,
    folder: Path,
    *,
    key: bytes,
    settings: CorpusSettings,
    pool: Executor,
) -> Counter[str]:
    """Write one folder for each part of `plan`, and return the summed counts."""
    with TemporaryDirectory(dir=folder) as scratch:
        spilled = partitions.spill(stories, posts, plan, Path(scratch))
        task = partial(filter_part, folder=folder, key=key, settings=settings)
        return partitions.total(partitions.run_parts(pool, task, spilled, "Filtering"))


def normalize_tokens(
    filtered: Path, folder: Path, *, min_tokens: int, pool: Executor
) -> Counter[str]:
    task = partial(normalize_part, folder=folder, min_tokens=min_tokens)
    results = partitions.run_parts(pool, task, partitions.parts_in(filtered), "Normalising")
    write_json(
        folder / STORIES_FILE,
        {story: acts for _, stories in results for story, acts in stories.items()},
    )
    return partitions.total(counts for counts, _ in results)
