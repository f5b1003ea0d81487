"""The command that finds who does what to whom."""

import click

from pipeline.cli.base import Output, command, materialize, table
from warehouse.home import Home


@command()
@click.option("--workers", type=int, help="Local worker processes.  [default: one a core]")
def events(home: Home, workers: int | None) -> Output:
    """Parse the characters' actions into events, interactions and distinctive verbs."""
    built = materialize(home, ["events"], {"pipeline": {"workers": workers}}).artifacts["events"]
    rows = [{"count": name, "value": value} for name, value in built.counts.items()]
    return Output(
        {"version": built.version, "path": built.path, "counts": built.counts},
        f"{table(rows)}\n\nEvents {built.version}: {built.path}\n"
        "`rpg browse` shows each character's verbs and partners.",
    )


COMMANDS = [events]
