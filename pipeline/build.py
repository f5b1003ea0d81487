"""Bring assets up to date, from a command or from Python."""

from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.asset_graph import asset_graph
from pipeline.forgetting.removal import finish_pending
from pipeline.settings import Overrides, load_settings
from pipeline.versioning import flags
from pipeline.versioning.graph import with_upstream
from pipeline.versioning.planner import Planner
from pipeline.versioning.results import Built
from pipeline.versioning.staleness import Survey
from warehouse.errors import InputError
from warehouse.home import Home

Config = Mapping[str, Mapping[str, Any]]


def build(
    home: Home,
    targets: Sequence[str],
    overrides: Overrides | None = None,
    config: Config | None = None,
    *,
    keep_flags: bool = False,
) -> Built:
    """Materialise what is stale of the assets `targets` and of those that they need.

    `overrides` is {section: {setting: value}}, and `config` is {asset: its own run config}. With
    `keep_flags`, the targets too keep the flags that they last had. The result holds any errors.
    """
    graph = asset_graph()
    if unknown := [name for name in targets if name not in graph]:
        raise InputError(f"There is no asset {unknown[0]}. The choices are {', '.join(graph)}.")
    load_settings(home, overrides or {})
    finish_pending(home)  # It can remove the pin from rpg.toml.
    planner = Planner(home, graph, overrides or {}, () if keep_flags else targets)
    built, nodes = Built(), with_upstream(graph, targets)
    if sources := [name for name in targets if graph[name].is_raw]:
        # What new posts make stale is not known yet, and a stored version costs next to nothing.
        _launch(planner, sources + [node.name for node in nodes if node.stored], config, built)
        nodes = [] if built.errors else [node for node in nodes if node.is_plain]
    elif any(graph[dep].is_raw for node in nodes if node.stored for dep in node.deps):
        _require_posts(home)
    survey, pending = Survey(planner), []
    for name in (node.name for node in nodes):
        if survey[name].state != "fresh":
            pending.append(name)
        elif artifact := survey[name].artifact:
            flags.record(artifact, planner.flags_of(name), planner.lasting)
            built.artifacts[name] = artifact
    _launch(planner, pending, config, built)
    return built


def lasting_flags(home: Home, target: str) -> Overrides:
    """The flags that `target` and its upstream assets have, to build them alike once withdrawn."""
    planner = Planner(home, asset_graph())
    merged: flags.Flags = {}
    for node in with_upstream(planner.graph, [target]):
        for table, values in planner.flags_of(node.name).items():
            merged.setdefault(table, {}).update(values)
    return merged


def _require_posts(home: Home) -> None:
    from warehouse import raw

    if not raw.sources(home):
        raise InputError(
            f"There are no posts in {home.root} yet. Run `rpg import FILE` or "
            "`rpg crawl --contact EMAIL`, or name another home with --home."
        )


def _launch(planner: Planner, assets: list[str], config: Config | None, built: Built) -> None:
    if assets:
        from pipeline.defs.launch import launch

        launch(planner, assets, config or {}, built)
