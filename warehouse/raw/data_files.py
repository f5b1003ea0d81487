"""Write a Delta table's Parquet files from a stream, which the library would hold in memory."""

import json
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import polars as pl
from deltalake.transaction import AddAction, RemoveAction

from warehouse.files import flush

# Changing one row rewrites its file.
FILE_BYTES = 64 << 20
_NEVER_REPEATED = ("post_id", "text", "html")


@contextmanager
def new_files(folder: Path, rows: Iterable[pl.DataFrame]) -> Iterator[list[AddAction]]:
    """Yield the actions that add the rows. The files are deleted if anything fails meanwhile."""
    import pyarrow.parquet as pq

    folder.mkdir(parents=True, exist_ok=True)
    tables = (batch.to_arrow() for batch in rows if batch.height)
    files: list[Path] = []
    try:
        for first in tables:
            files.append(folder / f"part-{len(files):05}-{uuid.uuid4()}.snappy.parquet")
            repeating = [name for name in first.column_names if name not in _NEVER_REPEATED]
            options = {
                "use_dictionary": repeating,
                "write_statistics": False,
                "store_schema": False,
            }
            with pq.ParquetWriter(files[-1], first.schema, **options) as writer:
                size = 0
                for table in chain([first], tables):
                    writer.write_table(table)
                    if (size := size + table.nbytes) > FILE_BYTES:
                        break
            flush(files[-1])
        yield list(map(_addition, files))
    except BaseException:
        for file in files:
            file.unlink(missing_ok=True)
        raise


def removal(file: Path) -> RemoveAction:
    return RemoveAction(file.name, True, _now(), file.stat().st_size, {})


def _addition(file: Path) -> AddAction:
    import pyarrow.parquet as pq

    statistics = json.dumps({"numRecords": pq.read_metadata(file).num_rows})
    return AddAction(file.name, file.stat().st_size, {}, _now(), True, statistics)


def _now() -> int:
    return int(time.time() * 1000)
