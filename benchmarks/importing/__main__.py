"""Time and peak memory of `rpg import` on large files, and of its refusals of huge ones.

    python -m benchmarks.importing [INPUT ...] [--keep FOLDER]

A file that is accepted is imported twice. `peer` is the time that Polars, or Python's own `json`,
takes only to load the same file into memory.
"""

import argparse
import random
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.commands.inputs import PAPER_WORDS
from benchmarks.common import RPG, measure
from benchmarks.corpus.speed import prose, repeated
from benchmarks.importing.exports import Said, write_discord_csv, write_discord_json
from pipeline.cli.base import table

HEADER = b"story_id,tab,author,text\n"
PEERS = {
    ".parquet": "import sys, polars; polars.read_parquet(sys.argv[1])",
    ".csv": "import sys, polars; polars.read_csv(sys.argv[1])",
    ".json": "import sys, json; json.load(open(sys.argv[1]))",
}


def parquet(words: int, folder: Path) -> Path:
    """One file in PyArrow's large row groups."""
    tables = pa.concat_tables(posts.to_arrow() for posts in repeated(prose(), words))
    pq.write_table(tables, folder / "posts.parquet")
    return folder / "posts.parquet"


def csv(words: int, folder: Path) -> Path:
    pl.concat(repeated(prose(), words)).write_csv(folder / "posts.csv")
    return folder / "posts.csv"


def chat(count: int) -> Iterator[Said]:
    """One channel. Half of the messages have Markdown, and a third come through a proxy."""
    dice = random.Random(0)
    texts = prose()["text"].head(5_000).str.head(150).str.strip_chars().to_list()
    forms = ("{}", "{}", '*{}* "Stay **back**."', "*{}* @player_1")
    for number in range(count):
        player, text = dice.randrange(6), dice.choice(forms).format(dice.choice(texts))
        yield Said(number / 2, f"{'player_' if player < 4 else 'Mira '}{player}", text, player >= 4)


def packed(name: str, start: bytes, filler: bytes, megabytes: int, folder: Path) -> Path:
    with pa.output_stream(folder / name, compression="zstd") as file:
        file.write(start)
        for _ in range(megabytes):
            file.write(filler * 10**6)
    return folder / name


def huge_parquet_cell(folder: Path) -> Path:
    texts = ["Mira ran."] * 1000 + ["a" * 300_000_000]
    posts = pl.DataFrame({"story_id": 1, "tab": "ic", "author": "Wren", "text": texts})
    posts.write_parquet(folder / "cell.parquet")
    return folder / "cell.parquet"


ACCEPTED: dict[str, Callable[[Path], Path]] = {
    "paper": partial(parquet, PAPER_WORDS),
    "paper-x10": partial(parquet, 10 * PAPER_WORDS),
    "csv": partial(csv, 36_000_000),
    "discord-json": lambda folder: write_discord_json(folder, chat(1_000_000)),
    "discord-csv": lambda folder: write_discord_csv(folder, chat(1_000_000)),
}
REFUSED: dict[str, Callable[[Path], Path]] = {
    "blank-lines": partial(packed, "blank.csv.zst", b"", b"\n", 200),
    "blank-rows": partial(packed, "blank.csv.zst", HEADER, b"\n", 200),
    "csv-cell": partial(packed, "cell.csv.zst", HEADER + b"1,ic,Wren,", b"a", 1000),
    "json-cell": partial(packed, "cell.jsonl.zst", b'{"text": "', b"a", 1000),
    "parquet-cell": huge_parquet_cell,
}


def rows(name: str, folder: Path) -> Iterator[dict[str, object]]:
    folder.mkdir(exist_ok=True)
    home = folder / "home"
    shutil.rmtree(home, ignore_errors=True)
    file = next(folder.iterdir(), None) or (ACCEPTED | REFUSED)[name](folder)
    calls: dict[str, list[str | Path]] = {"import": [RPG, "import", file]}
    if name in ACCEPTED:
        calls |= {
            "again": calls["import"],
            "peer": [sys.executable, "-c", PEERS[file.suffix], file],
        }
    for call, command in calls.items():
        cost = measure(command, home, exit_code=2 if name in REFUSED else 0)
        yield {"input": name, "MB": file.stat().st_size / 1e6, "call": call, **cost._asdict()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", help=f"of {', '.join(ACCEPTED | REFUSED)}")
    parser.add_argument("--keep", type=Path, help="a folder in which files are kept and reused")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        names = arguments.inputs or ACCEPTED | REFUSED
        print(table([row for name in names for row in rows(name, folder / name)]))


if __name__ == "__main__":
    main()
