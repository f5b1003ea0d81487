"""Training a run's models at the same time, though Dagster comes to them one after another.

A second thread makes one training little faster, whereas a second process doubles the pace.
"""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from pipeline import workers
from pipeline.plans.models.recipes import filtered_tokens
from pipeline.versioning.plan import Log, Plan
from warehouse.artifacts import Artifact

# With less text, starting a worker takes about as long as training a model.
MIN_TOKENS = 30_000


def is_worthwhile(plans: Mapping[str, Plan]) -> bool:
    plan = next(iter(plans.values()))
    settings = plan.machine.pipeline
    return bool(workers.scheduler_address(settings)) or (
        min(len(plans), workers.local_workers(settings)) > 1
        and filtered_tokens(plan.artifacts["corpus"]) >= MIN_TOKENS
    )


@dataclass(frozen=True)
class Trainings:
    futures: Mapping[str, Future[tuple[Artifact, bool]]]
    messages: TextIO

    def result(self, name: str, log: Log) -> tuple[Artifact, bool]:
        """Wait for one, and meanwhile pass on the progress of all."""
        while True:
            done = wait([self.futures[name]], timeout=1).done
            for line in self.messages.readlines():
                owner, _, message = line.rstrip().partition(": ")
                log(message if owner == name else f"({owner}: {message})")
            if done:
                return self.futures[name].result()


@contextmanager
def started(plans: Mapping[str, Plan]) -> Iterator[Trainings]:
    """Whatever is still running when the block ends is stopped, and keeps its checkpoint."""
    machine = next(iter(plans.values())).machine
    machine.home.work.mkdir(parents=True, exist_ok=True)
    # In the home, which is the one place that a cluster's workers can be sure to see.
    with TemporaryDirectory(dir=machine.home.work) as folder:
        path = Path(folder, "progress.txt")
        with (
            path.open("w+", encoding="utf-8") as messages,
            workers.pool_for_few(machine.pipeline, len(plans)) as pool,
        ):
            futures = {
                name: pool.submit(plan.publish, partial(_append, path, name))
                for name, plan in plans.items()
            }
            yield Trainings(futures, messages)


def _append(path: Path, name: str, message: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(f"{name}: {message}\n")
