"""What an asset declares of its artifact, and the reading of those declarations."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from graphlib import TopologicalSorter
from typing import Any

import dagster as dg

from pipeline.settings import SECTIONS
from pipeline.versioning.graph import Graph, Node, Stored
from pipeline.versioning.plan import Plan
from pipeline.versioning.planner import Inputs
from warehouse.errors import InputError

_STORED, _RAW, _OPTIONAL = "rpg/artifact", "rpg/raw", "rpg/optional"

RAW = {_RAW: True}
"""The `metadata` of an asset that writes the raw tables."""


def stored(
    plan: Callable[[Inputs], Plan],
    *,
    kind: str = "",
    settings: Sequence[str] = (),
    follows_pin: bool = False,
    command: str = "rpg run",
) -> dict[str, Any]:
    """The `metadata` of an asset that is kept as a versioned artifact.

    `plan` says what it is made from and how. `kind` is its folder under artifacts/, by default the
    plan's name; `{recipe}` in it keeps each recipe's apart. `settings` are the tables or
    `table.setting`s that are its own, whose flags it records. With `follows_pin` it reads the
    pinned release. `command` is what `rpg status` advises when it is stale.
    """
    where = f"{plan.__module__}:{plan.__name__}"
    return {
        _STORED: asdict(Stored(where, kind or plan.__name__, [*settings], follows_pin, command))
    }


def optional(name: str) -> dg.AssetDep:
    """A dependency that is used if it exists, and never built on the asset's account."""
    return dg.AssetDep(name, metadata={_OPTIONAL: True})


def read_graph(assets: Iterable[dg.AssetsDefinition | dg.AssetSpec]) -> Graph:
    """The assets that a command can materialise, which leaves out external and partitioned ones."""
    nodes = {
        spec.key.to_user_string(): _node(spec, asset)
        for asset in assets
        if isinstance(asset, dg.AssetsDefinition) and asset.is_materializable
        for spec in asset.specs
        if spec.partitions_def is None
    }
    for node in nodes.values():
        if node.stored:
            _require_hashable(node, node.stored, nodes)
    order = TopologicalSorter({name: node.deps for name, node in nodes.items()}).static_order()
    return {name: nodes[name] for name in order if name in nodes}


def _node(spec: dg.AssetSpec, asset: dg.AssetsDefinition) -> Node:
    deps = {dep.asset_key.to_user_string(): dep for dep in spec.deps}
    declared = spec.metadata.get(_STORED)
    return Node(
        name=spec.key.to_user_string(),
        group=spec.group_name or "default",
        deps=list(deps),
        optional_deps=[name for name, dep in deps.items() if dep.metadata.get(_OPTIONAL)],
        code_version=spec.code_version,
        pool=asset.op.pool if declared else None,
        is_raw=_RAW in spec.metadata,
        stored=Stored(**declared) if declared else None,
    )


def _require_hashable(node: Node, declared: Stored, nodes: Graph) -> None:
    """Whatever is declared must reach the version, or a change in it would go unseen."""
    for dep in node.deps:
        if dep not in nodes or nodes[dep].is_plain:
            what = "is a plain asset, which has no version" if dep in nodes else "is no asset"
            raise InputError(f"The stored asset {node.name} depends on {dep}, but that {what}.")
    for name in declared.settings:
        table, _, key = name.partition(".")
        if table not in SECTIONS or (key and key not in SECTIONS[table].model_fields):
            raise InputError(f"The asset {node.name} declares {name}, but that is no setting.")
    if not (node.code_version or "").isdecimal():
        raise InputError(f'The stored asset {node.name} needs a code_version such as "1".')
