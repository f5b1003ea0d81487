"""Check a batch of rows and give every cell its one spelling.

Each row carries its `origin`, such as "posts.csv, line", and its `line`. Errors name these and the
column. A cell goes only into an error's note, which the terminal shows and Dagster does not store.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NoReturn

import polars as pl

from pipeline.importers import dates
from pipeline.importers.options import COLUMNS
from warehouse import raw
from warehouse.errors import InputError

MAX_TEXT_CHARACTERS = 5_000_000
MAX_NAME_CHARACTERS = 500
MAX_LABEL_CHARACTERS = 10_000

TAB_SPELLINGS = {
    **dict.fromkeys(("ic", "in_character"), "ic"),
    **dict.fromkeys(("char", "chars", "character", "characters"), "char"),
    **dict.fromkeys(("ooc", "out_of_character"), "ooc"),
}
_LIMITS = {
    **dict.fromkeys(("story_id", "post_id", "author", "character"), MAX_NAME_CHARACTERS),
    **dict.fromkeys(("title", "url", "web_id"), MAX_LABEL_CHARACTERS),
    "text": MAX_TEXT_CHARACTERS,
}
_NUMBERED = ("story_id", "post_id", "position", "web_id")
# What R, pandas and databases write in an empty cell. A handle or a text can be any of these.
_NOTHING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N", "-")
_GROUPED = r"^[1-9][0-9]{0,2}(?:[,.' \u202f][0-9]{3})+$"


def place(rows: pl.DataFrame, suffix: str = "") -> str:
    return f"{rows['origin' + suffix][0]} {rows['line' + suffix][0]}"


def refuse(rows: pl.DataFrame, problem: str, cell: object = None) -> NoReturn:
    """Name the first of some bad rows, and count those near it."""
    others = f" (At least {rows.height - 1:,} more like it.)" if rows.height > 1 else ""
    error = InputError(f"{place(rows)}: {problem}.{others} Nothing was imported.")
    if cell:
        error.add_note(f"The cell begins {str(cell)[:40]!r}.")
    raise error from None


def check(rows: pl.DataFrame, name: str, bad: pl.Expr, problem: str) -> None:
    if (found := rows.filter(bad)).height:
        refuse(found, f"{name} {problem}", found[name][0] if name in found.columns else None)


def check_lengths(rows: pl.DataFrame) -> None:
    for name, limit in _LIMITS.items():
        if name in rows.columns:
            check(rows, name, pl.col(name).str.len_chars() > limit, f"is over {limit:,} characters")


def tidy(cells: pl.Series) -> pl.Series:
    """Text without the differences that nobody sees."""
    beyond_ascii = pl.when(cells.str.len_bytes() > cells.str.len_chars()).then(cells)
    odd = pl.select(
        beyond_ascii.str.contains(r"[\u00a0\p{M}\u1100-\u11ff]") | cells.str.contains(r"[\r\x00]")
    ).to_series()
    if odd.any():
        # Normalising is slow, and only matters where a letter comes in pieces.
        even = pl.when(odd).then(cells).str.replace_all(r"\r+\n?", "\n")
        even = even.str.replace_many({"\u00a0": " ", "\0": ""}).str.normalize("NFC")
        cells = pl.select(pl.coalesce(even, cells)).to_series()
    return cells.str.strip_chars()


class Conventions:
    """What only a whole column can settle. The file is read again if a batch raises the doubt."""

    def __init__(
        self, batches: Callable[[], Iterator[pl.DataFrame]], date_order: str | None
    ) -> None:
        self._batches, self._date_order = batches, date_order

    @cached_property
    def date_order(self) -> str | None:
        orders = (dates.order_shown(_time_cells(rows["posted_at"])) for rows in self._batches())
        return self._date_order or next(filter(None, orders), None)

    @cached_property
    def columns_with_fractions(self) -> set[str]:
        found = set()
        for rows in self._batches():
            for name in _NUMBERED:
                cells = without_decoration(pl.col(name).cast(pl.String).str.strip_chars())
                fraction = cells.str.contains(r"^[0-9]+[.,][0-9]+$") & ~cells.str.contains(_GROUPED)
                found |= {name} if rows.select(fraction.any()).item() else set()
        return found


def clean(rows: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    """`rows` has all of COLUMNS."""
    rows = rows.with_columns(
        _text(rows, name) for name in COLUMNS if name not in ("tags", "posted_at")
    )
    rows = rows.with_columns(
        _blank_to_null(pl.col("story_id", "tab", "author", "title"), ("",)),
        _blank_to_null(pl.col("post_id", "position", "web_id", "url", "character"), _NOTHING),
    )
    rows = rows.with_columns(_number_like(rows, name, conventions) for name in _NUMBERED)
    tab = pl.col("tab").str.to_lowercase().str.replace_all(r"[\s_-]+", "_")
    tab = tab.replace_strict(TAB_SPELLINGS, default=None, return_dtype=pl.String)
    position = pl.col("position").cast(pl.Int32, strict=False)
    for name in ("story_id", "tab", "text"):
        check(rows, name, pl.col(name).is_null(), "is missing")
    check(rows, "tab", tab.is_null(), "is not one of ic, char and ooc")
    misplaced = pl.col("position").is_not_null() & (position.fill_null(-2) < -1)
    check(rows, "position", misplaced, "is not a whole number from 0 (or -1 for a 0th post)")
    check(rows, "author", pl.col("author").is_null() & position.ne_missing(-1), "is missing")
    check_lengths(rows)
    return rows.with_columns(
        tab=tab,
        position=position,
        posted_at=times(rows, "posted_at", lambda: conventions.date_order),
        tags=tag_lists(rows["tags"]),
    )


def times(rows: pl.DataFrame, name: str, date_order: Callable[[], str | None]) -> pl.Series:
    if rows[name].dtype in (pl.Datetime, pl.Date):
        return rows[name].cast(raw.TIME)
    cells = _time_cells(_text(rows, name))
    try:
        return dates.parse_column(cells, date_order)
    except dates.BadTimeError as error:
        refuse(rows.filter(cells == error.value), f"{name} {error}", error.value)


def nested(lists: Sequence[object], dtype: pl.List) -> pl.Series:
    """A column of lists of structs. Through JSON it is many times quicker to build."""
    return pl.Series([json.dumps(lists)]).str.json_decode(pl.List(dtype)).explode()


def tag_lists(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.List:
        return cells.cast(pl.List(pl.String))
    cells = cells.cast(pl.String)
    distinct = cells.unique().drop_nulls()
    lists = pl.Series([_split_tags(cell) for cell in distinct], dtype=pl.List(pl.String))
    known = pl.DataFrame({"cell": distinct, "tags": lists})
    return cells.to_frame("cell").join(known, on="cell", how="left", maintain_order="left")["tags"]


def _text(rows: pl.DataFrame, name: str) -> pl.Series:
    try:
        return tidy(rows[name].cast(pl.String))
    except pl.exceptions.PolarsError:
        refuse(rows.head(1), f"{name} holds {rows[name].dtype.base_type()}, not text")


def _time_cells(cells: pl.Series) -> pl.Series:
    cells = cells.cast(pl.String).str.replace_all(r"\s\s+|[^\S ]", " ").str.strip_chars()
    return pl.select(pl.when(~cells.is_in(_NOTHING)).then(cells)).to_series()


def _blank_to_null(cells: pl.Expr, blanks: tuple[str, ...]) -> pl.Expr:
    return pl.when(~cells.is_in(blanks)).then(cells).name.keep()


def without_decoration(cells: pl.Expr) -> pl.Expr:
    cells = cells.str.replace(r"""^(?:'([0-9]+)|="([0-9]+)")$""", "${1}${2}")
    return cells.str.replace(r"^(-?[0-9][0-9,.' \u202f]*)[.,]00?$", "${1}")


def _number_like(rows: pl.DataFrame, name: str, conventions: Conventions) -> pl.Series:
    """Undo what spreadsheets do to whole numbers: 1200.0, 1,200, '1200 and ="1200"."""
    if not rows[name].str.contains(r"[,.' \u202f=+]").any():
        return rows[name]
    rounded = pl.col(name).str.contains(r"^[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+$")
    check(rows, name, rounded, "was rounded by a spreadsheet. Format the column as text")
    cells = rows.select(without_decoration(pl.col(name))).to_series()
    grouped = cells.str.contains(_GROUPED).fill_null(False)
    # 1.234 is a thousand only in a column that holds no other kind of fraction.
    if not grouped.any() or name in conventions.columns_with_fractions:
        return cells
    return cells.str.replace_all("[^0-9]", "").zip_with(grouped, cells)


def _split_tags(cell: str) -> list[str]:
    """A JSON list, a list as Python prints it, or tags between commas, semicolons or bars."""
    try:
        if isinstance(tags := json.loads(cell), list):
            return [str(tag) for tag in tags]
    except (ValueError, RecursionError):
        pass
    return [tag for part in re.split(r"[,;|]|' +'", cell) if (tag := part.strip(" []'\"\t"))]
