"""The release of Louis and Sutton's corpus, read from a second-hand description of its format."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from warehouse.errors import InputError
from warehouse.tabular import Rows, TableReading, grid, inner_name
from warehouse.tabular.rows import MAX_ROW_CHARACTERS, TOO_LONG
from warehouse.tabular.streams import open_text

SHEETS_SUFFIX = ".charinfo"
_POST_CELLS = ("story_id", "position", "web_id", "author", "joined", "post_count", "text")
_SHEET_CELLS = ("story_id", "author", "dummy", "text")
_LINE_BREAK = "#@#"


def is_ddd(path: Path) -> bool:
    name = inner_name(path).lower()
    return name == "dddc.txt" or name.endswith(SHEETS_SUFFIX) or _sheets_of(path).is_file()


def with_sheets(path: Path) -> list[Path]:
    """The file, and the file of sheets that goes with it if it lies beside it."""
    return [path, _sheets_of(path)] if _sheets_of(path).is_file() else [path]


def _sheets_of(path: Path) -> Path:
    name = inner_name(path)
    return path.parent / (name + SHEETS_SUFFIX + path.name.removeprefix(name))


def read(path: Path, encoding: str | None) -> Iterator[Rows]:
    sheets = inner_name(path).lower().endswith(SHEETS_SUFFIX)
    names = _SHEET_CELLS if sheets else _POST_CELLS
    rows = grid.filled_rows(path, _cells(path, encoding, len(names)), "line")
    for batch in grid.batches(path, list(names), rows, TableReading(names), "line"):
        frame = batch.frame.with_columns(
            tab=pl.lit("char" if sheets else "ic"),
            text=pl.col("text").str.replace_all(_LINE_BREAK, "\n", literal=True),
        )
        # The release's own post_id is a place in the thread; only web_id is unique.
        yield Rows(frame if sheets else frame.with_columns(post_id="web_id"), batch.lines)


def _cells(path: Path, encoding: str | None, width: int) -> Iterator[grid.NumberedRow]:
    with open_text(path, encoding, newline="\n") as text:
        for number, line in enumerate(iter(partial(text.readline, MAX_ROW_CHARACTERS), ""), 1):
            if len(line) == MAX_ROW_CHARACTERS:
                raise InputError(f"{path}, line {number}: {TOO_LONG}.")
            is_post = line.strip() and not line.lower().startswith("thread_id\t")
            cells = line.rstrip("\r\n").split("\t") if is_post else []
            if cells and (len(cells) != width or not cells[0].strip().isdigit()):
                raise InputError(
                    f"{path}, line {number}: this file of the paper's release should have "
                    f"{width} cells between tabs, the first a thread number, but the line has "
                    f"{len(cells)}{', and no number first' * (len(cells) == width)}."
                )
            yield number, cells
