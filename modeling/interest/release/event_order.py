"""Learn a release's usual order of events, and fill in each story's temporal_ordering.

Every story's figure depends on the order, so the order must seldom change. It is learned from the
oldest training posts, whose number grows in steps.
"""

from pathlib import Path

import polars as pl

from modeling.interest.measures.temporal_ordering import ORDER_FILES, EventOrder, read_order
from modeling.interest.records import orderings
from modeling.interest.release.tables import write_part
from warehouse.artifacts import Artifact, digest
from warehouse.files import link_or_copy
from warehouse.releases.by_story import StoryTables, scan_table
from warehouse.releases.layout import table_files

MOST_POSTS = 32_768
STEP = 0.8  # each size of the sample is this share of the next
_FIGURE = "temporal_ordering"


def add_temporal_ordering(
    release: Path, folder: Path, written: list[str], earlier: Artifact | None
) -> str:
    """Complete the parts just `written`, or all if the order is new. Returns the order's hash."""
    sample = _oldest_posts(release, folder)
    identity = digest(sample.select("story_id", "digest").rows())
    if earlier and earlier.details.get("event_order") == identity:
        for name in ORDER_FILES:
            link_or_copy(earlier.path / name, folder / name)
        order = read_order(folder)
    else:
        chosen = pl.col("post_id").is_in(sample["post_id"].implode())
        posts = scan_table(folder, "event_posts").filter(chosen)
        order = EventOrder.learn(_by_story(posts)["events"])
        order.save(folder)
        written = [path.stem for path in table_files(folder, "stories")]
    for part in written:
        tables = StoryTables(folder)
        stories = tables.of_part("stories", part).collect()
        told = stories.select("story_id").join(
            _by_story(tables.of_part("event_posts", part)),
            "story_id",
            "left",
            maintain_order="left",
        )
        figures, whys = orderings(told["events"].fill_null([]), order)
        others = pl.col("reasons").list.filter(~pl.element().str.starts_with(_FIGURE))
        stories = stories.with_columns(
            pl.Series(_FIGURE, figures, pl.Float64),
            reasons=others.list.concat(pl.Series(whys, dtype=pl.List(pl.String))),
        )
        write_part(folder, "stories", part, stories)
    return identity


def training_stories(release: Path) -> pl.DataFrame:
    """Those of the training split, less any with a post that copies a dev or test post."""
    copies = scan_table(release, "copies").filter(kind="action")
    training = scan_table(release, "stories").filter(split="train")
    return training.join(copies, "story_id", "anti", maintain_order="left").collect()


def _oldest_posts(release: Path, folder: Path) -> pl.DataFrame:
    """An opening of each of some training stories, in order."""
    is_training = pl.col("story_id").is_in(training_stories(release)["story_id"].implode())
    posts = scan_table(folder, "event_posts").drop("events").filter(is_training).collect()
    posts = posts.with_columns(place=pl.int_range(pl.len()).over("story_id"))
    # Without dates, a story's opening stands for what is old. It grows only when the story doubles.
    doubling = 2 ** pl.len().log(2).add(1e-9).floor().over("story_id")
    in_opening = (pl.col("place") < doubling) & (doubling > 1)
    settled = posts.filter(pl.col("posted_at").is_not_null() | in_opening)
    size = MOST_POSTS
    while size > settled.height:
        size = int(size * STEP)
    oldest = settled.sort("posted_at", "place", "story_id", nulls_last=True).head(size)
    posts = posts.join(oldest.group_by("story_id").len(), "story_id", maintain_order="left")
    return posts.filter(pl.col("place") < pl.col("len"))


def _by_story(posts: pl.LazyFrame) -> pl.DataFrame:
    sentences = pl.col("events").list.explode(empty_as_null=False)
    return posts.group_by("story_id", maintain_order=True).agg(sentences).collect()
