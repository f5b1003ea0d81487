"""Time every command: CPU seconds, wall seconds and peak memory of it and its workers.

INPUTS are start-up, which is the commands that need no corpus, and those of inputs.py. By default,
all but paper-x10. Each interface gets a home of its own, and goes through the steps of steps.py.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import polars as pl

from benchmarks.commands.inputs import INPUTS, TRAINABLE
from benchmarks.commands.steps import FILES, INTERFACES, START_UP, STEPS, Call, Step
from benchmarks.common import Cost, measure
from pipeline.cli.base import table
from pipeline.history.instance import DEFAULT_CONFIG
from warehouse import open_release
from warehouse.home import Home

NO_CORPUS = "start-up"
_STEP = click.Choice([step.name for step in STEPS])


def lay_out(name: str, folder: Path) -> Home:
    home = Home(folder / "home")
    if not folder.exists():
        home.dagster.mkdir(parents=True)
        shutil.copy(DEFAULT_CONFIG, home.dagster)
        for file, text in FILES.items():
            (folder / file).write_text(text, encoding="utf-8")
        if name != NO_CORPUS:
            pl.concat(INPUTS[name]()).write_parquet(folder / "posts.parquet")
    shutil.rmtree(folder / "out", ignore_errors=True)
    return home


def with_ids(call: Call, home: Home) -> Call:
    if not any(f"{{{name}}}" in " ".join(call) for name in ("story", "character", "author")):
        return call
    release = open_release(home.root)
    cast = release.scan("characters").select("story_id", "character_id", "author_id").drop_nulls()
    sizes = release.scan("posts").group_by("story_id").len()
    largest = cast.join(sizes, "story_id").sort("len", "character_id").last()
    story, character, author, _ = largest.collect().row(0)
    return [word.format(story=story, character=character, author=author) for word in call]


def run(steps: Sequence[Step], interface: str, home: Home) -> Iterator[tuple[str, Cost]]:
    os.environ["DAGSTER_HOME"] = str(home.dagster)
    with chdir(home.root.parent):
        for step in steps:
            if call := getattr(step, interface):
                yield step.name, measure(with_ids(call, home), home.root)
            elif step.changes_home and step.cli:
                measure(with_ids(step.cli, home), home.root)


@click.command(help=__doc__)
@click.argument("inputs", nargs=-1, type=click.Choice([NO_CORPUS, *INPUTS]))
@click.option("--through", multiple=True, type=click.Choice(INTERFACES), default=INTERFACES)
@click.option("--only", multiple=True, type=_STEP, help="Just this step, on the homes of --keep.")
@click.option("--skip", multiple=True, type=_STEP, help="Leave this step out.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the homes here for next time.")
def main(
    inputs: Sequence[str],
    through: Sequence[str],
    only: Sequence[str],
    skip: Sequence[str],
    keep: Path | None,
) -> None:
    chosen = [step for step in STEPS if step.name not in skip and (step.name in only or not only)]
    for name in inputs or [NO_CORPUS, *INPUTS][:-1]:
        possible = [step for step in chosen if name in TRAINABLE or not step.needs_models]
        steps = START_UP if name == NO_CORPUS else possible
        rows = {step.name: {name: step.name} | dict.fromkeys(through, "") for step in steps}
        for interface in through:
            with TemporaryDirectory() as scratch:
                home = lay_out(name, (keep or Path(scratch)).resolve() / name / interface)
                for step, cost in run(steps, interface, home):
                    rows[step][interface] = cell = (
                        f"{cost.cpu_seconds:.1f} CPU s, {cost.seconds:.1f} s, "
                        f"{cost.gigabytes:.2f} GB"
                    )
                    click.echo(f"{name}, {interface}, {step}: {cell}", err=True)
        print(table(list(rows.values())), end="\n\n")


if __name__ == "__main__":
    main()
