"""The release of Louis and Sutton's corpus, read from a second-hand description of its format."""

from pathlib import Path

import polars as pl

from warehouse.errors import InputError
from warehouse.tabular import Rows, inner_name, read_text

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


def read_ddd(path: Path, encoding: str | None) -> Rows:
    sheets = inner_name(path).lower().endswith(SHEETS_SUFFIX)
    names = _SHEET_CELLS if sheets else _POST_CELLS
    rows: list[list[str]] = []
    lines = []
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        if not line.strip() or (not rows and line.lower().startswith("thread_id\t")):
            continue
        cells = line.rstrip("\r").split("\t")
        if len(cells) != len(names) or not cells[0].strip().isdigit():
            raise InputError(
                f"{path}, line {number}: this file of the paper's release should have "
                f"{len(names)} cells between tabs, the first a thread number, but the line has "
                f"{len(cells)}, the first {cells[0][:20]!r}."
            )
        rows.append(cells)
        lines.append(number)
    frame = pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row").with_columns(
        tab=pl.lit("char" if sheets else "ic"),
        text=pl.col("text").str.replace_all(_LINE_BREAK, "\n", literal=True),
    )
    # The release's own post_id is a place in the thread; only web_id is unique.
    return Rows(frame if sheets else frame.with_columns(post_id="web_id"), lines)
