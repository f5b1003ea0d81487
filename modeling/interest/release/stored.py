"""Read the scores in the folder of an interest_scores artifact."""

from pathlib import Path

import polars as pl

from modeling.interest.records import Record
from warehouse.errors import InputError
from warehouse.releases.by_story import scan_table
from warehouse.releases.ids import full_id
from warehouse.releases.layout import table_names


def stored_stories(folder: Path, story: str | None = None, *, whole: bool = True) -> list[Record]:
    """Every story's record, or one story's. Unless `whole`, many come without their lists."""
    rows = scan_table(folder, "stories").drop("events", "digest", strict=False)
    if story is not None:
        rows = _one_story(rows, story)
    elif not whole and rows.select(pl.len()).collect().item() > 1:
        return rows.select(~pl.selectors.nested()).collect().to_dicts()
    if "scenes" in table_names(folder):
        own = scan_table(folder, "scenes").join(rows, "story_id", "semi", maintain_order="left")
        scenes = own.group_by("story_id").agg(scenes=pl.struct(pl.exclude("story_id")))
        rows = rows.join(scenes, "story_id", "left", maintain_order="left")
        rows = rows.with_columns(pl.col("scenes").fill_null([]))
    return rows.collect().to_dicts()


def best_scenes(folder: Path, count: int) -> list[Record]:
    scenes = (
        scan_table(folder, "scenes")
        .select(~pl.selectors.struct())
        .drop("post_ids")
        .drop_nulls("score")
    )
    return (
        scenes.sort("score", descending=True, maintain_order=True).head(count).collect().to_dicts()
    )


def _one_story(rows: pl.LazyFrame, story: str) -> pl.LazyFrame:
    if story_id := full_id(story, rows.select("story_id").collect().to_series()):
        return rows.filter(story_id=story_id)
    raise InputError(f"The corpus has no story {story}. `rpg interest` lists the best ones.")
