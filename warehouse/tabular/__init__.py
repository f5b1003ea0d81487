"""The one reader of users' tables: Parquet, CSV, TSV, JSON and Excel, compressed or not.

Files are read in batches, so memory does not grow with them. Errors never repeat a cell, since
Dagster may store them and a cell may hold a member's words.
"""

import sys
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import polars as pl

from warehouse.errors import InputError
from warehouse.tabular import delimited, json_values, parquet, workbook
from warehouse.tabular.rows import Rows, TableReading, column_name
from warehouse.tabular.streams import OPENERS, inner_name, inner_suffix, read_text, require_size

__all__ = [
    "Rows",
    "TableReading",
    "column_name",
    "inner_name",
    "is_table",
    "read_batches",
    "read_table",
    "read_text",
]

MAX_WHOLE_TABLE_BYTES = 2 << 30

_READERS: dict[str, Callable[[Path, TableReading], Iterator[Rows]]] = {
    suffix: module.read for module in (parquet, delimited, json_values, workbook)
    for suffix in module.SUFFIXES
}  # fmt: skip
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")


def is_table(path: Path) -> bool:
    """Whether the name says that the file has columns. A `.txt` file may or may not."""
    return inner_suffix(path) in {*_READERS, *_OTHER_SPREADSHEETS} - {".txt"}


def read_batches(path: Path, reading: TableReading) -> Iterator[Rows]:
    """A table's rows, a few megabytes at a time. Cells of all but Parquet files are strings."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    suffix = inner_suffix(path)
    if suffix not in _READERS:
        cause = "cannot tell the format from the name"
        if suffix in _OTHER_SPREADSHEETS:
            cause = "this kind of workbook cannot be read"
        raise InputError(
            f"{path}: {cause}. Save it as .parquet, "
            f".csv, .tsv, .json, .jsonl or .xlsx ({', '.join(OPENERS)} may follow)."
        )
    return _READERS[suffix](path, reading)


def read_table(
    path: Path, expected: Collection[str] = ("text",), encoding: str | None = None
) -> pl.DataFrame:
    """A whole table, with its headers as `column_name` writes them.

    The header is the first row that holds the most of the `expected` names.
    """
    reading = TableReading(expected, encoding, tell=lambda note: print(note, file=sys.stderr))
    batches = read_batches(path, reading)
    require_size(path, MAX_WHOLE_TABLE_BYTES)
    frames = [rows.frame for rows in batches]
    return pl.concat(frames, how="diagonal_relaxed") if frames else pl.DataFrame()
