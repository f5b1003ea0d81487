"""The one reader of users' tables: Parquet, CSV, TSV and JSON Lines, compressed or not."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from warehouse.errors import InputError

MAX_BYTES = 2 << 30
HEADER_SEARCH_LINES = 50
SEPARATORS = ",\t;|"


@dataclass(frozen=True)
class Rows:
    """A file's rows, with the line on which each starts (for Parquet, its row number)."""

    frame: pl.DataFrame
    lines: list[int]
    unit: str = "line"


def read_table(
    path: Path, expected: Collection[str] = ("text",), encoding: str | None = None
) -> pl.DataFrame:
    """A table with its headers as `column_name` writes them. Cells of text files are strings.

    The header is the first row that holds the most of the `expected` names.
    """
    return read_rows(path, expected, encoding).frame


def read_rows(path: Path, expected: Collection[str], encoding: str | None = None) -> Rows:
    kind = Path(inner_name(path)).suffix.lower()
    if kind in (".parquet", ".pq"):
        return _parquet(path)
    if kind in (".jsonl", ".ndjson", ".json"):
        return _json(path, read_text(path, encoding))
    if kind in (".csv", ".tsv", ".tab", ".txt"):
        return _delimited(path, read_text(path, encoding), set(map(column_name, expected)))
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    raise InputError(
        f"{path}: cannot tell the format from the name. Save it as .parquet, .csv, .tsv or .jsonl "
        f"({', '.join(_OPENERS)} may follow)."
    )


def column_name(header: str) -> str:
    """One spelling for `Story ID`, `story-id` and `story_id`."""
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def inner_name(path: Path) -> str:
    """The file's name without its compression suffix."""
    return path.stem if path.suffix.lower() in _OPENERS else path.name


def read_text(path: Path, encoding: str | None = None) -> str:
    data = _read_bytes(path)
    try:
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {error.encoding} text. Save the file as UTF-8, or "
            "name its encoding (Excel on Windows writes cp1252)."
        ) from error
    except LookupError as error:
        raise InputError(f"There is no text encoding called {encoding!r}.") from error


def _open_zstd(path: Path) -> Any:
    import pyarrow as pa

    return pa.input_stream(path, compression="zstd")


def _open_zip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX/" not in n]
        if len(names) != 1:
            raise InputError(f"{path} holds {len(names)} files. Unpack it and name them.")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
    ".zip": _open_zip,
}


def _read_bytes(path: Path) -> bytes:
    data = io.BytesIO()
    try:
        with _OPENERS.get(path.suffix.lower(), lambda plain: plain.open("rb"))(path) as stream:
            while block := stream.read(1 << 24):
                if data.write(block) and data.tell() > MAX_BYTES:
                    raise InputError(
                        f"{path} holds more than {MAX_BYTES >> 30} GiB. Split it, or use Parquet."
                    )
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist.") from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    return data.getvalue()


def _parquet(path: Path) -> Rows:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    try:
        if path.is_dir():
            frame = pl.read_parquet(sorted(path.rglob("*.parquet")), glob=False)
        else:
            packed = path.suffix.lower() in _OPENERS
            frame = pl.read_parquet(_read_bytes(path) if packed else path, glob=False)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from error
    frame.columns = _distinct_names(path, frame.columns)
    return Rows(frame, list(range(1, frame.height + 1)), unit="row")


def _distinct_names(path: Path, headers: list[str]) -> list[str]:
    names = [column_name(header) or f"column_{n}" for n, header in enumerate(headers, 1)]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{path} has two columns called {name!r}. Rename or remove one.")
    return names


def _json(path: Path, text: str) -> Rows:
    columns: dict[str, list[str | None]] = {}
    spellings: dict[tuple[str, ...], list[str]] = {}
    lines: list[int] = []
    for line, record in _json_records(path, text):
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line}: expected a JSON object.")
        keys = tuple(record)
        if keys not in spellings:
            spellings[keys] = _distinct_names(path, list(keys))
        for name, value in zip(spellings[keys], record.values(), strict=True):
            cells = columns.setdefault(name, [])
            cells += [None] * (len(lines) - len(cells))
            cells.append(value if value is None or isinstance(value, str) else json.dumps(value))
        lines.append(line)
    frame = pl.DataFrame(
        _strings(path, name, cells + [None] * (len(lines) - len(cells)), lines)
        for name, cells in columns.items()
    )
    return Rows(frame, lines)


