"""A table with a row for each post: Parquet, CSV, TSV, JSON or Excel."""

from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from pipeline.importers import cells
from pipeline.importers.formats import ddd
from pipeline.importers.markup import with_plain_text
from pipeline.importers.options import COLUMNS, REQUIRED, ImportOptions
from warehouse.errors import InputError
from warehouse.tabular import Rows, TableReading, read_batches
from warehouse.tabular.rows import letters


def read(path: Path, options: ImportOptions, tell: Callable[[str], None]) -> Iterator[pl.DataFrame]:
    """Checked batches of COLUMNS, as plain text."""
    conventions = cells.Conventions(
        lambda: _batches(path, options, lambda note: None), options.date_order
    )
    has_rows = has_text = False
    for batch in _batches(path, options, tell):
        rows = cells.clean(batch, conventions)
        has_rows, has_text = True, has_text or bool(rows["text"].str.len_bytes().sum())
        yield with_plain_text(rows, options.markup or "auto")
    if not has_rows:
        raise InputError(f"{path} holds no rows.")
    if not has_text:
        raise InputError(
            f"{path} holds no text. If another column has it, use --column text=HEADER."
        )


def _batches(
    path: Path, options: ImportOptions, tell: Callable[[str], None]
) -> Iterator[pl.DataFrame]:
    if ddd.is_ddd(path):
        source, columns = ddd.read(path, options.encoding), {}
    else:
        columns = dict(options.columns)
        reading = TableReading(
            [*COLUMNS, *columns.values()], options.encoding, only_expected=True, tell=tell
        )
        source = read_batches(path, reading)
    seen: set[str] = set()
    for rows in source:
        found = _headers_for(rows, columns)
        # In JSON a key may first come up late, so only a sheet or a first batch must have all.
        is_later_json = bool(seen) and rows.unit == "line"
        seen |= {*found, *options.constants}
        for name in () if is_later_json else REQUIRED:
            if name not in found and name not in options.constants:
                raise _no_column(path, rows, name, columns)
        if rows.lines and (batch := _select(path, rows, found, options)).height:
            yield batch
    if seen and (unseen := set(columns) - seen):
        raise _no_column(path, rows, min(unseen), columns)


def _headers_for(rows: Rows, columns: dict[str, str]) -> dict[str, str]:
    by_letters = {letters(header): header for header in rows.frame.columns}
    # With several files, a mapping may be meant for only some of them.
    return {
        name: header
        for name in COLUMNS
        if (
            header := by_letters.get(letters(columns.get(name, name)))
            or by_letters.get(letters(name))
        )
    }


def _select(path: Path, rows: Rows, found: dict[str, str], options: ImportOptions) -> pl.DataFrame:
    """All of COLUMNS, in the rows that hold anything."""
    given = {name: rows.frame[header] for name, header in found.items()}
    batch = pl.DataFrame({"line": pl.Series(rows.lines, dtype=pl.Int64), **given})
    filled = [
        pl.col(name).str.contains(r"\S")
        if batch[name].dtype == pl.String
        else pl.col(name).is_not_null()
        for name in REQUIRED
        if name in found
    ]
    return (
        batch.filter(pl.any_horizontal(filled))
        .with_columns(
            *(pl.lit(None, pl.String).alias(name) for name in set(COLUMNS) - set(found)),
            origin=pl.lit(f"{path}, {rows.unit}"),
        )
        .with_columns(pl.lit(value).alias(name) for name, value in options.constants.items())
    )


def _no_column(path: Path, rows: Rows, name: str, columns: dict[str, str]) -> InputError:
    shown = ", ".join(header[:30] for header in rows.headers[:30])
    has = f"its columns are {shown}" if shown else "it has no header that we know"
    may_be_set = name in ("story_id", "tab")
    constant = f", or give all rows one value with --set {name}=VALUE" if may_be_set else ""
    return InputError(
        f"{path} has no column {columns.get(name, name)!r}; {has}. "
        f"Say which one to use with --column {name}=HEADER{constant}."
    )
