"""Read the files of one import into one checked frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pipeline.importers import cells, ddd
from warehouse.errors import InputError
from warehouse.tabular import Reading, read_batches


@dataclass(frozen=True)
class ImportOptions:
    columns: Mapping[str, str]
    encoding: str | None = None
    date_order: str | None = None
    """dmy or mdy, for a file whose dates could be either."""
    replace: bool = False
    """Whether a post may replace a stored one that has its id and other content."""

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.columns) - set(cells.COLUMNS)):
            raise InputError(
                f"There is no column {unknown[0]!r} to import into. Write OURS=YOURS, where OURS "
                f"is one of {', '.join(cells.COLUMNS)}."
            )
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"The date order is dmy or mdy, not {self.date_order!r}.")


def read_posts(files: Sequence[Path], options: ImportOptions) -> pl.DataFrame:
    """The rows of all files, each with its `place` and the number of its `file`."""
    if not files:
        raise InputError("Name at least one file to import.")
    paths = {path.resolve(): path for file in files for path in ddd.with_sheets(Path(file))}
    return pl.concat(
        _read_file(path, options).with_columns(file=pl.lit(number))
        for number, path in enumerate(paths.values())
    )


def _read_file(path: Path, options: ImportOptions) -> pl.DataFrame:
    if ddd.is_ddd(path):
        return cells.clean(path, ddd.read_ddd(path, options.encoding), {}, None)
    reading = Reading([*cells.COLUMNS, *options.columns.values()], options.encoding)
    return pl.concat(
        cells.clean(path, rows, options.columns, options.date_order)
        for rows in read_batches(path, reading)
    )