def _strings(path: Path, name: str, cells: list[str | None], lines: list[int]) -> pl.Series:
    try:
        return pl.Series(name, cells, dtype=pl.String)
    except UnicodeEncodeError as error:
        line = lines[cells.index(error.object)]
        raise InputError(f"{path}, line {line}: {name} holds half of a surrogate pair.") from error


_BETWEEN_RECORDS = re.compile(r"[\s,\x1a]*")


def _json_records(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Values one after another, or the items of one array, each with its first line."""
    text = text.rstrip()
    offset, end = len(text) - len(text.lstrip()), len(text)
    if text.startswith("[", offset) and text.endswith("]"):
        offset, end = offset + 1, end - 1
    decoder, line, counted = json.JSONDecoder(), 1, 0
    while (gap := _BETWEEN_RECORDS.match(text, offset)) and gap.end() < end:
        line += text.count("\n", counted, gap.end())
        counted = gap.end()
        try:
            record, offset = decoder.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "nested too deeply, or a number too long")
            raise InputError(f"{path}, line {line}: not valid JSON ({reason}).") from error
        yield line, record


def _delimited(path: Path, text: str, expected: set[str]) -> Rows:
    csv.field_size_limit(MAX_BYTES - 1)
    # As bytes, since a string also splits at characters that are no line end in a table.
    lines = [line.decode() for line in text.removesuffix("\x1a").encode().splitlines(keepends=True)]
    if not any(line.strip() for line in lines):
        raise InputError(f"{path} is empty.")
    start, separator = _find_header(lines, expected)
    if separator != "\t":
        return _parse(path, lines, start, separator, quoted=True)
    # Some programs quote the cells of a TSV file and others don't; dialogue tells them apart.
    try:
        quoted = _parse(path, lines, start, separator, quoted=True)
    except InputError as quoted_error:
        try:
            return _parse(path, lines, start, separator, quoted=False)
        except InputError as plain_error:
            # Quotation marks inside quoted cells are doubled, so this says which was meant.
            raise quoted_error if re.search(r'""|"\t"', text) else plain_error from None
    try:
        plain = _parse(path, lines, start, separator, quoted=False)
    except InputError:
        return quoted
    return plain if len(plain.lines) > len(quoted.lines) else quoted


def _find_header(lines: list[str], expected: set[str]) -> tuple[int, str]:
    """The line and separator that give the most expected names, else the most cells."""
    candidates = []
    for index, line in enumerate(islice(lines, HEADER_SEARCH_LINES)):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = {column_name(cell) for cell in cells} - {""}
            known = len(names & expected)
            candidates.append(
                ((known, bool(known or len(names) > 1), -index, len(names)), separator)
            )
    (_, _, index, _), separator = max(candidates, key=lambda candidate: candidate[0])
    return -index, separator


def _parse(path: Path, lines: list[str], start: int, separator: str, *, quoted: bool) -> Rows:
    reader = csv.reader(
        islice(lines, start, None),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    rows, starts = [], []
    line = start + 1
    try:
        header = next(reader)
        width = max((n for n, cell in enumerate(header, 1) if cell.strip()), default=0)
        header = header[:width]
        line = start + reader.line_num + 1
        for row in reader:
            if any(map(str.strip, row)) and (width == 1 or row[:width] != header):
                if len(row) < width or any(map(str.strip, row[width:])):
                    raise InputError(
                        f"{path}, line {line}: {len(row)} cells, but the header on line "
                        f"{start + 1} has {width}. A cell that holds {separator!r} or a line "
                        "break must be in double quotes."
                    )
                rows.append(row)
                starts.append(line)
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}. Close every quoted cell, and double the quotation "
            "marks inside it."
        ) from error
    names = _distinct_names(path, header)
    columns = (
        pl.Series(name, [row[n] for row in rows], dtype=pl.String) for n, name in enumerate(names)
    )
    return Rows(pl.DataFrame(columns), starts)
