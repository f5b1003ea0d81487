"""Reads a file of predictions. An error repeats no cell but a known id, as for any user's table."""

import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from modeling.comparison.items import BITS, PREDICTIONS, Items
from warehouse.errors import InputError
from warehouse.releases.reading import Release
from warehouse.releases.schemas import TASKS
from warehouse.tabular import TableReading, read_batches
from warehouse.tabular.rows import letters

_COLUMNS = {letters(name): name for name in PREDICTIONS}
_EMPTY = ("na", "n/a", "nan", "null")
# "3,5" has a decimal comma. "1,200" could be either, and is refused unless others settle it.
_DECIMAL_COMMA = re.compile(r"-?\d+,(\d{1,2}|\d{4,})")

Row = dict[str, str]


def read_predictions(path: Path, release: Release, items: Items) -> pl.DataFrame:
    """The predictions for `items`. A file may leave out a whole task, or a whole column of bits."""
    known = {
        item for task in TASKS for item in release.scan(task).select("item_id").collect()["item_id"]
    }
    given: dict[str, tuple[str, Row]] = {}
    for place, cells in _with_decimal_points(list(_rows(path))):
        item = cells["item_id"].lower()
        if item not in known:
            raise InputError(
                f"{path}, {place}: release {release.version} has no such item_id. An id changes "
                "with its item's text, so predict from this release's tables, or pin the release "
                "that you used with `rpg pin`."
            )
        if item in given:
            raise InputError(f"{path}, {place}: {item} is also in {given[item][0]}. Keep one row.")
        given[item] = place, cells

    rows: list[dict[str, Any]] = []
    for item in _covered(path, "next_post", items.next_post, given, items.split):
        place, cells = given[item]
        rows.append({"item_id": item} | {n: _bits(f"{path}, {place}", cells, n) for n in BITS})
    for name in BITS:
        empty = [row["item_id"] for row in rows if row[name] is None]
        if empty and (name == BITS[0] or len(empty) < len(rows)):
            raise InputError(f"{path}, {given[empty[0]][0]}: {empty[0]} has no `{name}`.")
    sizes = dict(items.who_acted.select("item_id", pl.col("sheets").list.len()).rows())
    for item in _covered(path, "who_acted", items.who_acted, given, items.split):
        place, cells = given[item]
        rows.append({"item_id": item, "choice": _choice(f"{path}, {place}", cells, sizes[item])})
    if not rows:
        raise InputError(f"{path} predicts none of the items of --split {items.split}.")
    return pl.DataFrame(rows, PREDICTIONS)


def _rows(path: Path) -> Iterator[tuple[str, Row]]:
    """Each row that is not empty, after its place in the file."""
    reading = TableReading(list(PREDICTIONS), tell=lambda note: print(note, file=sys.stderr))
    for batch in read_batches(path, reading):
        names = {n: _COLUMNS[letters(n)] for n in batch.frame.columns if letters(n) in _COLUMNS}
        if "item_id" not in names.values():
            raise InputError(f"{path} has no column item_id. It takes {', '.join(PREDICTIONS)}.")
        for line, values in zip(batch.lines, batch.frame.select(*names).iter_rows(), strict=True):
            cells = dict(zip(names.values(), map(_text, values), strict=True))
            if any(cells.values()):
                yield f"{batch.unit} {line}", cells


def _text(cell: Any) -> str:
    text = "" if cell is None else str(cell).strip()
    return "" if text.lower() in _EMPTY else text


def _with_decimal_points(rows: list[tuple[str, Row]]) -> list[tuple[str, Row]]:
    if not any(_DECIMAL_COMMA.fullmatch(cell) for _, row in rows for cell in row.values()):
        return rows
    return [(place, {n: cell.replace(",", ".") for n, cell in row.items()}) for place, row in rows]


def _covered(
    path: Path, task: str, items: pl.DataFrame, given: dict[str, Any], split: str
) -> list[str]:
    """The ids of a task's items, of which the file must have all or none."""
    ids = items["item_id"].to_list()
    missing = [item for item in ids if item not in given]
    if 0 < len(missing) < len(ids):
        raise InputError(
            f"{path} lacks {len(missing):,} of the {len(ids):,} items of {task} in --split "
            f"{split}, such as {missing[0]}. Predict them all, or name the split that you did."
        )
    return [] if missing else ids


def _number(where: str, cells: Row, name: str) -> float | None:
    if not (cell := cells.get(name)):
        return None
    try:
        number = float(cell)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{where}: `{name}` is not a plain number such as 2 or 1234.5.")
    return number


def _bits(where: str, cells: Row, name: str) -> float | None:
    bits = _number(where, cells, name)
    if bits is not None and bits < 0:
        raise InputError(
            f"{where}: `{name}` is negative. If it is a natural log-probability, divide it by "
            "-ln 2."
        )
    return bits


def _choice(where: str, cells: Row, sheets: int) -> int:
    choice = _number(where, cells, "choice")
    if choice is None or not (choice.is_integer() and 0 <= choice < sheets):
        raise InputError(
            f"{where}: `choice` must be a whole number from 0 to {sheets - 1}, since the item's "
            f"{sheets} sheets are counted from 0."
        )
    return int(choice)
