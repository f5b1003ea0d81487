"""Run the benchmarks one after another, each beside its baseline. Use an otherwise idle machine."""

import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.common import shared
from pipeline.build import build
from pipeline.importers import import_files
from warehouse.home import Home

GROUPS = {
    "crawling": ["crawling kills"],
    "corpus": [f"corpus.{name}" for name in ("roleplay", "site", "prose", "text", "speed")],
    "interest": [
        f"interest.{name}"
        for name in (
            "ratings",
            "motifs",
            "long_motifs",
            "scenes",
            "length",
            "damage",
            "tagging",
            "speed",
        )
    ],
    "models": ["language_models"],
    "releases": ["releases.crashes", "releases.reading"],
    "browsing": ["browsing.pages", "browsing.events"],
    "commands": ["commands"],
    "large": [
        "corpus.speed --words 30 300",
        "crawling memory",
        "importing",
        "releases.days",
        "browsing.pages 10",
        "commands paper-x10",
    ],
}


def model_inputs(home: Home) -> Iterator[Path]:
    import_files(home, [shared() / "data" / "wookieepedia" / "posts.parquet"])
    artifacts = build(home, ["word_vectors"]).or_raise().artifacts
    return (artifacts[name].path for name in ("corpus", "word_vectors"))


@click.command(help=f"{__doc__} With no group named, all but `large`.")
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
def main(groups: tuple[str, ...]) -> None:
    shared()
    failed = []
    for benchmark in (b for group in groups or list(GROUPS)[:-1] for b in GROUPS[group]):
        print(f"\n## python -m benchmarks.{benchmark}\n", flush=True)
        if benchmark == "releases.reading" and not find_spec("convokit"):
            print("Not run: its baseline, ConvoKit, is not installed. See docs/benchmarks.md.")
            continue
        with TemporaryDirectory() as folder:
            inputs = model_inputs(Home(Path(folder))) if benchmark == "language_models" else ()
            command = [sys.executable, "-m", *f"benchmarks.{benchmark}".split(), *map(str, inputs)]
            if subprocess.run(command, check=False).returncode:
                failed.append(benchmark)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
