"""The one resource: a home and its settings, for the length of a run."""

import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Self

import dagster as dg
from pydantic import PrivateAttr

from pipeline.defs import side_by_side
from pipeline.defs.config import table_config
from pipeline.defs.failures import as_failure
from pipeline.defs.metadata import Results, artifact_metadata, check_results, tell
from pipeline.defs.mirror import code_versions, mirror, shows_other_versions
from pipeline.forgetting.removal import finish_pending
from pipeline.history.clearing import clear_old_runs
from pipeline.history.instance import TRAINING_POOL, UNDER_WAY
from pipeline.settings import SECTIONS, Settings, load_settings
from pipeline.versioning.graph import Graph
from pipeline.versioning.plan import Plan
from pipeline.versioning.planner import Planner
from pipeline.versioning.results import Built
from warehouse.artifacts import Artifact, ChecksFailedError, Store
from warehouse.errors import RpgError
from warehouse.home import Home
from warehouse.releases.versions import prune

WAREHOUSE = "warehouse"
TARGETS_TAG = "rpg/targets"
"""The assets that a command asked for by name."""
AUTOMATED_JOBS = ("refresh", "retrain")

CrawlConfig = table_config("crawl")
CorpusConfig = table_config("corpus")
VectorsConfig = table_config("vectors")
TrainConfig = table_config("train")
CompareConfig = table_config("compare")
InterestConfig = table_config("interest")
PipelineConfig = table_config("pipeline")


def run_lock(run_id: str) -> str:
    """The lock that a run's process holds, by which a killed run is known."""
    return f"run-{run_id}"


class Warehouse(dg.ConfigurableResource[Any]):
    """The home, and settings that override its rpg.toml for one run."""

    crawl: CrawlConfig = CrawlConfig()  # type: ignore[valid-type]
    corpus: CorpusConfig = CorpusConfig()  # type: ignore[valid-type]
    vectors: VectorsConfig = VectorsConfig()  # type: ignore[valid-type]
    train: TrainConfig = TrainConfig()  # type: ignore[valid-type]
    compare: CompareConfig = CompareConfig()  # type: ignore[valid-type]
    interest: InterestConfig = InterestConfig()  # type: ignore[valid-type]
    pipeline: PipelineConfig = PipelineConfig()  # type: ignore[valid-type]

    home: dg.ResourceDependency[Home]
    graph: dg.ResourceDependency[Graph]
    built: dg.ResourceDependency[Built | None]
    """Where a command that started the run reads what came of it."""

    _planner: Planner = PrivateAttr()
    _closing: ExitStack = PrivateAttr()
    _trainings: side_by_side.Trainings | None = PrivateAttr(None)

    @property
    def settings(self) -> Settings:
        """rpg.toml under this run's config."""
        return self._planner.settings

    def artifact(self, name: str) -> Artifact:
        """The current artifact of the asset `name`."""
        return self._planner.require(name)

    def publish(
        self,
        context: dg.AssetExecutionContext,
        show: Callable[[Artifact], Mapping[str, Any]] = lambda artifact: {},
    ) -> Results:
        """Bring a stored asset's artifact up to date, and report it with its checks.

        `show` gives metadata beside the counts; `artifact_metadata` says in what forms.
        """
        name, started = context.asset_key.to_user_string(), time.time()
        with self.explaining():
            try:
                artifact, reused = self._planner.publish(name, partial(self._run, context))
            except ChecksFailedError as error:
                yield from check_results(error.checks)
                raise
            if self.built:
                self.built.artifacts[name] = artifact
            # A model may have been trained while the run was waiting for another.
            seconds = max(time.time() - started, artifact.counts.get("seconds", 0))
            news = "unchanged" if reused else f"built in {seconds:.1f} s"
            print(f"{name}: {news} ({artifact.version})", file=sys.stderr)
            metadata = artifact_metadata(artifact, show(artifact)) | {"reused": reused}
        yield dg.MaterializeResult(
            metadata=metadata,
            data_version=dg.DataVersion(artifact.version),
            check_results=check_results(artifact.outcome.checks),
        )

    def count(self, context: dg.AssetExecutionContext, counts: dict[str, int]) -> None:
        """Hand the counts of a crawl or an import to the command that started it."""
        if self.built:
            self.built.counts[context.asset_key.to_user_string()] = counts

    @contextmanager
    def explaining(self, own_config: Iterable[str] = ()) -> Iterator[None]:
        """Give the whole error to the terminal, and to the history only what it may keep."""
        try:
            yield
        except (dg.DagsterExecutionInterruptedError, KeyboardInterrupt):
            if self.built:
                self.built.errors.append(RpgError("Stopped. The same command goes on from here."))
            raise
        except Exception as error:
            if self.built:
                self.built.errors.append(error)
            elif not isinstance(error, RpgError) or hasattr(error, "__notes__"):
                traceback.print_exception(error)
            failure = as_failure(error, self.home, own_config)
            try:
                raise failure from None
            finally:
                # Dagster stores the exception that was being handled, even after `from None`.
                failure.__context__ = None

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        assert context.run and context.instance
        home, lock = self.home, run_lock(context.run.run_id)
        overrides = {table: getattr(self, table).model_dump(mode="json") for table in SECTIONS}
        with ExitStack() as self._closing:
            with self.explaining():
                load_settings(home, overrides)
                self._closing.callback(home.lock_file(lock).unlink, missing_ok=True)
                self._closing.enter_context(home.lock(lock))
                finish_pending(home)
                self._planner = Planner(home, self.graph, overrides, self._named(context.run))
            yield self
            self._tidy(context.instance, context.run)

    def _tidy(self, instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
        home, settings = self.home, self.settings.pipeline
        planner = Planner(home, self.graph)
        if settings.keep_versions and run.job_name in AUTOMATED_JOBS:
            # Another run may be reading a version that is no longer current.
            others = {it.dagster_run.run_id for it in instance.get_run_records(UNDER_WAY)}
            if others <= {run.run_id}:
                prune(Store(home), settings.keep_versions, planner.settings.pipeline.release)
        # Another recipe's model, or a withdrawn release, must not pass for the current one.
        if shows_other_versions(instance, planner):
            mirror(instance, planner, code_versions(home, self.graph))
        clear_old_runs(instance, home, settings.keep_runs)

    def _named(self, run: dg.DagsterRun) -> list[str]:
        """An asset's Materialize button names it, whereas the jobs name none."""
        if TARGETS_TAG in run.tags:
            return run.tags[TARGETS_TAG].split()
        return [] if run.job_name in AUTOMATED_JOBS else list(self.graph)

    def _run(self, context: dg.AssetExecutionContext, plan: Plan) -> tuple[Artifact, bool]:
        node = self.graph[context.asset_key.to_user_string()]
        log = partial(tell, context)
        if node.pool == TRAINING_POOL and not self._trainings:
            # Assets run one after another, so the first model starts all that share its inputs.
            names = context.run.step_keys_to_execute or [op.name for op in context.job_def.nodes]
            plans = {
                name: self._planner.checked_plan(name)
                for name, other in self.graph.items()
                if name in names and (other.pool, other.deps) == (node.pool, node.deps)
            }
            if side_by_side.is_worthwhile(plans):
                self._trainings = self._closing.enter_context(side_by_side.started(plans))
        if self._trainings and node.name in self._trainings.futures:
            return self._trainings.result(node.name, log)
        return plan.publish(log)
