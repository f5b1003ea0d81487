"""Parquet, as one file or a folder of parts."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl

from warehouse.errors import InputError
from warehouse.tabular.parquet_pages import page_sizes
from warehouse.tabular.rows import BATCH_CHARACTERS, BATCH_ROWS, Rows, TableReading, distinct_names
from warehouse.tabular.streams import BLOCK, OPENERS, byte_blocks

SUFFIXES = (".parquet", ".pq")
# A page is unpacked whole. Writers aim at 1 MiB, and DuckDB at 100.
MAX_PAGE_BYTES = 128 << 20
MAX_PACKED_FILE_BYTES = 2 << 30


def read(path: Path, reading: TableReading) -> Iterator[Rows]:
    import pyarrow as pa

    count = 0
    for part in sorted(path.rglob("*.parquet")) if path.is_dir() else [path]:
        try:
            with seekable(part) as file:
                for frame, headers in _frames(part, file, reading.keeps, MAX_PAGE_BYTES):
                    frame.columns = distinct_names(path, frame.columns, reading)
                    lines = range(count + 1, count + 1 + frame.height)
                    count += frame.height
                    yield Rows(frame, lines, "row", headers)
        except (pa.ArrowException, pl.exceptions.PolarsError, OSError, ValueError):
            raise InputError(
                f"{part} is not a readable Parquet file. It may be cut off or damaged."
            ) from None


def read_frames(path: Path, keeps: Callable[[str], bool]) -> Iterator[pl.DataFrame]:
    """Some columns of a file of our own, in batches. Polars would unpack whole row groups."""
    with path.open("rb") as file:
        yield from (frame for frame, _ in _frames(path, file, keeps, None))


@contextmanager
def seekable(path: Path) -> Iterator[IO[bytes]]:
    packed = path.suffix.lower() in OPENERS
    with tempfile.TemporaryFile() if packed else path.open("rb") as file:
        if packed:
            file.writelines(byte_blocks(path, MAX_PACKED_FILE_BYTES))
            file.seek(0)
        yield file


def _frames(
    path: Path, file: IO[bytes], keeps: Callable[[str], bool], page_limit: int | None
) -> Iterator[tuple[pl.DataFrame, list[str]]]:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(file, buffer_size=BLOCK, pre_buffer=False)
    headers = table.schema_arrow.names
    kept = list(filter(keeps, headers)) or headers[:1]
    size = _batch_size(path, file, table.metadata, kept, page_limit)
    for batch in table.iter_batches(size, columns=kept, use_threads=False):
        yield pl.DataFrame(batch), headers
    if not table.metadata.num_rows:
        yield pl.DataFrame(table.read(kept)), headers


def _batch_size(
    path: Path, file: IO[bytes], metadata: Any, kept: list[str], page_limit: int | None
) -> int:
    """As many rows as make a batch where the file's cells are longest."""
    widest = 1
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        width = 0
        for chunk in map(group.column, range(group.num_columns)):
            name = chunk.path_in_schema
            if chunk.num_values and (name in kept or name.partition(".")[0] in kept):
                pages = list(page_sizes(file, chunk))
                if page_limit and any(page.size > page_limit for page in pages):
                    raise InputError(
                        f"{path}: column {name!r} has a cell, or a page of cells, of over "
                        f"{page_limit >> 20} MiB. Remove that cell, or write smaller row groups."
                    )
                per_value = max((page.size / page.values for page in pages), default=0)
                width += int(per_value * chunk.num_values / max(group.num_rows, 1))
        widest = max(widest, width)
    return max(1, min(BATCH_ROWS, 2 * BATCH_CHARACTERS // widest))
