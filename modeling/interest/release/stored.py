"""Read the scores in the folder of an interest_scores artifact."""

from pathlib import Path

import polars as pl

from modeling.interest.records import Record
from warehouse.errors import InputError


def stored_stories(folder: Path, story: str | None = None, *, whole: bool = True) -> list[Record]:
    """Every story's record, or one story's. Unless `whole`, many come without their lists."""
    rows = pl.scan_parquet(folder / "stories.parquet", glob=False).drop("events", "digest")
    if story is None:
        if not whole and rows.select(pl.len()).collect().item() > 1:
            rows = rows.select(~pl.selectors.nested())
        return rows.collect().to_dicts()
    story_id = pl.col("story_id")
    found = rows.filter((story_id == story) | story_id.str.ends_with(f":{story}")).collect()
    if found.is_empty():
        raise InputError(f"The corpus has no story {story}. `rpg interest` lists the best ones.")
    return found.to_dicts()
