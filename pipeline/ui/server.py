"""Dagster's UI and daemon for a home."""

import logging
import os
import runpy
import signal
import socket
import sys
import warnings
from contextlib import suppress

from pipeline.defs.loading import load_graph
from pipeline.defs.mirror import code_versions, mirror
from pipeline.defs.report.assets import URL_VARIABLE
from pipeline.history.instance import declare_pools, open_instance
from pipeline.ui.report_link import serve_report
from pipeline.versioning.planner import Planner
from pipeline.web.links import LOOPBACK
from warehouse.errors import InputError
from warehouse.home import HOME_VARIABLE, Home


def serve(home: Home, port: int) -> None:
    """Run `dagster dev` in this process until Ctrl-C."""
    graph = load_graph()
    planner = Planner(home, graph)
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise InputError(f"Port {port}: {error.strerror}. Choose another with --port.") from None
    with open_instance(home) as instance:
        declare_pools(instance)
        mirror(instance, planner, code_versions(home, graph))
    groups = dict.fromkeys(node.group for node in graph.values())
    page = "asset-groups?expanded=" + ",".join(f"global@global:{group}" for group in groups)
    print(f"Starting the UI for {home.root}; Ctrl-C stops it. In a few seconds, open")
    print(f"http://{LOOPBACK}:{port}/{page}", flush=True)

    # Settings may name files relative to the working folder, so it stays as it is. The checkout's
    # dagster.yaml is for a plain `dagster dev`, and it is right that it goes unused here.
    logging.getLogger("dagster").addFilter(lambda line: "dagster.yaml file" not in str(line.msg))
    warnings.simplefilter("ignore")
    # A script's background job starts with SIGINT ignored, and Dagster would then ignore SIGTERM.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.update({HOME_VARIABLE: str(home.root), "DAGSTER_HOME": str(home.dagster)})
    os.environ[URL_VARIABLE] = serve_report(home, LOOPBACK)
    sys.argv[1:] = ["dev", "-m", "pipeline.defs", "--host", LOOPBACK, "--port", str(port)]
    sys.argv += ["--log-level", "warning"]
    with suppress(KeyboardInterrupt):
        runpy.run_module("dagster", run_name="__main__")
