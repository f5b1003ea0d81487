"""What is asked of a run, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pipeline.settings import Overrides, load_settings
from pipeline.steps import flags
from pipeline.steps.base import Job, Step
from warehouse.artifacts import Artifact
from warehouse.home import Home


@dataclass(frozen=True)
class Request:
    home: Home
    overrides: Overrides = field(default_factory=dict)
    named: Sequence[str] | None = ()
    """The steps asked for by name, or None for all. The others keep the flags they last had."""

    def job(self, step: Step) -> Job:
        return Job(step, self.home, load_settings(self.home, self._overrides_for(step)))

    def done(self, job: Job) -> None:
        flags.remember(job, self._overrides_for(job.step))

    def _overrides_for(self, step: Step) -> Overrides:
        if self.named is None or step.name in self.named:
            return self.overrides
        return flags.recalled(step, self.home, self.overrides)


@dataclass
class Built:
    """The steps' artifacts, the crawl's and the import's counts, and what went wrong."""

    artifacts: dict[str, Artifact] = field(default_factory=dict)
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    errors: list[Exception] = field(default_factory=list)

    def or_raise(self) -> "Built":
        if self.errors:
            raise self.errors[0]
        return self
