"""A home's days: new posts, `rpg build` and `rpg interest`, beside what the first day cost.

    python -m benchmarks.releases.days [--days 100] [--words 30] [--posts 1] [--keep FOLDER]

The input is that of `benchmarks.corpus.speed`. A file with several names counts once. It fails
unless the last release equals, byte for byte, one built from nothing.
"""

import argparse
import filecmp
import os
import shutil
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common import RPG, Cost, measure
from benchmarks.corpus.building import import_posts
from benchmarks.corpus.speed import prose, repeated
from warehouse import open_release
from warehouse.files import files_in
from warehouse.home import Home


def megabytes(folder: Path) -> float:
    """What `du` would say."""
    found = (
        Path(parent, name).lstat()
        for parent, folders, files in os.walk(folder)
        for name in folders + files
    )
    return sum({status.st_ino: status.st_blocks for status in found}.values()) * 512 / 1e6


def work(home: Home) -> tuple[Cost, float]:
    """What both commands cost, and the megabytes that they add to the home."""
    before = megabytes(home.root)
    costs = [measure([RPG, command], home.root) for command in ("build", "interest")]
    seconds, cpu, memory = zip(*costs, strict=True)
    return Cost(sum(seconds), sum(cpu), max(memory)), megabytes(home.root) - before


def new_posts(told: pl.DataFrame, day: int, count: int) -> pl.DataFrame:
    """Players come back, and write their own words in another order."""
    words = pl.col("text").str.split(" ")
    mixed = pl.concat_list(words.list.head(3), words.list.slice(3).list.reverse())
    return told.sample(count, seed=day).with_columns(
        text=mixed.list.join(" "),
        position=1_000_000 + day * count + pl.int_range(pl.len()),
        post_id=pl.format("new-{}-{}", pl.lit(day), pl.int_range(pl.len())),
    )


def equals_a_first_build(home: Home, folder: Path) -> bool:
    shutil.copytree(home.root, folder, ignore=shutil.ignore_patterns("artifacts", "cache"))
    measure([RPG, "build"], folder)
    ours, fresh = (Path(open_release(root).path) for root in (home.root, folder))
    names = files_in(ours)
    same = filecmp.cmpfiles(ours, fresh, names, shallow=False)[0]
    return same == names == files_in(fresh)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=100)
    parser.add_argument("--words", type=float, default=30, help="the size, in millions")
    parser.add_argument("--posts", type=int, default=1, help="new posts a day")
    parser.add_argument("--keep", type=Path, help="make the home here, and leave it")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        home = Home(options.keep or Path(folder, "home"))
        copies = list(repeated(prose(), int(options.words * 1e6)))
        for number, posts in enumerate(copies):
            import_posts(home, posts, f"copy{number}")
        told = copies[0].filter(tab="ic")
        first, stored = work(home)
        print(f"First: {first.seconds:.1f} s, {first.cpu_seconds:.1f} CPU s, {stored:.0f} MB")
        days = []
        for day in range(1, options.days + 1):
            import_posts(home, new_posts(told, day, options.posts), "copy0")
            cost, added = work(home)
            days.append(
                (cost.seconds / first.seconds, cost.cpu_seconds / first.cpu_seconds, added / stored)
            )
            if day <= 3 or day % 10 == 0 or day == options.days:
                sizes = (f"{p.name} {megabytes(p):.0f}" for p in sorted(home.root.glob("*/")))
                print(
                    f"Day {day}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} CPU s, "
                    f"{added:+.1f} MB. The home has {megabytes(home.root):.0f} MB: "
                    + ", ".join(sizes),
                    flush=True,
                )
        for name, shares in zip(
            ("time", "CPU time", "bytes"), zip(*days, strict=True), strict=True
        ):
            print(f"A day's {name}: {mean(shares):.1%} of the first's, at most {max(shares):.1%}")
        if not equals_a_first_build(home, Path(folder, "anew")):
            raise SystemExit("The last release differs from one built from nothing.")
        print("The last release equals one built from nothing.")


if __name__ == "__main__":
    main()
