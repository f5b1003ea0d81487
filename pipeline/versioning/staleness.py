"""Whether each asset is up to date, and if not, why. Commands, the UI and the report ask here."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from pipeline.versioning.graph import Node
from pipeline.versioning.planner import Planner
from warehouse.artifacts import Artifact, Spec
from warehouse.errors import RpgError
from warehouse.releases.layout import RELEASE_KIND

if TYPE_CHECKING:
    from pipeline.history.records import Materialized

State = Literal["fresh", "stale", "missing", "damaged"]


@dataclass(frozen=True)
class Standing:
    node: Node
    state: State
    reason: str = ""
    version: str | None = None
    built_at: datetime | None = None
    artifact: Artifact | None = None


@dataclass
class Survey:
    """The standing of a home's assets at one moment, each worked out when it is first asked for."""

    planner: Planner
    verify: bool = True
    """Whether to read every file against its checksum."""
    _known: dict[str, Standing] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Standing:
        if name not in self._known:
            node = self.planner.graph[name]
            self._known[name] = self._stored(node) if node.stored else self._plain(node)
        return self._known[name]

    def all(self) -> list[Standing]:
        return [self[name] for name, node in self.planner.graph.items() if not node.is_raw]

    def behind(self, node: Node) -> list[Standing]:
        """The assets that `node` reads and that are not fresh."""
        graph, pinned = self.planner.graph, self.planner.is_pinned(node.name)
        deps = (dep for dep in node.deps if dep in graph and not graph[dep].is_raw)
        read = (self[dep] for dep in deps if not (pinned and dep == RELEASE_KIND))
        return [standing for standing in read if standing.state != "fresh"]

    def _stored(self, node: Node) -> Standing:
        try:
            artifact = self.planner.current(node.name)
        except RpgError as error:
            return Standing(node, "damaged", str(error))
        if artifact is None:
            return Standing(node, "missing")
        state, reason = self._judge(node, artifact)
        return Standing(node, state, reason, artifact.version, artifact.published_at, artifact)

    def _judge(self, node: Node, artifact: Artifact) -> tuple[State, str]:
        if self.verify and (damaged := artifact.damaged_files()):
            return "damaged", f"{damaged[0]} differs from its checksum"
        try:
            wanted = self.planner.plan(node.name).spec
        except PermissionError:
            if reason := self._upstream_reason(node):
                return "stale", reason
            return "fresh", "not checked: its inputs are private to the home's owner"
        except RpgError as error:
            return "stale", self._upstream_reason(node) or str(error)
        if wanted.version != artifact.version:
            return "stale", _difference(artifact.spec, wanted)
        reason = self._upstream_reason(node)
        return "stale" if reason else "fresh", reason

    def _plain(self, node: Node) -> Standing:
        last = self._history.get(node.name)
        if last is None:
            return Standing(node, "missing")
        versions = {name: event.version for name, event in self._history.items()}
        for dep in node.deps:
            upstream = self.planner.graph.get(dep)
            if upstream and upstream.stored and (version := self[dep].version):
                versions[dep] = version
        reason = last.outdated_by(node.code_version, node.deps, versions)
        reason = reason or self._upstream_reason(node)
        return Standing(node, "stale" if reason else "fresh", reason, last.version[:16], last.time)

    def _upstream_reason(self, node: Node) -> str:
        return next((f"{it.node.name} is {it.state}" for it in self.behind(node)), "")

    @cached_property
    def _history(self) -> Mapping[str, "Materialized"]:
        """Only Dagster knows of a plain asset, so only a graph that has one waits for Dagster."""
        if not os.access(self.planner.home.dagster, os.W_OK):
            return {}
        from pipeline.history.instance import open_instance
        from pipeline.history.records import latest

        with open_instance(self.planner.home) as instance:
            return latest(instance)


def _difference(built: Spec, wanted: Spec) -> str:
    inputs = sorted(built.inputs.keys() | wanted.inputs.keys())
    reasons = [f"{k} changed" for k in inputs if built.inputs.get(k) != wanted.inputs.get(k)]
    # Through JSON, as the stored settings went, so that a tuple equals its list.
    settings = json.loads(json.dumps(wanted.settings))
    reasons += [f"setting {k} changed" for k, v in settings.items() if built.settings.get(k) != v]
    return ", ".join(reasons) or "this rpg-corpus has newer rules"
