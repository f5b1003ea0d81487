"""The one resource: a home and its settings, for the length of a run."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import dagster as dg

from pipeline import workers
from pipeline.defs.config import settings_schema
from pipeline.privacy.forget import finish_pending
from pipeline.request import Built, Request
from pipeline.settings import Settings, load_settings
from warehouse.artifacts import Artifact
from warehouse.errors import RpgError
from warehouse.home import Home

WAREHOUSE = "warehouse"
TARGETS_TAG = "rpg/targets"


@dataclass
class Warehouse:
    request: Request
    settings: Settings
    built: Built
    closing: ExitStack
    started: float = field(default_factory=time.time)
    submitted: dict[str, Future[Artifact]] = field(default_factory=dict)
    """The steps that were sent to the cluster."""

    @property
    def home(self) -> Home:
        return self.request.home

    @cached_property
    def cluster(self) -> Executor | None:
        address = workers.scheduler_address(self.settings.pipeline)
        return self.closing.enter_context(workers.cluster(address)) if address else None

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Keep any error for the command that started the run, and show ours without a trace."""
        try:
            yield
        except (dg.DagsterExecutionInterruptedError, KeyboardInterrupt):
            self.built.errors.append(RpgError("Stopped. The same command goes on from here."))
            raise
        except Exception as error:
            self.built.errors.append(error)
            if isinstance(error, RpgError):
                raise dg.Failure(str(error), allow_retries=False) from None
            raise


def run_lock(run_id: str) -> str:
    """The lock that a run's process holds, by which a killed run is known."""
    return f"run-{run_id}"


def warehouse_resource(home: Home, built: Built | None = None) -> dg.ResourceDefinition:
    @dg.resource(
        config_schema=dg.Field(settings_schema(), default_value={}),
        description=f"The home {home.root}, and settings that override its rpg.toml.",
    )
    def warehouse(context: dg.InitResourceContext) -> Iterator[Warehouse]:
        overrides = context.resource_config or {}
        try:
            settings = load_settings(home, overrides)
        except RpgError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        assert context.run
        named = context.run.tags.get(TARGETS_TAG)
        request = Request(home, overrides, None if named is None else named.split())
        with ExitStack() as closing:
            closing.callback(home.lock_file(run_lock(context.run.run_id)).unlink, missing_ok=True)
            closing.enter_context(home.lock(run_lock(context.run.run_id)))
            finish_pending(home)
            yield Warehouse(request, settings, built or Built(), closing)

    return warehouse
