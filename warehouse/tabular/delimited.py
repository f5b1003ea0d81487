"""CSV and its relatives, whatever their separator and their way of quoting."""

import csv
import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from warehouse.errors import InputError
from warehouse.tabular import grid
from warehouse.tabular.rows import MAX_ROW_CHARACTERS, TOO_LONG, Rows, TableReading
from warehouse.tabular.streams import open_text

SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
SEPARATORS = ",\t;|"

_HEADER_CHARACTERS = 100_000
_SAMPLE_CHARACTERS = 10_000_000
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


class _Quoting(Enum):
    BACKSLASHED = auto()
    DOUBLED = auto()
    NONE = auto()


class _Header(NamedTuple):
    line: int
    separator: str


class _MisfitError(InputError):
    """The file cannot be read with the quoting that was tried."""

    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(f"{path}, line {line}: {problem}")
        self.line = line


def read(path: Path, reading: TableReading) -> Iterator[Rows]:
    header = _find_header(path, reading)
    rows = _rows(path, reading, header, _find_quoting(path, reading, header))
    yield from grid.batches(path, next(rows)[1], rows, reading, "line")


def header_cells(path: Path, reading: TableReading) -> list[str]:
    return next(_rows(path, reading, _find_header(path, reading), _Quoting.DOUBLED))[1]


def _find_header(path: Path, reading: TableReading) -> _Header:
    """The line and separator that give the most expected names, else the most cells."""
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    candidates = []
    with open_text(path, reading.encoding) as text:
        lines = iter(partial(text.readline, MAX_ROW_CHARACTERS), "")
        for number, line in enumerate(islice(lines, grid.HEADER_SEARCH_LINES), 1):
            for separator in SEPARATORS * bool(line.strip()):
                start = [line[:_HEADER_CHARACTERS]]
                cells = next(csv.reader(start, delimiter=separator, skipinitialspace=True), [])
                score = (*grid.header_score(cells, reading), -number, len(set(cells) - {""}))
                candidates.append((score, _Header(number, separator)))
            if len(line) == MAX_ROW_CHARACTERS:
                break  # It will be refused, so there is no need to read the rest of it.
    if not candidates:
        raise InputError(f"{path} is empty, or its first {grid.HEADER_SEARCH_LINES} lines are.")
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _find_quoting(path: Path, reading: TableReading, header: _Header) -> _Quoting:
    """Databases put a backslash before a quotation mark, and some programs quote no TSV cell.

    Where there is a choice, the whole file decides: the way that reads it into most rows wins.
    """
    with open_text(path, reading.encoding) as text:
        start = text.read(_SAMPLE_CHARACTERS)
    ways = [_Quoting.BACKSLASHED] * ('\\"' in start) + [_Quoting.DOUBLED]
    ways += [_Quoting.NONE] * (header.separator == "\t")
    if len(ways) == 1:
        return ways[0]
    counts, errors = {}, {}
    for way in ways:
        try:
            counts[way] = sum(1 for _ in _rows(path, reading, header, way))
        except _MisfitError as error:
            errors[way] = error
    if not counts:
        if '""' in start or '"\t"' in start:
            errors.pop(_Quoting.NONE, None)
        raise max(reversed(errors.values()), key=lambda error: error.line)
    return max(counts, key=counts.__getitem__)


def _rows(
    path: Path, reading: TableReading, header: _Header, quoting: _Quoting
) -> Iterator[grid.NumberedRow]:
    """The header, and then the rows that hold anything."""
    with open_text(path, reading.encoding) as text:
        rows = _cells(path, text, header, quoting)
        names = grid.trimmed(next(rows)[1])
        width = len(names)
        yield header.line, names
        for line, row in grid.filled_rows(path, rows, "line"):
            if len(row) != width and (len(row) < width or any(map(str.strip, row[width:]))):
                raise _MisfitError(
                    path,
                    line,
                    f"{len(row)} cells, but the header on line {header.line} has {width}. A cell "
                    f"that holds {header.separator!r} or a line break must be in double quotes.",
                )
            yield line, row


def _cells(
    path: Path, text: TextIO, header: _Header, quoting: _Quoting
) -> Iterator[grid.NumberedRow]:
    start, size = header.line, 0
    backslashed = quoting is _Quoting.BACKSLASHED

    def lines() -> Iterator[str]:
        nonlocal size
        all_lines = iter(partial(text.readline, MAX_ROW_CHARACTERS + 1), "")
        for line in islice(all_lines, header.line - 1, None):
            # Blank lines inside a cell count too, so a quote that is never closed stops early.
            if (size := size + len(line) + 4) > MAX_ROW_CHARACTERS:
                raise _MisfitError(path, start, f"{TOO_LONG}. Is a quoted cell left open?")
            line = line.removesuffix("\x1a")
            yield _ESCAPE.sub(_for_csv, line) if backslashed else line

    reader = csv.reader(
        lines(),
        delimiter=header.separator,
        quoting=csv.QUOTE_NONE if quoting is _Quoting.NONE else csv.QUOTE_MINIMAL,
        escapechar="\\" if backslashed else None,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for row in reader:
            yield start, row
            start, size = header.line + reader.line_num, 0
    except csv.Error as error:
        raise _MisfitError(
            path,
            start,
            f"{error}. The file may be cut off. If not, close every quoted cell, and double the "
            "quotation marks inside it.",
        ) from None


def _for_csv(escape: re.Match[str]) -> str:
    """The csv module only knows that a backslash protects the next character."""
    character = escape[1]
    if character in _ESCAPED or character in f"{SEPARATORS}\\\"'\r":
        return "\\" + _ESCAPED.get(character, character)
    return "\\" + escape[0]
