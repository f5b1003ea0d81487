"""JSON objects as rows, one after another or in one array."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from warehouse.errors import InputError
from warehouse.tabular.json_cursor import open_json
from warehouse.tabular.rows import BATCH_CHARACTERS, BATCH_ROWS, Rows, TableReading, distinct_names

SUFFIXES = (".jsonl", ".ndjson", ".json")
# A batch has a cell for every row and column, even where each row has keys of its own.
MAX_BATCH_CELLS = 5_000_000


def read(path: Path, reading: TableReading) -> Iterator[Rows]:
    batch = _Batch(path, reading)
    with open_json(path, reading.encoding) as cursor:
        for line in cursor.values():
            record = cursor.value()
            if not isinstance(record, dict):
                raise InputError(f"{path}, line {line}: expected a JSON object.")
            batch.add(line, record, cursor.last_size)
            if batch.is_full():
                yield batch.rows()
                batch = _Batch(path, reading)
    if batch.lines:
        yield batch.rows()


def _strings(path: Path, name: str, cells: Sequence[str | None], lines: Sequence[int]) -> pl.Series:
    """JSON can write half of an emoji, which no table can hold."""
    try:
        return pl.Series(name, cells, dtype=pl.String)
    except UnicodeEncodeError as error:
        line = lines[cells.index(error.object)]
        raise InputError(f"{path}, line {line}: {name} holds half of a surrogate pair.") from None


class _Batch:
    def __init__(self, path: Path, reading: TableReading) -> None:
        self.path, self.reading, self.size = path, reading, 0
        self.lines: list[int] = []
        self.columns: dict[str, list[str | None]] = {}
        self.headers: dict[str, None] = {}
        self.kept_names: dict[tuple[str, ...], list[tuple[str, str]]] = {}

    def add(self, line: int, record: dict[str, object], size: int) -> None:
        keys = tuple(record)
        if keys not in self.kept_names:
            names = distinct_names(self.path, keys, self.reading)
            self.headers |= dict.fromkeys(names)
            self.kept_names[keys] = [
                pair for pair in zip(keys, names, strict=True) if self.reading.keeps(pair[1])
            ]
        for key, name in self.kept_names[keys]:
            cells, value = self.columns.setdefault(name, []), record[key]
            cells += [None] * (len(self.lines) - len(cells))
            cells.append(value if value is None or isinstance(value, str) else json.dumps(value))
        self.lines.append(line)
        self.size += size

    def is_full(self) -> bool:
        return (
            self.size > BATCH_CHARACTERS
            or len(self.lines) == BATCH_ROWS
            or len(self.lines) * len(self.columns) > MAX_BATCH_CELLS
        )

    def rows(self) -> Rows:
        frame = pl.DataFrame(
            _strings(self.path, name, cells + [None] * (len(self.lines) - len(cells)), self.lines)
            for name, cells in self.columns.items()
        )
        headers = list(self.headers) if any(map(self.reading.expects, self.headers)) else []
        return Rows(frame, self.lines, headers=headers)
