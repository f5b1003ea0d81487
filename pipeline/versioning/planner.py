"""From a home, the asset graph and a run's flags to each asset's settings, inputs and plan."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from pipeline.settings import Overrides, Settings, given_only, load_settings
from pipeline.versioning import flags
from pipeline.versioning.graph import Graph, Node, Stored
from pipeline.versioning.plan import Build, Hashed, Machine, Plan
from warehouse.artifacts import CURRENT, Artifact, Outcome, Spec, Store
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.releases.layout import RELEASE_KIND


@dataclass
class Planner:
    """It reads rpg.toml once, and the artifacts anew for each question."""

    home: Home
    graph: Graph
    overrides: Overrides = field(default_factory=dict)
    named: Collection[str] = ()
    """The assets asked for by name. The others keep the flags that they were built with."""
    settings: Settings = field(init=False)
    """rpg.toml under the overrides."""
    lasting: Settings = field(init=False)
    """rpg.toml alone."""

    def __post_init__(self) -> None:
        self.settings = load_settings(self.home, self.overrides)
        self.lasting = load_settings(self.home)
        flags.migrate(self.home)

    def kind(self, name: str) -> str:
        return self._stored(name).kind.format(recipe=self.settings.train.recipe)

    def current(self, name: str) -> Artifact | None:
        return Store(self.home).current(self.kind(name))

    def require(self, name: str) -> Artifact:
        if artifact := self.current(name):
            return artifact
        raise InputError(
            f"There is no {self.kind(name)} in {self.home.root} yet. "
            f"Run `{self.graph[name].command}`, or materialise {name}."
        )

    def is_pinned(self, name: str) -> bool:
        """Whether the asset reads the pinned release rather than the current one."""
        stored = self.graph[name].stored
        return bool(stored and stored.follows_pin and self.settings.pipeline.release)

    def settings_of(self, name: str) -> Settings:
        kept = self._kept_flags(name)
        return load_settings(self.home, kept, self.overrides) if kept else self.settings

    def plan(self, name: str) -> Plan:
        """What the asset would be made from now."""
        plan: Plan = resolve_name(self._stored(name).plan)(Inputs(self, self.graph[name]))
        return plan

    def checked_plan(self, name: str) -> Plan:
        """A plan to build from. Inputs that were not built from each other are refused."""
        plan, node = self.plan(name), self.graph[name]
        needed = {dep: it for dep, it in plan.artifacts.items() if dep not in node.optional_deps}
        versions = {artifact.kind: artifact.version for artifact in needed.values()}
        kinds = set(Store(self.home).kinds())
        for dep, artifact in needed.items():
            apart = {RELEASE_KIND} if self.is_pinned(dep) != self.is_pinned(name) else set()
            for kind, version in artifact.spec.inputs.items():
                if kind in kinds - apart and versions.setdefault(kind, version) != version:
                    raise InputError(
                        f"{name} was not built, because {dep} comes from another version of "
                        f"{kind}. Materialise {dep} and all else that is unsynced before {name}, "
                        f"or run `{node.command}`."
                    )
        return plan

    def publish(
        self, name: str, run: Callable[[Plan], tuple[Artifact, bool]] = Plan.publish
    ) -> tuple[Artifact, bool]:
        """Bring the asset's artifact up to date, and record in it the flags that were used."""
        used = self.flags_of(name)
        artifact, reused = run(self.checked_plan(name))
        flags.record(artifact, used, self.lasting)
        return artifact, reused

    def flags_of(self, name: str) -> flags.Flags:
        """The flags that a build of the asset would use."""
        kept, given = self._kept_flags(name), given_only(self.overrides)
        merged = {table: kept.get(table, {}) | given.get(table, {}) for table in kept | given}
        checked = self.settings_of(name).model_dump(mode="json")
        values = {table: {key: checked[table][key] for key in merged[table]} for table in merged}
        return flags.chosen(self._stored(name).settings, values)

    def _kept_flags(self, name: str) -> flags.Flags:
        """Those of its current artifact or, if it was never built, of the last one like it."""
        if name in self.named:
            return {}
        own = Store(self.home).folder(self.kind(name)) / CURRENT
        recipe = self.settings.train.recipe
        for folder in [own] if own.exists() else flags.latest_first(self.home):
            found = flags.recorded(folder, self.lasting)
            kept = flags.chosen(self._stored(name).settings, found)
            if kept and kept.get("train", {}).get("recipe", recipe) == recipe:
                return kept
        return {}

    def _stored(self, name: str) -> Stored:
        stored = self.graph[name].stored
        assert stored, f"{name} has no artifact"
        return stored


@dataclass(frozen=True)
class Inputs:
    """What a plan function is given. It may read anything, and hands on only what is hashed."""

    planner: Planner
    node: Node

    @property
    def home(self) -> Home:
        return self.planner.home

    @cached_property
    def settings(self) -> Settings:
        return self.planner.settings_of(self.node.name)

    @cached_property
    def artifacts(self) -> Mapping[str, Artifact]:
        """The artifact of each of the asset's `deps`, by key."""
        graph = self.planner.graph
        found = {dep: self._upstream(dep) for dep in self.node.deps if not graph[dep].is_raw}
        return {dep: artifact for dep, artifact in found.items() if artifact}

    def plan(
        self,
        make: Callable[[Build], Outcome],
        settings: Mapping[str, Any] | None = None,
        **content: Hashed,
    ) -> Plan:
        """Hash the code version, every upstream asset, the `settings` and the `content`.

        Without `settings`, they are those that the asset declares.
        """
        if any(self.planner.graph[dep].is_raw for dep in self.node.deps):
            from warehouse.raw import snapshot

            raw = snapshot(self.home)
            if not raw.post_files:
                raise InputError(
                    f"There are no posts in {self.home.root} yet. To crawl, materialise "
                    "forum_posts with `crawl.contact` set in the Launchpad or in rpg.toml. To "
                    "import, materialise imported_posts with `files` set in the Launchpad."
                )
            content["raw"] = Hashed(raw.fingerprint(), raw)
        versions = {artifact.kind: artifact.version for artifact in self.artifacts.values()}
        spec = Spec(
            self.planner.kind(self.node.name),
            int(self.node.code_version or 1),
            versions | {name: hashed.digest for name, hashed in content.items()},
            self.declared_settings() if settings is None else settings,
        )
        values = {name: hashed.value for name, hashed in content.items()}
        machine = Machine(self.home, self.settings.pipeline, self.settings.train.device)
        return Plan(spec, make, self.artifacts, values, machine)

    def declared_settings(self) -> dict[str, Any]:
        assert self.node.stored
        tables = flags.chosen(self.node.stored.settings, self.settings.model_dump(mode="json"))
        return {key: value for table in tables.values() for key, value in table.items()}

    def _upstream(self, dep: str) -> Artifact | None:
        if dep in self.node.optional_deps:
            return self.planner.current(dep)
        pinned = self.settings.pipeline.release
        if not (pinned and dep == RELEASE_KIND and self.planner.is_pinned(self.node.name)):
            return self.planner.require(dep)
        if release := Store(self.home).get(RELEASE_KIND, pinned):
            return release
        raise InputError(
            f"The pinned release {pinned} is not in {self.home.root}. "
            "`rpg releases` lists those that are; change or remove pipeline.release."
        )
