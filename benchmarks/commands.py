"""Every command as users call it, with peak memory, on inputs that nothing was tuned to.

    python -m benchmarks.commands [INPUT ...] [--keep FOLDER]

`start-up` is the quick commands beside a bare `import dagster`. The other inputs each go from an
import to a report. Training is cut to three seconds a model, so its row shows the cost around it.
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common import RPG, Cost, measure, shared
from benchmarks.corpus.speed import prose, repeated, shapes
from pipeline.cli.base import table
from rpg_crawler.sample.games import sample_posts
from warehouse.artifacts import Store
from warehouse.home import Home

PAPER_WORDS = 30_000_000
STORY = "Ana lit the lamp and hid the key. The storm came at night. Ana found the key again.\n"
READ_ALL = (
    "import sys, warehouse; sum(len(p.text) for p in warehouse.open_release(sys.argv[1]).posts())"
)
LOAD_DEFINITIONS = "from pipeline.defs import defs; defs().get_repository_def()"

Call = tuple[str, list[str | Path]]

INPUTS: dict[str, Callable[[], Iterable[pl.DataFrame]]] = {
    "sample": lambda: [sample_posts()],
    "comics": lambda: [pl.read_parquet(shared() / "data" / "comics" / "posts.parquet")],
    "long-game": lambda: [shapes(prose())["one 5,000-post game"]],
    "tiny-games": lambda: [shapes(prose())["10,000 tiny games"]],
    "long-post": lambda: [shapes(prose())["a 150,000-character post"]],
    "paper": lambda: repeated(prose(), PAPER_WORDS),
    "paper-x10": lambda: repeated(prose(), 10 * PAPER_WORDS),
}
# The rest have one story, or repeat their stories, which leaves no text to train on.
TRAINED = {"sample", "comics"}


def pipeline_calls(name: str, folder: Path) -> Iterator[Call]:
    files = []
    for number, posts in enumerate(INPUTS[name]()):
        files.append(folder / f"{number}.parquet")
        posts.drop("post_id", strict=False).write_parquet(files[-1])
    yield "import", [RPG, "import", *files]
    yield "build", [RPG, "build"]
    yield "build, nothing new", [RPG, "build"]
    release = Store(Home(folder / "home")).current("corpus")
    assert release
    story, author = (
        pl.scan_parquet(release.path / "posts.parquet")
        .select("story_id", "author_id")
        .head(1)
        .collect()
        .row(0)
    )
    yield "interest", [RPG, "interest"]
    if name in TRAINED:
        yield "train", [RPG, "train", "--minutes", "0.05"]
        yield "evaluate", [RPG, "evaluate"]
        yield "generate", [RPG, "generate", "action-lms", "--prime", "ENT", "--context", "brave"]
    yield "report", [RPG, "report"]
    yield "status", [RPG, "status"]
    yield "show", [RPG, "show", story]
    yield "read all posts", [sys.executable, "-c", READ_ALL, release.path]
    yield "verify", [RPG, "verify"]
    yield "diff", [RPG, "diff", release.version, release.version]
    yield "export", [RPG, "export", "jsonl", folder / "export"]
    yield "forget", [RPG, "forget", author, "--yes"]


def start_up(folder: Path) -> list[dict[str, object]]:
    story = folder / "story.txt"
    story.write_text(STORY)
    calls: list[Call] = [
        ("import dagster", [sys.executable, "-c", "import dagster"]),
        ("load the definitions", [sys.executable, "-c", LOAD_DEFINITIONS]),
        ("rpg --help", [RPG, "--help"]),
        ("rpg normalize", [RPG, "normalize", "--name", "Ana", "--kind", "action", story]),
        ("rpg interest FILE", [RPG, "interest", story]),
    ]
    costs = {
        name: min((measure(call, folder / "home") for _ in range(3)), key=lambda c: c.seconds)
        for name, call in calls
    }
    bare = costs["import dagster"].seconds
    return [
        {"command": name, "seconds": cost.seconds, "GB": cost.gigabytes}
        | {"of import dagster": cost.seconds / bare}
        for name, cost in costs.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", help=f"of start-up, {', '.join(INPUTS)}")
    parser.add_argument("--keep", type=Path, help="make the homes here, and leave them")
    options = parser.parse_args()
    rows: dict[str, dict[str, str]] = {}
    names = options.inputs or ["start-up", *INPUTS][:-1]
    for name in names:
        with TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)) / name
            folder.mkdir(parents=True)
            if name == "start-up":
                print(table(start_up(folder)), end="\n\n")
                continue
            for command, call in pipeline_calls(name, folder):
                cost: Cost = measure(call, folder / "home")
                row = rows.setdefault(command, dict.fromkeys(INPUTS.keys() & names, ""))
                row[name] = f"{cost.seconds:.1f} s, {cost.gigabytes:.1f} GB"
                print(f"{name}: {command}: {row[name]}", file=sys.stderr)
    ordered = [name for name in INPUTS if name in names]
    print(table([{"command": c} | {n: row[n] for n in ordered} for c, row in rows.items()]))


if __name__ == "__main__":
    main()
