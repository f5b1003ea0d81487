"""Excel workbooks. Every sheet that has the wanted header is read."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from warehouse.errors import InputError
from warehouse.tabular import grid
from warehouse.tabular.parquet import seekable
from warehouse.tabular.rows import Rows, TableReading
from warehouse.tabular.streams import BLOCK

SUFFIXES = (".xlsx", ".xlsm")
# A workbook keeps its texts in one list, which must be in memory while any sheet is read.
MAX_SHARED_BYTES = 256 << 20
MAX_SHEET_BYTES = 2 << 30

_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")


def read(path: Path, reading: TableReading) -> Iterator[Rows]:
    from openpyxl import load_workbook

    try:
        with seekable(path) as file:
            _require_limits(path, file)
            with warnings.catch_warnings(action="ignore"):  # About styles and other decoration.
                book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            yield from _read_sheets(path, book.worksheets, reading)
    except (zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, OSError):
        raise InputError(
            f"{path} is not a readable Excel workbook. It may be cut off, locked with a password, "
            "or another kind of file."
        ) from None


def _require_limits(path: Path, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file) as archive:
        for part in archive.infolist():
            if not part.filename.endswith(".xml"):
                continue
            limit = MAX_SHEET_BYTES if "worksheets/" in part.filename else MAX_SHARED_BYTES
            if part.file_size > limit:
                raise InputError(
                    f"{path} unpacks to more than {limit >> 20:,} MiB. Save it as .csv."
                )
            with archive.open(part) as content:
                # Excel's own cells stop at 32,767 characters.
                while block := content.read(8 * BLOCK):
                    if len(block) == 8 * BLOCK and b"<" not in block:
                        raise InputError(f"{path} has a cell of over 8 MiB.")


def _read_sheets(path: Path, sheets: list[Any], reading: TableReading) -> Iterator[Rows]:
    found = []
    for number, sheet in enumerate(sheets, 1):
        unit = f"sheet {number}, row" if len(sheets) > 1 else "row"
        rows = grid.filled_rows(path, _cells(sheet), unit)
        if top := list(islice(rows, grid.HEADER_SEARCH_LINES)):
            scores = [grid.header_score(cells, reading) for _, cells in top]
            start = scores.index(max(scores))
            found.append((number, unit, scores[start][0], chain(top[start:], rows)))
    if not found:
        raise InputError(f"{path} is empty.")
    best = max(known for _, _, known, _ in found)
    for number, unit, known, sheet_rows in found if best else found[:1]:
        if known == best or known > 2:
            header = grid.trimmed(next(sheet_rows)[1])
            padded = ((line, row + [""] * (len(header) - len(row))) for line, row in sheet_rows)
            yield from grid.batches(path, header, padded, reading, unit)
        else:
            reading.tell(f"{path}: sheet {number} has other columns, and is left out.")


def _cells(sheet: Any) -> Iterator[grid.NumberedRow]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        yield number, [_cell_text(value) for value in values]


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, int | float) and abs(value) >= 1e15:
        # Excel keeps 15 digits, so a longer id has been rounded, and should look it.
        return f"{value:E}"
    return "" if value is None else str(value)
