"""Hashes of raw rows. Those of a data file are kept, so an unchanged file is not read again."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from warehouse.artifacts import digest
from warehouse.files import make_private_folder, replacing
from warehouse.raw.delta import scan_files

# A row's hash is four numbers of 32 bits, so that the hashes of a story add up in any order.
HASH = [f"hash{number}" for number in range(4)]
_IDS = ("post_id", "story_id")
_ROWS = pl.Schema(dict.fromkeys(_IDS, pl.String) | dict.fromkeys(("bytes", *HASH), pl.UInt32))


def row_hashes(rows: pl.DataFrame) -> pl.DataFrame:
    import numpy as np

    # Polars' own hash may change with its version, and artifact versions must not.
    encoded = rows.select(pl.struct(pl.all()).struct.json_encode().cast(pl.Binary)).to_series()
    hashes = b"".join(hashlib.sha256(row).digest()[:16] for row in encoded)
    return pl.from_numpy(np.frombuffer(hashes, "<u4").reshape(-1, 4), HASH, orient="row")


def post_hashes(
    files: Sequence[str], stored: pl.Schema, content: list[str], cache: Path
) -> Iterator[pl.DataFrame]:
    """File by file, each visible row's ids, its text's `bytes`, and its content's hash."""

    def hashed(file: str) -> pl.DataFrame:
        visible = scan_files([file], stored).filter(pl.col("removed_at").is_null())
        batches = visible.select(content).collect_batches(chunk_size=5_000)
        size = pl.col("text").str.len_bytes().fill_null(0)
        rows = (batch.select(*_IDS, bytes=size).hstack(row_hashes(batch)) for batch in batches)
        return pl.concat([_ROWS.to_frame(), *rows])

    yield _ROWS.to_frame()
    yield from for_each_file(files, hashed, [content, _ROWS.names()], cache)


def for_each_file(
    files: Sequence[str], compute: Callable[[str], pl.DataFrame], recipe: object, cache: Path
) -> Iterator[pl.DataFrame]:
    """What `compute` gives for each data file, from `cache` as long as `recipe` is the same."""
    # Delta Lake gives each data file a name of its own, and never changes one.
    kept = {
        cache / f"{path.parts[-3]}-{digest([path.name, recipe])}.parquet": str(path)
        for path in map(Path, files)
    }
    with suppress(OSError):
        for source in {Path(file).parts[-3] for file in files}:
            for old in set(cache.glob(f"{source}-{'?' * 16}.parquet")) - kept.keys():
                old.unlink()
    return (_cached(entry, file, compute) for entry, file in kept.items())


def _cached(entry: Path, file: str, compute: Callable[[str], pl.DataFrame]) -> pl.DataFrame:
    with suppress(OSError, pl.exceptions.PolarsError):
        return pl.read_parquet(entry, glob=False, hive_partitioning=False)
    rows = compute(file)
    with suppress(OSError):  # A read-only home can still be inspected.
        make_private_folder(entry.parent)
        with replacing(entry) as draft:
            rows.write_parquet(draft, compression_level=1, statistics=False)
    return rows
