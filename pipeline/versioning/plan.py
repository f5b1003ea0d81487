"""A plan says what an artifact is made from, and its build is given nothing else."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pipeline import workers
from pipeline.settings import PipelineSettings
from warehouse.artifacts import Artifact, Outcome, Spec, Store
from warehouse.home import Home

Log = Callable[[str], None]


@dataclass(frozen=True)
class Hashed:
    """Something from outside the artifacts: `digest` enters the version, the build gets `value`."""

    digest: str
    value: Any = None


@dataclass(frozen=True)
class Machine:
    """Where a build runs. None of it is hashed, so none of it may decide what is built."""

    home: Home
    pipeline: PipelineSettings
    device: str


def _say_nothing(message: str) -> None:
    pass


@dataclass(frozen=True)
class Plan:
    """A version and the way to build it. It can be sent to a worker."""

    spec: Spec
    make: Callable[["Build"], Outcome]
    artifacts: Mapping[str, Artifact]
    content: Mapping[str, Any]
    machine: Machine
    intermediates: tuple[str, ...] = ()
    """Kinds of which only the current version is kept, once this one is published."""

    def publish(self, log: Log = _say_nothing) -> tuple[Artifact, bool]:
        """Make this version current. Gives it, and whether it was stored already."""
        reused = True

        def build(folder: Path) -> Outcome:
            nonlocal reused
            reused = False
            return self.make(Build(folder, self.spec, self.artifacts, self.content, log, self))

        store = Store(self.machine.home)
        artifact = store.publish(self.spec, build)
        for kind in self.intermediates:
            store.clear_superseded(kind)
        return artifact, reused


@dataclass(frozen=True)
class Build:
    """What a build function is given: an empty folder to fill, and what the version hashes."""

    folder: Path
    spec: Spec
    artifacts: Mapping[str, Artifact]
    """The upstream assets, by key. An optional one that does not exist is absent."""
    content: Mapping[str, Any]
    """The value of each `Hashed` in the plan. `raw` is a snapshot of the raw tables."""
    log: Log
    """Writes to the run's history: say here, about once a minute, how far a long build is."""
    _plan: Plan = field(repr=False)

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.spec.settings

    @property
    def device(self) -> str:
        return self._plan.machine.device

    @property
    def work(self) -> Path:
        """A folder of this kind's own that outlives an interrupted build, for checkpoints."""
        return self._plan.machine.home.work / self.spec.kind

    @property
    def store(self) -> Store:
        """For taking over from earlier versions what would be built the same again."""
        return Store(self._plan.machine.home)

    def pool(self, *, threads: bool = False) -> AbstractContextManager[Executor]:
        return workers.pool(self._plan.machine.pipeline, threads=threads)

    def publish_beside(self, spec: Spec, make: Callable[["Build"], Outcome]) -> Artifact:
        """Store a further artifact from the same inputs, such as a model's control."""
        return replace(self._plan, spec=spec, make=make).publish(self.log)[0]
