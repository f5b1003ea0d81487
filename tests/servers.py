"""Real servers as child processes, for the tests that need them."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from benchmarks.common import RPG

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 300


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in held]


def with_scripts(environment):
    """`environment` with this Python's scripts first on its PATH."""
    return {**environment, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


class Server:
    def __init__(self, process, log):
        self.process = process
        self.log = log

    def wait_for(self, condition, what):
        """The first true value of `condition`. A failure shows the server's output."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                if value := condition():
                    return value
            time.sleep(0.5)
        return pytest.fail(f"Gave up waiting for {what}.\n{self.log.read_text()[-5000:]}")


@contextmanager
def running(command, log, **options):
    """Run `command`, and afterwards end it and every process that it started."""
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield Server(process, log)
    finally:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def running_ui(home, folder):
    """`rpg ui` on a free port, once its definitions have loaded. The server gains a `url`."""
    (port,) = free_ports(1)
    url = f"http://{LOOPBACK}:{port}"
    command = [RPG, "ui", "--home", home.root, f"--port={port}"]
    with running(command, folder / "ui.log", cwd=folder) as server:
        server.wait_for(lambda: graphql(url, "{ assetNodes { id } }")["assetNodes"], "the UI")
        server.url = url
        yield server


def graphql(url, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    with urlopen(Request(f"{url}/graphql", body, {"Content-Type": "application/json"})) as reply:
        answer = json.load(reply)
    assert "errors" not in answer, answer["errors"]
    return answer["data"]


def finished_runs(url):
    """The status of each run that has ended, oldest first."""
    runs = graphql(url, "{ runsOrError { ... on Runs { results { status } } } }")["runsOrError"]
    statuses = [run["status"] for run in reversed(runs["results"])]
    return [status for status in statuses if status in ("SUCCESS", "FAILURE", "CANCELED")]
