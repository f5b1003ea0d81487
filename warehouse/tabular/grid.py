"""Turn rows of cells, as a CSV file or a worksheet has them, into batches under a header."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from warehouse.errors import InputError
from warehouse.tabular.rows import BATCH_CHARACTERS, BATCH_ROWS, Rows, TableReading, distinct_names

HEADER_SEARCH_LINES = 50
# Twice what a spreadsheet can hold.
MAX_EMPTY_ROWS = 2_100_000
# A long file may have a few more after each of its rows, as doubled line ends leave.
_EMPTY_ROWS_PER_ROW = 3

NumberedRow = tuple[int, list[str]]


def header_score(cells: Sequence[str], reading: TableReading) -> tuple[int, bool]:
    """Higher for more expected names, and then for more than the one cell that a title has."""
    names = {cell.strip().lower() for cell in cells} - {""}
    known = sum(map(reading.expects, names))
    return known, bool(known or len(names) > 1)


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    return cells[: max((n for n, cell in enumerate(cells, 1) if cell.strip()), default=0)]


def filled_rows(path: Path, rows: Iterable[NumberedRow], unit: str) -> Iterator[NumberedRow]:
    allowed = MAX_EMPTY_ROWS
    for row in rows:
        if any(map(str.strip, row[1])):
            allowed += _EMPTY_ROWS_PER_ROW
            yield row
        elif (allowed := allowed - 1) < 0:
            raise InputError(
                f"{path}, {unit} {row[0]}: over {MAX_EMPTY_ROWS:,} rows are empty. Remove them."
            )


def batches(
    path: Path, header: list[str], rows: Iterable[NumberedRow], reading: TableReading, unit: str
) -> Iterator[Rows]:
    """`rows` are at least as wide as the header. A table without any still gives one batch."""
    names = distinct_names(path, header, reading)
    headers = names if any(map(reading.expects, names)) else []
    kept = {name: index for index, name in enumerate(names) if reading.keeps(name)}
    held: list[list[str]] = []
    lines: list[int] = []

    def batch() -> Rows:
        cells = {name: [row[index] for row in held] for name, index in kept.items()}
        return Rows(pl.DataFrame(cells, dict.fromkeys(kept, pl.String)), lines, unit, headers)

    size, width, repeats = 0, len(header), []
    for line, row in rows:
        if width > 1 and row[1] == header[1] and _is_header(row[:width], header):
            repeats.append(line)
            continue
        if size > BATCH_CHARACTERS or len(held) == BATCH_ROWS:
            yield batch()
            size, held, lines = 0, [], []
        held.append(row)
        lines.append(line)
        size += sum(map(len, row)) + 8 * len(row)
    yield batch()
    if repeats:
        others = f", as do {len(repeats) - 1:,} more" * (len(repeats) > 1)
        reading.tell(f"{path}, {unit} {repeats[0]} repeats the header{others}, and is left out.")


def _is_header(row: list[str], header: list[str]) -> bool:
    # Where files were joined, the second one's byte-order mark comes along.
    return [row[0].lstrip("\ufeff").strip('"'), *row[1:]] == header
