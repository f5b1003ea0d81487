"""Bring posts from files into a home's raw tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from warehouse.home import Home


def import_files(
    home: Home,
    files: Sequence[Path],
    source: str = "import",
    columns: Mapping[str, str] | None = None,
    **options: Any,
) -> dict[str, int]:
    """Add the posts in `files`: all of them or, if anything is wrong, none.

    `columns` maps our column names to the files' headers; `options` are those of `ImportOptions`.
    Returns the files' `stories` and `posts`, and how many posts were `added`, `replaced`,
    `unchanged` and `forgotten`.
    """
    from pipeline.importers.reading import ImportOptions, read_posts
    from pipeline.importers.storing import check_source, store

    check_source(home, source)
    chosen = ImportOptions(columns or {}, **options)
    return store(home, source, read_posts(files, chosen), replace=chosen.replace)
