"""Keeps the UI's idea of what is current and what is stale equal to that of `rpg status`.

Dagster goes by its own record of materialisations. That misses whatever happens outside a run,
such as a pin, an edit of rpg.toml or a withdrawal, and it does not pass staleness downstream.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg

from pipeline.defs.metadata import artifact_metadata
from pipeline.history import records
from pipeline.history.records import NEVER_MATERIALIZED, Materialized
from pipeline.settings import load_settings
from pipeline.versioning import flags
from pipeline.versioning.graph import Graph
from pipeline.versioning.planner import Planner
from pipeline.versioning.staleness import Standing, Survey
from warehouse.artifacts import Artifact, Store, digest
from warehouse.errors import RpgError
from warehouse.home import Home
from warehouse.releases.layout import RELEASE_KIND

_STALE = "stale"


def code_versions(home: Home, graph: Graph) -> dict[str, str]:
    """Each stored asset's rule version, with a hash of what rpg.toml sets for it and before it.

    Dagster then shows an edit of the file as soon as the definitions are reloaded.
    """
    changed: flags.Flags = {}
    with suppress(RpgError):  # The UI still opens, and each run names the fault.
        changed = flags.changed_settings(load_settings(home))
        changed["train"].pop("device", None)
    pinned = changed.get("pipeline", {}).get("release")
    names: dict[str, set[str]] = {}
    versions = {}
    for node in graph.values():
        if node.stored:
            deps = set(node.deps)
            if pinned and node.stored.follows_pin:
                deps.discard(RELEASE_KIND)
            names[node.name] = set(node.stored.settings).union(*(names.get(d, ()) for d in deps))
            own = flags.chosen(names[node.name], changed)
            versions[node.name] = f"{node.code_version}"
            if own:
                versions[node.name] += f"+{digest(own)[:8]}"
    return versions


def shows_other_versions(instance: dg.DagsterInstance, planner: Planner) -> bool:
    """Whether any asset's page shows a version that is not the current one. This is quick."""
    for name, last in records.latest(instance).items():
        if name in planner.graph and planner.graph[name].stored:
            with suppress(RpgError):
                current = planner.current(name)
                is_marked = _STALE in last.inputs.values()
                if current.version != last.version if current else not is_marked:
                    return True
    return False


def mirror(instance: dg.DagsterInstance, planner: Planner, versions: Mapping[str, str]) -> int:
    """Correct each asset that the UI shows wrongly, under those code `versions`. Gives how many."""
    shown, survey, corrected = records.latest(instance), Survey(planner), 0
    for node in (node for node in planner.graph.values() if node.stored):
        name, standing, last = node.name, survey[node.name], shown.get(node.name)
        artifact = standing.artifact or (last and _still_stored(planner.home, last))
        if not artifact:
            if shown.pop(name, None):
                instance.wipe_assets([dg.AssetKey.from_user_string(name)])
                corrected += 1
            continue
        upstream = {dep: it.version for dep, it in shown.items()}
        if last and last.version == artifact.version:
            looks_fresh = not last.outdated_by(versions[name], node.deps, upstream)
            if looks_fresh == (standing.state == "fresh"):
                continue
        inputs = {dep: upstream.get(dep, NEVER_MATERIALIZED) for dep in node.deps}
        event = Materialized(artifact.version, versions[name], inputs, {}, datetime.now(UTC), "")
        if standing.state != "fresh":
            blamed = [it.node.name for it in survey.behind(node)] or node.deps
            event = replace(event, inputs=inputs | {blamed[0]: _STALE})
        seen = records.earlier(instance, name, artifact.version)
        metadata = seen.metadata if seen else artifact_metadata(artifact, {})
        shown[name] = replace(event, metadata=metadata)
        records.report(instance, name, shown[name], _describe(standing, planner.kind(name)))
        corrected += 1
    return corrected


def _still_stored(home: Home, last: Materialized) -> Artifact | None:
    """The artifact of a materialisation. It may be another recipe's."""
    path = last.metadata.get("path")
    with suppress(RpgError):
        return Store(home).get(Path(path.value).parent.name, last.version) if path else None
    return None


def _describe(standing: Standing, kind: str) -> str:
    if standing.state == "missing":
        return f"Not current: rpg.toml's recipe asks for {kind}, which has not been built."
    why = f": {standing.reason}" if standing.reason else ""
    return f"Nothing was built. This is the current {kind}, and it is {standing.state}{why}."
