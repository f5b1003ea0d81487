"""Bring posts from files into a home's raw tables. `formats` has a file for each kind of file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pipeline.importers.options import ImportOptions, ImportReport
from warehouse.home import Home

__all__ = ["ImportOptions", "ImportReport", "import_files"]


def import_files(
    home: Home,
    files: Sequence[Path],
    source: str = "import",
    columns: Mapping[str, str] | None = None,
    *,
    report: ImportReport | None = None,
    **options: Any,
) -> dict[str, int]:
    """Add the posts in `files`: all of them or, if anything is wrong, none.

    `columns` maps our column names to the files' headers; `options` are those of `ImportOptions`.
    Returns the files' `stories` and `posts`, and how many posts were `added`, `replaced`,
    `unchanged` and `forgotten`. What the import decided and left out is added to `report`.
    """
    from pipeline.importers.importing import run_import  # It loads Polars.

    chosen = ImportOptions(columns or {}, **options)
    return run_import(home, files, source, chosen, report or ImportReport())
