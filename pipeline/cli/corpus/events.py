"""The command that finds who does what to whom."""

from pipeline.cli.base import Output, command, count_table, materialize, workers_option
from warehouse.home import Home


@command()
@workers_option
def events(home: Home, workers: int | None) -> Output:
    """Parse the characters' actions into events, interactions and distinctive verbs."""
    built = materialize(home, ["events"], {"pipeline": {"workers": workers}}).artifacts["events"]
    return Output(
        {"version": built.version, "path": built.path, "counts": built.counts},
        f"{count_table(built.counts)}\n\nEvents {built.version}: {built.path}\n"
        "`rpg browse` shows each character's verbs and partners.",
    )


COMMANDS = [events]
