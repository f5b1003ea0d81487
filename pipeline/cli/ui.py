"""Dagster's UI and daemon for a home."""

import os
import signal
import socket
import sys

import click

from pipeline.cli.base import Output, command
from warehouse.errors import InputError
from warehouse.home import HOME_VARIABLE, Home

LOOPBACK = "127.0.0.1"


@command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def ui(home: Home, port: int) -> Output:
    """Start Dagster's UI and daemon, on this machine only."""
    from pipeline.asset_graph import asset_graph
    from pipeline.history.instance import declare_pools, open_instance
    from pipeline.settings import load_settings

    load_settings(home)
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise InputError(f"Port {port}: {error.strerror}. Choose another with --port.") from None
    with open_instance(home) as instance:
        declare_pools(instance)
    groups = dict.fromkeys(node.group for node in asset_graph().values())
    graph = "asset-groups?expanded=" + ",".join(f"global@global:{group}" for group in groups)
    print(f"Starting the UI for {home.root}; Ctrl-C stops it. In a few seconds, open")
    print(f"http://{LOOPBACK}:{port}/{graph}", flush=True)
    # Settings may name files relative to the working folder, so it stays as it is.
    arguments = ["dev", "-m", "pipeline.defs", "--host", LOOPBACK, "--port", str(port)]
    # A script's background job starts with SIGINT ignored, and Dagster would then ignore SIGTERM.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(
        sys.executable,
        [sys.executable, "-W", "ignore", "-m", "dagster", *arguments, "--log-level", "warning"],
        os.environ | {HOME_VARIABLE: str(home.root), "DAGSTER_HOME": str(home.dagster)},
    )


COMMANDS = [ui]
