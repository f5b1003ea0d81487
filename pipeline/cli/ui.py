"""The command that starts Dagster's UI and daemon."""

import click

from pipeline.cli.base import Output, command
from warehouse.home import Home


@command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def ui(home: Home, port: int) -> Output:
    """Start Dagster's UI and daemon, on this machine only."""
    from pipeline.ui.server import serve

    serve(home, port)
    return Output(None, "")


COMMANDS = [ui]
