"""Check one file's rows and give every cell its one spelling."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

import polars as pl

from pipeline.importers.dates import BadTimeError, parse_times
from warehouse.errors import InputError
from warehouse.tabular import Rows, column_name

REQUIRED = ("story_id", "tab", "author", "text")
OPTIONAL = ("post_id", "position", "title", "tags", "posted_at", "character", "web_id", "url")
COLUMNS = REQUIRED + OPTIONAL

MAX_TEXT_CHARACTERS = 5_000_000
MAX_NAME_CHARACTERS = 500

_TABS = {
    **dict.fromkeys(("ic", "in_character"), "ic"),
    **dict.fromkeys(("char", "chars", "character", "characters"), "char"),
    **dict.fromkeys(("ooc", "out_of_character"), "ooc"),
}
# What R, pandas and databases write in an empty cell. A handle or a text can be any of these.
_NOTHING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N", "-")
_TIME = pl.Datetime("us", "UTC")


def refuse(rows: pl.DataFrame, problem: str) -> NoReturn:
    """Name the first of some bad rows by its `place`, and count the rest."""
    others = f" ({rows.height - 1} more like it.)" if rows.height > 1 else ""
    raise InputError(f"{rows['place'][0]}: {problem}.{others} Nothing was imported.")


def clean(
    path: Path, rows: Rows, columns: Mapping[str, str], date_order: str | None
) -> pl.DataFrame:
    """A frame of COLUMNS and `place`, which names each row's file and line."""
    frame = _select(path, rows.frame, columns).with_columns(
        place=f"{path}, {rows.unit} " + pl.Series(rows.lines, dtype=pl.Int64).cast(pl.String)
    )
    frame = frame.with_columns(
        _text(path, frame[name]) for name in COLUMNS if name not in ("tags", "posted_at")
    ).filter(pl.any_horizontal(pl.col(*REQUIRED).str.len_bytes() > 0))
    frame = frame.with_columns(
        _blank_to_null(pl.col("story_id", "tab", "author", "title"), ("",)),
        _blank_to_null(pl.col("post_id", "position", "web_id", "url", "character"), _NOTHING),
    )
    frame = frame.with_columns(
        _number_like(frame, name) for name in ("story_id", "post_id", "position", "web_id")
    )
    tab = pl.col("tab").str.to_lowercase().str.replace_all(r"[\s_-]+", "_")
    tab = tab.replace_strict(_TABS, default=None, return_dtype=pl.String)
    position = pl.col("position").cast(pl.Int32, strict=False)
    for name in ("story_id", "tab", "text"):
        _check(frame, name, pl.col(name).is_null(), "is missing")
    if not frame["text"].str.len_bytes().sum():
        raise InputError(
            f"{path} holds no text. If another column has it, use --column text=HEADER."
        )
    _check(frame, "tab", tab.is_null(), "is not one of ic, char and ooc")
    misplaced = pl.col("position").is_not_null() & (position.fill_null(-2) < -1)
    _check(frame, "position", misplaced, "is not a whole number from 0 (or -1 for a 0th post)")
    _check(frame, "author", pl.col("author").is_null() & position.ne_missing(-1), "is missing")
    for name in ("story_id", "post_id", "author", "character", "text"):
        limit = MAX_TEXT_CHARACTERS if name == "text" else MAX_NAME_CHARACTERS
        _check(frame, name, pl.col(name).str.len_chars() > limit, f"is over {limit:,} characters")
    return frame.with_columns(
        tab=tab,
        position=position.cast(pl.Int64),
        posted_at=_times(frame, date_order),
        tags=_tags(frame["tags"]),
    )


