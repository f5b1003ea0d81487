"""One import from start to end: read every file, check every row, and then commit."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from pipeline.importers import formats, storing
from pipeline.importers.formats import table
from pipeline.importers.options import ImportOptions, ImportReport
from pipeline.importers.spool import Spool
from pipeline.importers.threads.posts import Exports
from warehouse import raw
from warehouse.errors import InputError
from warehouse.home import Home


def run_import(
    home: Home, files: Sequence[Path], source: str, options: ImportOptions, report: ImportReport
) -> dict[str, int]:
    _check_source(home, source)
    paths = {
        path: formats.export_format(path, options.encoding) for path in formats.files_named(files)
    }
    if (options.tabs or options.games) and not any(paths.values()):
        raise InputError(
            "--tab and --game choose among an export's threads, and these files are tables. "
            "For a table, use --set tab=TAB or --set story_id=NAME."
        )
    with home.lock("imports"), home.lock(f"raw-{source}"), _workspace(home) as folder:
        rows = Spool(folder / "rows")
        exports = Exports(home, source, options, folder / "messages", report)
        for number, (path, export) in enumerate(paths.items()):
            if export:
                exports.read(path, export)
                continue
            for batch in table.read(path, options, report.notes.append):
                rows.add(_conform(batch.with_columns(file=number, was_read=True)))
        for batch in exports.posts():
            rows.add(_conform(batch.with_columns(file=len(paths), had_markup=False)))
        if not len(rows):
            raise InputError(f"There is no post to import. {' '.join(report.notes)}".strip())
        counts = storing.store(home, source, rows, folder, replace=options.replace)
    if outdated := counts.pop("outdated"):
        report.notes.append(
            f"{outdated:,} posts with markup stay as an earlier version stored them. "
            "Add --replace to read them anew."
        )
    return counts


def _check_source(home: Home, source: str) -> None:
    if source.lower() == raw.CRAWL_SOURCE:
        raise InputError(f"The source {source!r} is the crawl's. Choose another --source.")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", source):
        raise InputError(
            f"The source {source!r} must be up to 64 letters, digits, dots, hyphens and "
            "underscores, and start with a letter or digit."
        )
    # A source is a folder, and some file systems ignore letter case.
    for stored in raw.sources(home):
        if stored != source and stored.lower() == source.lower():
            raise InputError(f"There is a source {stored!r}. Use that spelling, or another name.")


@contextmanager
def _workspace(home: Home) -> Iterator[Path]:
    """In the home, since the system's temporary folder may be memory. A killed import leaves it."""
    folder = home.cache / "import"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _conform(batch: pl.DataFrame) -> pl.DataFrame:
    return raw.conform(batch, storing.ROWS)
