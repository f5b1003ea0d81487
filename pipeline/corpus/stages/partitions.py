"""Whole stories in parts of bounded size, so that memory does not grow with the corpus."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TypeVar

import polars as pl
from tqdm import tqdm

from warehouse.errors import InputError

PART_BYTES = 12_000_000
# A post costs time and memory even when it is empty.
POST_OVERHEAD_BYTES = 200
MAX_STORY_BYTES = 120_000_000
_BATCH_ROWS = 10_000

Result = TypeVar("Result")


def part_name(number: int) -> str:
    return f"part-{number:05}"


def parts_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*"))


def assign_parts(stories: pl.LazyFrame, posts: pl.LazyFrame, part_bytes: int) -> pl.DataFrame:
    """Each story's `part` and number of `posts`. It depends on the content alone."""
    weight = pl.col("text").str.len_bytes().fill_null(0).cast(pl.Int64) + POST_OVERHEAD_BYTES
    sizes = (
        posts.select("story_id", size=weight)
        .group_by("story_id")
        .agg(pl.col("size").sum(), posts=pl.len())
    )
    sized = stories.select("story_id").join(sizes, on="story_id", how="left").fill_null(0)
    plan = sized.sort("story_id").collect(engine="streaming")
    for story_id, size in (
        plan.filter(pl.col("size") > MAX_STORY_BYTES).select("story_id", "size").rows()
    ):
        raise InputError(
            f"The story {story_id} has {size // 10**6} MB of text, and the limit is "
            f"{MAX_STORY_BYTES // 10**6} MB. If it holds many games, give each its own story_id."
        )
    before = pl.col("size").cum_sum() - pl.col("size")
    return plan.select(
        "story_id", "posts", part=(before // part_bytes).rank("dense").cast(pl.Int64) - 1
    )


def spill(
    stories: pl.LazyFrame, posts: pl.LazyFrame, plan: pl.DataFrame, folder: Path
) -> list[Path]:
    """Deal the rows out to one folder a part, in one pass. There is always a first part."""
    part_of = plan.select("story_id", "part")
    by_part = (
        stories.collect()
        .join(part_of, on="story_id")
        .partition_by("part", as_dict=True, include_key=False)
    )
    parts = [folder / part_name(number) for number in range(max(len(by_part), 1))]
    for number, part in enumerate(parts):
        part.mkdir()
        by_part.get((number,), pl.DataFrame(schema=stories.collect_schema())).write_ipc(
            part / "stories.arrow"
        )
        pl.DataFrame(schema=posts.collect_schema()).write_ipc(part / "posts-none.arrow")
    for index, batch in enumerate(
        posts.collect_batches(chunk_size=_BATCH_ROWS, maintain_order=False)
    ):
        groups = batch.join(part_of, on="story_id").partition_by(
            "part", as_dict=True, include_key=False
        )
        for (number,), rows in groups.items():
            rows.write_ipc(parts[number] / f"posts-{index}.arrow")
    return parts


def read_spilled(part: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A part's stories and posts, in an order that does not depend on how they were stored."""
    posts = pl.concat(pl.read_ipc(path.read_bytes()) for path in part.glob("posts-*.arrow"))
    stories = pl.read_ipc((part / "stories.arrow").read_bytes())
    return stories.sort("story_id"), posts.sort(
        "story_id", "tab", "position", "posted_at", "post_id"
    )


def run_parts(
    pool: Executor, task: Callable[[Path], Result], parts: Sequence[Path], title: str
) -> list[Result]:
    futures = [pool.submit(task, part) for part in parts]
    return [
        future.result()
        for future in tqdm(futures, title, unit="part", disable=None, leave=False, delay=1)
    ]


def read(part: Path, name: str) -> pl.DataFrame:
    return pl.read_parquet(part / f"{name}.parquet", glob=False)


def write(part: Path, name: str, frame: pl.DataFrame) -> None:
    part.mkdir(exist_ok=True)
    frame.write_parquet(part / f"{name}.parquet", compression_level=1, statistics=False)


def total(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    """The sum of the parts' counts. Unlike Counter's +, it keeps zeros."""
    summed: Counter[str] = Counter()
    for count in counts:
        summed.update(count)
    return summed
