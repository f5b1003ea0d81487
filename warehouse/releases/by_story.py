"""One story's rows, or one part's, of any artifact whose tables are laid out like a release's."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from warehouse.releases.layout import table_files, table_names


def scan_files(files: Sequence[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(list(files), glob=False, hive_partitioning=False)


def scan_table(folder: Path, table: str) -> pl.LazyFrame:
    return scan_files(table_files(folder, table))


class StoryTables:
    """A story's rows are in files of one name in every table, so no other file is opened."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, table: str) -> bool:
        return table in self._names

    def scan(self, table: str) -> pl.LazyFrame:
        return scan_table(self.folder, table)

    def of_part(self, table: str, part: str) -> pl.LazyFrame:
        files = (self.folder / f"{table}.parquet").glob(f"*{part}.parquet")
        return self._scan_or_empty(table, sorted(files))

    def of_story(self, table: str, story_id: str) -> pl.LazyFrame:
        return self._scan_or_empty(table, self.files(table, [story_id])).filter(story_id=story_id)

    def of_stories(self, table: str, story_ids: list[str]) -> pl.LazyFrame:
        rows = self._scan_or_empty(table, self.files(table, story_ids))
        return rows.filter(pl.col("story_id").is_in(story_ids))

    def files(self, table: str, story_ids: list[str]) -> list[Path]:
        """Those of the table's files that can hold rows of these stories."""
        path = self.folder / f"{table}.parquet"
        if path.is_file():
            return [path]
        names = {self.file_names[story] for story in story_ids if story in self.file_names}
        return [path / name for name in sorted(names) if (path / name).is_file()]

    @cached_property
    def file_names(self) -> dict[str, str]:
        """The name of each story's files."""
        files = table_files(self.folder, "stories")
        listed = pl.scan_parquet(
            files, glob=False, hive_partitioning=False, include_file_paths="at"
        )
        rows = listed.select("story_id", "at").collect().iter_rows()
        return {story_id: Path(path).name for story_id, path in rows}

    @cached_property
    def _names(self) -> list[str]:
        return table_names(self.folder)

    def _scan_or_empty(self, table: str, files: list[Path]) -> pl.LazyFrame:
        """A part has no file in a table to which it gives no rows."""
        if files:
            return scan_files(files)
        path = self.folder / f"{table}.parquet"
        return scan_files([next(path.glob("*.parquet"), path)]).head(0)
