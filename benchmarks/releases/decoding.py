"""Everything that can be read out of a home, whatever the format of each file."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl


def decode(path: Path) -> str:
    data = path.read_bytes()
    if data[:4] == b"PAR1":
        rows = pl.read_parquet(data).rows()
        data += "\n".join(str(cell) for row in rows for cell in row).encode()
    elif data[:2] == b"\x1f\x8b":
        data = gzip.decompress(data)
    elif data[:6] == b"SQLite":
        # The raw bytes show deleted rows; the dump shows text that pages cut in two.
        with closing(sqlite3.connect(path)) as database:
            data += "\n".join(database.iterdump()).encode()
    return data.decode(errors="replace").lower()


def decode_all(folder: Path) -> dict[str, str]:
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {
        name: f"{name.lower()}\n{decode(path)}"
        for path in paths
        if path.exists() and (name := str(path.relative_to(folder)))
    }


def holders(folder: Path, *needles: str) -> dict[str, list[str]]:
    """For each of the texts, the files that hold it."""
    files = decode_all(folder)
    return {
        needle: found
        for needle in needles
        if (found := [name for name, text in files.items() if needle.lower() in text])
    }
