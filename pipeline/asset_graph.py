"""The asset graph for commands: read from Dagster once, then remembered until the code changes.

Importing Dagster takes longer than all the rest of `rpg status`.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from typing import Any

import modeling
import pipeline
import rpg_crawler
import warehouse
from modeling.vectors.spacy_model import cache_folder
from pipeline.settings import ASSETS_VARIABLE
from pipeline.versioning.graph import Graph, Node, Stored
from warehouse.artifacts import digest
from warehouse.errors import RpgError
from warehouse.files import read_json, write_json

# An asset's code version can be a constant of any of these.
_PACKAGES = (pipeline, modeling, rpg_crawler, warehouse)


def asset_graph() -> Graph:
    # The user's file can import anything, so there is no telling when it has changed.
    return _from_dagster() if os.environ.get(ASSETS_VARIABLE) else remembered_graph()


def _from_dagster() -> Graph:
    from pipeline.defs.loading import load_graph

    return load_graph()


@cache
def remembered_graph() -> Graph:
    memo, source = cache_folder() / "graphs" / f"{digest(__file__)}.json", _source_digest()
    with suppress(OSError, RpgError):
        if (known := read_json(memo)) and known["source"] == source:
            return {node["name"]: _node(node) for node in known["nodes"]}
    graph = _from_dagster()
    with suppress(OSError):
        write_json(memo, {"source": source, "nodes": list(map(asdict, graph.values()))})
    return graph


def _node(fields: dict[str, Any]) -> Node:
    stored = fields.pop("stored")
    return Node(**fields, stored=Stored(**stored) if stored else None)


def _source_digest() -> str:
    return digest(sorted(file for package in _PACKAGES for file in _sources(package.__path__[0])))


def _sources(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            yield entry.path, entry.stat().st_size, entry.stat().st_mtime_ns
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _sources(entry.path)
