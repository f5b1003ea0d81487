"""The asset graph for commands: read from Dagster once, then remembered until the code changes.

Importing Dagster takes longer than all the rest of `rpg status`.
"""

import os
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from modeling.vectors.spacy_model import cache_folder
from pipeline.versioning.graph import Graph, Node, Stored
from warehouse.artifacts import digest
from warehouse.errors import RpgError
from warehouse.files import read_json, write_json

_ROOT = Path(__file__).parents[1]
# An asset's code version can be a constant of any of these.
_PACKAGES = ("pipeline", "modeling", "rpg_crawler", "warehouse")


@cache
def asset_graph() -> Graph:
    memo, source = cache_folder() / "graphs" / f"{digest(str(_ROOT))}.json", _source_digest()
    with suppress(OSError, RpgError):
        if (known := read_json(memo)) and known["source"] == source:
            return {node["name"]: _node(node) for node in known["nodes"]}
    from pipeline.defs import load_graph

    graph = load_graph()
    with suppress(OSError):
        write_json(memo, {"source": source, "nodes": list(map(asdict, graph.values()))})
    return graph


def _node(fields: dict[str, Any]) -> Node:
    return Node(**fields | {"stored": fields["stored"] and Stored(**fields["stored"])})


def _source_digest() -> str:
    files = []
    for package in _PACKAGES:
        for folder, _, names in os.walk(_ROOT / package):
            for path in (Path(folder, name) for name in names if name.endswith(".py")):
                status = path.stat()
                files.append((str(path), status.st_size, status.st_mtime_ns))
    return digest(sorted(files))