def _select(path: Path, frame: pl.DataFrame, columns: Mapping[str, str]) -> pl.DataFrame:
    if frame.is_empty():
        raise InputError(f"{path} holds no rows.")
    by_letters = {header.replace("_", ""): header for header in frame.columns}
    chosen = {}
    for name in COLUMNS:
        wanted = [column_name(columns[name])] if name in columns else []
        # With several files, a mapping may be meant for only some of them.
        found = [
            h for spelling in (*wanted, name) if (h := by_letters.get(spelling.replace("_", "")))
        ]
        if not found and (wanted or name in REQUIRED):
            raise InputError(
                f"{path} has no column {columns.get(name, name)!r}; its columns are "
                f"{', '.join(header[:30] for header in frame.columns[:30])}. "
                f"Say which one to use with --column {name}=HEADER."
            )
        chosen[name] = pl.col(found[0]) if found else pl.lit(None, pl.String)
    return frame.select(**chosen)


def _text(path: Path, cells: pl.Series) -> pl.Series:
    try:
        cells = cells.cast(pl.String)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path}: {cells.name} holds {cells.dtype}, not text.") from error
    cells = cells.str.replace_all(r"\r+\n?", "\n").str.replace_many({"\u00a0": " ", "\0": ""})
    # Normalising is slow, and only matters where a letter comes in pieces.
    pieced = pl.when(cells.str.contains(r"[\p{M}\u1100-\u11ff]")).then(cells)
    composed = pl.select(pl.coalesce(pieced.str.normalize("NFC"), cells)).to_series()
    return composed.str.strip_chars()


def _blank_to_null(cells: pl.Expr, blanks: tuple[str, ...]) -> pl.Expr:
    return pl.when(~cells.is_in(blanks)).then(cells).name.keep()


def _check(frame: pl.DataFrame, name: str, bad: pl.Expr, problem: str) -> None:
    rows = frame.filter(bad)
    if rows.height:
        value = rows[name][0]
        refuse(rows, f"{name} {problem}" if value is None else f"{name} {value[:40]!r} {problem}")


def _number_like(frame: pl.DataFrame, name: str) -> pl.Expr:
    """Undo what spreadsheets do to whole numbers: 1200.0, 1,200, '1200 and ="1200"."""
    cells = pl.col(name).str.replace(r"""^(?:'([0-9]+)|="([0-9]+)")$""", "${1}${2}")
    rounded = cells.str.contains(r"^[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+$")
    _check(frame, name, rounded, "was rounded by a spreadsheet. Format the column as text")
    cells = cells.str.replace(r"^(-?[0-9][0-9,.' \u202f]*)[.,]00?$", "${1}")
    grouped = cells.str.contains(r"^[1-9][0-9]{0,2}(?:[,.' \u202f][0-9]{3})+$")
    # 1.234 is a thousand only in a column that holds no other kind of fraction.
    fractions = (cells.str.contains(r"^[0-9]+[.,][0-9]+$") & ~grouped).any()
    plain = cells.str.replace_all("[^0-9]", "")
    return pl.when(grouped & ~fractions).then(plain).otherwise(cells).alias(name)


def _times(frame: pl.DataFrame, date_order: str | None) -> pl.Series:
    cells = frame["posted_at"]
    if cells.dtype in (pl.Datetime, pl.Date):
        return cells.cast(_TIME)
    cells = cells.cast(pl.String).str.replace_all(r"\s+", " ").str.strip_chars()
    values = cells.filter(~cells.is_in(_NOTHING)).unique(maintain_order=True)
    try:
        times = parse_times(values, date_order)
    except BadTimeError as error:
        refuse(frame.filter(cells == error.value), f"posted_at {error.value[:40]!r} {error}")
    return pl.Series([times.get(cell) for cell in cells], dtype=_TIME)


def _tags(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.List:
        return cells.cast(pl.List(pl.String))
    cells = cells.cast(pl.String)
    lists = {cell: _split_tags(cell) for cell in cells.unique().drop_nulls()}
    return pl.Series([lists.get(cell) for cell in cells], dtype=pl.List(pl.String))


def _split_tags(cell: str) -> list[str]:
    """A JSON list, a list as Python prints it, or tags between commas, semicolons or bars."""
    try:
        if isinstance(tags := json.loads(cell), list):
            return [str(tag) for tag in tags]
    except (ValueError, RecursionError):
        pass
    return [tag for part in re.split(r"[,;|]|' +'", cell) if (tag := part.strip(" []'\"\t"))]
