"""Dagster's asset graph as plain data, which can be read without importing Dagster."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Stored:
    """How an asset is kept as a versioned artifact. `pipeline.defs.graph.stored` explains each."""

    plan: str
    kind: str
    settings: Sequence[str]
    follows_pin: bool
    command: str


@dataclass(frozen=True)
class Node:
    """One asset: a raw table, a stored artifact, or else a plain asset that only Dagster tracks."""

    name: str
    group: str
    deps: Sequence[str]
    optional_deps: Sequence[str]
    """Those of `deps` that are used if they exist, and never built on this asset's account."""
    code_version: str | None
    pool: str | None
    is_raw: bool
    stored: Stored | None

    @property
    def is_plain(self) -> bool:
        return not (self.is_raw or self.stored)

    @property
    def command(self) -> str:
        return self.stored.command if self.stored else "rpg run"


Graph = Mapping[str, Node]
"""By asset key, each asset after those that it depends on."""


def with_upstream(graph: Graph, targets: Iterable[str]) -> list[Node]:
    """The `targets` and all that they need, in the order to build them, less the raw tables."""
    chosen = set(targets)
    for node in reversed(list(graph.values())):
        if node.name in chosen:
            chosen.update(set(node.deps) - set(node.optional_deps))
    return [node for node in graph.values() if node.name in chosen and not node.is_raw]
