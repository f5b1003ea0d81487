"""Whole stories in parts of bounded size, so that memory does not grow with the corpus."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TypeVar

import polars as pl
from tqdm import tqdm

from warehouse.errors import InputError
from warehouse.parts import cut, part_name
from warehouse.raw.tables import POST_CONTENT, Snapshot

PART_BYTES = 8_000_000
# A post costs time and memory even when it is empty.
POST_OVERHEAD_BYTES = 200
MAX_STORY_BYTES = 120_000_000
_BATCH_BYTES = 32_000_000

Result = TypeVar("Result")


def plan_parts(stories: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Cut stories, given in order with their `posts` and `bytes`, and add each one's `size`.

    The cuts depend on the content alone. There is always a first part.
    """
    stories = stories.with_columns(size=pl.col("bytes") + pl.col("posts") * POST_OVERHEAD_BYTES)
    if (too_large := stories.filter(pl.col("size") > MAX_STORY_BYTES)).height:
        story_id, size = too_large.select("story_id", "size").row(0)
        raise InputError(
            f"The story {story_id} has {size // 10**6} MB of text, and the limit is "
            f"{MAX_STORY_BYTES // 10**6} MB. If it holds many games, give each its own story_id."
        )
    runs = cut(stories["story_id"].to_list(), stories["size"], PART_BYTES)
    return {part_name(n): stories.slice(run.start, len(run)) for n, run in enumerate(runs)}


def spill(
    stories: pl.DataFrame, raw: Snapshot, plan: Mapping[str, pl.DataFrame], folder: Path
) -> list[Path]:
    """Deal out the rows of the parts in `plan`, to one folder each, in one pass."""
    for name, part in plan.items():
        (folder / name).mkdir()
        stories.join(part, on="story_id", how="semi").write_ipc(folder / name / "stories.arrow")
        POST_CONTENT.to_frame().write_ipc(folder / name / "posts-none.arrow")
    wanted = pl.concat(part.with_columns(part=pl.lit(name)) for name, part in plan.items())
    batch_rows = _BATCH_BYTES * int(wanted["posts"].sum()) // max(int(wanted["size"].sum()), 1)
    batches = (
        batch
        for posts in raw.posts_of(wanted["story_id"])
        for batch in posts.collect_batches(chunk_size=max(batch_rows, 1), maintain_order=False)
    )
    for index, batch in enumerate(batches):
        groups = batch.join(wanted.select("story_id", "part"), on="story_id").partition_by(
            "part", as_dict=True, include_key=False
        )
        for (name,), rows in groups.items():
            rows.write_ipc(folder / name / f"posts-{index}.arrow")
    return [folder / name for name in plan]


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


def scan(part: Path, name: str) -> pl.LazyFrame:
    return pl.scan_parquet(part / f"{name}.parquet", glob=False, hive_partitioning=False)


def read(part: Path, name: str) -> pl.DataFrame:
    return scan(part, name).collect()


def write(part: Path, name: str, frame: pl.DataFrame) -> None:
    part.mkdir(exist_ok=True)
    frame.write_parquet(part / f"{name}.parquet", compression="lz4", statistics=False)


def total(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    """The sum of the parts' counts. Unlike Counter's +, it keeps zeros."""
    summed: Counter[str] = Counter()
    for count in counts:
        summed.update(count)
    return summed
