"""Read the scores in the folder of an interest_scores artifact."""

from pathlib import Path

import polars as pl

from modeling.interest.records import Record
from warehouse.errors import InputError
from warehouse.releases.layout import table_files


def scan(folder: Path, table: str, part: str | None = None) -> pl.LazyFrame:
    """A table, whether it is one file or a folder of parts; or one part of it."""
    files = (
        [folder / f"{table}.parquet" / f"{part}.parquet"] if part else table_files(folder, table)
    )
    return pl.scan_parquet(files, glob=False, hive_partitioning=False)


def stored_stories(folder: Path, story: str | None = None, *, whole: bool = True) -> list[Record]:
    """Every story's record, or one story's. Unless `whole`, many come without their lists."""
    rows = scan(folder, "stories").drop("events", "digest", strict=False)
    if story is None:
        if not whole and rows.select(pl.len()).collect().item() > 1:
            rows = rows.select(~pl.selectors.nested())
        return rows.collect().to_dicts()
    story_id = pl.col("story_id")
    found = rows.filter((story_id == story) | story_id.str.ends_with(f":{story}")).collect()
    if found.is_empty():
        raise InputError(f"The corpus has no story {story}. `rpg interest` lists the best ones.")
    return found.to_dicts()
