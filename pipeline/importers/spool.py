"""Rows kept on disk while an import checks them, so that memory does not grow with its files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

# How many rows' ids and places are worked on at once.
GROUP_ROWS = 150_000


class Spool:
    """Batches of one schema, numbered through in the column `row`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._starts = [0]

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (_read(file) for file in self._files())

    def add(self, batch: pl.DataFrame) -> None:
        if batch.height:
            file = self._file(len(self._starts) - 1)
            rows = batch.with_row_index("row", len(self))
            rows.write_ipc(file)
            self._starts.append(len(self) + batch.height)

    def scan(self) -> pl.LazyFrame:
        return pl.scan_ipc(self._files(), glob=False, hive_partitioning=False)

    def take(self, rows: pl.Series) -> pl.DataFrame:
        """These rows, in this order."""
        numbers = rows.to_numpy()
        parts = np.searchsorted(self._starts, numbers, side="right") - 1
        pieces = [
            _read(self._file(part))[numbers[parts == part] - self._starts[part]]
            for part in np.unique(parts)
        ]
        by_part: pl.DataFrame = pl.concat(pieces)
        return by_part.gather(np.argsort(np.argsort(parts, kind="stable")))

    def _file(self, part: int) -> Path:
        return self._folder / f"{part}.arrow"

    def _files(self) -> list[Path]:
        return [self._file(part) for part in range(len(self._starts) - 1)]


def _read(file: Path) -> pl.DataFrame:
    return pl.scan_ipc(file, glob=False, hive_partitioning=False).collect()
