"""What a step is. Assets, commands and `rpg status` all work through this interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline import workers
from pipeline.settings import Settings
from warehouse.artifacts import Artifact, Outcome, Spec, Store
from warehouse.errors import InputError
from warehouse.home import Home

if TYPE_CHECKING:
    from warehouse.raw import Snapshot


class MissingInputError(InputError):
    """An artifact that a step needs has not been built."""


class Step(ABC):
    """Makes one kind of artifact."""

    name: str
    """The asset key."""
    group: str
    """corpus, models, interestingness or report."""
    description: str
    rule_version: int = 1
    """Raise it when the same inputs and settings would give other content."""
    section: str = ""
    """The table of rpg.toml that holds its own settings."""
    needs: tuple[str, ...] = ()
    """Assets that are built first."""
    wants: tuple[str, ...] = ()
    """Assets that are used if they exist, and never built on this step's account."""
    checks: Mapping[str, str] = {}
    """Name and description of each check that `build` returns."""
    follows_pin: bool = False
    """Whether it reads the pinned release rather than the current one."""
    remote: bool = False
    """Whether the whole step runs on a Dask worker, beside its siblings, when there are any."""
    command: str = "rpg run"
    """The command that builds it."""

    def kind(self, settings: Settings) -> str:
        return self.name

    def prepare(self, job: "Job") -> None:  # noqa: B027
        """Fetch what the build needs from outside the home, before a command starts its run."""

    @abstractmethod
    def plan(self, job: "Job") -> Spec:
        """Say what the artifact would be made from. Quick, and free of heavy imports."""

    @abstractmethod
    def build(self, job: "Job", folder: Path) -> Outcome:
        """Write the artifact into the empty `folder`."""

    def display(self, artifact: Artifact) -> Mapping[str, Any]:
        """Metadata for the UI, beside the counts, and never a member's own text.

        A value is a number, a string (shown as text), a list of dicts (a table), a PyArrow schema,
        or a Path (a .png is shown, anything else is linked).
        A schema's key ends in its table's name.
        """
        return {}


@dataclass
class Job:
    """One step's view of a home. What it has read once stays the same until the step ends."""

    step: Step
    home: Home
    settings: Settings
    log: Callable[[str], None] = lambda message: None
    """Writes to the run's history: say here, about once a minute, how far a long build is."""
    _read: dict[str, Artifact | None] = field(default_factory=dict)

    @property
    def store(self) -> Store:
        return Store(self.home)

    @cached_property
    def raw(self) -> "Snapshot":
        from warehouse.raw import snapshot

        return snapshot(self.home)

    def find(self, name: str) -> Artifact | None:
        """The current artifact of the step `name`, if there is one."""
        if name not in self._read:
            self._read[name] = self._look_up(name)
        return self._read[name]

    def input(self, name: str) -> Artifact:
        """The current artifact of the step `name`."""
        if artifact := self.find(name):
            return artifact
        step = _step(name)
        raise MissingInputError(
            f"There is no {step.kind(self.settings)} in {self.home.root} yet. "
            f"Run `{step.command}`, or materialise {name}."
        )

    def spec(self, settings: Mapping[str, Any] | None = None, **content_hashes: str) -> Spec:
        """The usual plan: the artifacts that the step needs and wants, and what is given here."""
        from pipeline.steps.graph import STEPS

        read = [self.input(name) for name in self.step.needs if name in STEPS]
        read += filter(None, map(self.find, self.step.wants))
        inputs = {artifact.kind: artifact.version for artifact in read} | content_hashes
        return Spec(self.step.kind(self.settings), self.step.rule_version, inputs, settings or {})

    def pool(self, *, threads: bool = False) -> AbstractContextManager[Executor]:
        return workers.pool(self.settings.pipeline, threads=threads)

    def run(self) -> Artifact:
        """Bring the step's artifact up to date. A version that is stored is not built again."""
        return self.store.publish(self.step.plan(self), lambda path: self.step.build(self, path))

    def _look_up(self, name: str) -> Artifact | None:
        kind = _step(name).kind(self.settings)
        pinned = self.settings.pipeline.release
        if not (pinned and name == "corpus" and self.step.follows_pin):
            return self.store.current(kind)
        if release := self.store.get(kind, pinned):
            return release
        raise InputError(
            f"The pinned release {pinned} is not in {self.home.root}. "
            "`rpg releases` lists those that are; change or remove pipeline.release."
        )


def _step(name: str) -> Step:
    from pipeline.steps.graph import STEPS

    return STEPS[name]
