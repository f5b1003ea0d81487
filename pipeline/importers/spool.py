"""Rows kept on disk while an import checks them, so that memory does not grow with its files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

# How many rows' ids and places are worked on at once. A story is never divided.
GROUP_ROWS = 200_000


class Spool:
    """Batches of one schema, numbered through in the column `row`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._starts = [0]

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (pl.read_parquet(file, glob=False) for file in self._files())

    def add(self, batch: pl.DataFrame) -> None:
        if batch.height:
            file = self._file(len(self._starts) - 1)
            rows = batch.with_row_index("row", len(self))
            rows.write_parquet(file, compression="lz4", statistics=False)
            self._starts.append(len(self) + batch.height)

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._files(), glob=False, hive_partitioning=False)

    def take(self, rows: pl.Series) -> pl.DataFrame:
        """These rows, in this order."""
        numbers = rows.to_numpy()
        parts = np.searchsorted(self._starts, numbers, side="right") - 1
        pieces = [
            pl.read_parquet(self._file(part), glob=False)[
                numbers[parts == part] - self._starts[part]
            ]
            for part in np.unique(parts)
        ]
        by_part: pl.DataFrame = pl.concat(pieces)
        return by_part.gather(np.argsort(np.argsort(parts, kind="stable")))

    def _file(self, part: int) -> Path:
        return self._folder / f"{part}.parquet"

    def _files(self) -> list[Path]:
        return [self._file(part) for part in range(len(self._starts) - 1)]


def in_groups(sizes: pl.DataFrame, key: str) -> list[pl.Series]:
    """The values of `key`, in order, cut into groups of about GROUP_ROWS rows by their `len`."""
    group = (pl.col("len").cast(pl.Int64).cum_sum() - pl.col("len")) // GROUP_ROWS
    return [rows[key] for rows in sizes.with_columns(group=group).partition_by("group")]
