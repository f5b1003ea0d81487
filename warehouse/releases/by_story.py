"""One story's rows, or one part's, of any artifact whose tables are laid out like a release's."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from warehouse.releases.layout import table_files, table_names


def scan_files(files: Sequence[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(list(files), glob=False, hive_partitioning=False)


class StoryTables:
    """A story's rows are in files of one name in every table, so no other file is opened."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, table: str) -> bool:
        return table in self._names

    def scan(self, table: str) -> pl.LazyFrame:
        return scan_files(table_files(self.folder, table))

    def of_part(self, table: str, part: str) -> pl.LazyFrame:
        files = (self.folder / f"{table}.parquet").glob(f"*{part}.parquet")
        return self._scan_or_empty(table, sorted(files))

    def of_story(self, table: str, story_id: str) -> pl.LazyFrame:
        path = self.folder / f"{table}.parquet"
        if path.is_dir():
            path /= self.file_names.get(story_id, "none")
        return self._scan_or_empty(table, [path] * path.is_file()).filter(story_id=story_id)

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
