"""Runs started by a command: the UI's own assets, in the UI's own history."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg

from pipeline.defs import definitions
from pipeline.defs.mirror import code_versions, mirror
from pipeline.defs.resources import TARGETS_TAG, WAREHOUSE
from pipeline.history.instance import open_instance
from pipeline.settings import given_only
from pipeline.versioning.planner import Planner
from pipeline.versioning.results import Built
from warehouse.errors import RpgError
from warehouse.home import HOME_VARIABLE, Home


def launch(
    planner: Planner, assets: Sequence[str], config: Mapping[str, Mapping[str, Any]], built: Built
) -> None:
    """Materialise `assets` in this process, and note in `built` what came of it."""
    home, graph = planner.home, planner.graph
    checked = planner.settings.model_dump(mode="json")
    given = {
        table: {key: checked[table][key] for key in keys}
        for table, keys in given_only(planner.overrides).items()
    }
    job = definitions(home, built).resolve_implicit_global_asset_job_def()
    has_plain = any(graph[name].is_plain for name in assets)
    with open_instance(home) as instance, _as_the_default(home):
        if has_plain:
            # A plain asset is recorded as made from the versions that the history shows.
            mirror(instance, Planner(home, graph), code_versions(home, graph))
        result = job.execute_in_process(
            asset_selection=[dg.AssetKey.from_user_string(name) for name in assets],
            run_config={
                "resources": {WAREHOUSE: {"config": given}},
                "ops": {name: {"config": dict(values)} for name, values in config.items()},
                "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
            },
            tags={TARGETS_TAG: " ".join(planner.named)},
            instance=instance,
            raise_on_error=False,
        )
    made = {
        event.materialization.asset_key.to_user_string()
        for event in result.get_asset_materialization_events()
    }
    # An unfinished crawl fails its check, which is no error unless it held back another asset.
    if not result.success and not built.errors and (has_plain or set(assets) - made):
        built.errors.append(RpgError(f"The run stopped early. {' '.join(_causes(result))}"))


def _causes(result: dg.ExecuteInProcessResult) -> list[str]:
    if failed := [check for check in result.get_asset_check_evaluations() if not check.passed]:
        return [check.description or f"The check {check.check_name} failed." for check in failed]
    return [
        f"{event.step_key} failed: {(error.cause or error).to_string()}"
        for event in result.get_step_failure_events()
        if (error := event.step_failure_data.error)
    ] or [event.message or "" for event in result.all_events if event.is_failure]


@contextmanager
def _as_the_default(home: Home) -> Iterator[None]:
    """So that `open_release()` in a user's asset means this home, as it does under `rpg ui`."""
    before = os.environ.get(HOME_VARIABLE)
    os.environ[HOME_VARIABLE] = str(home.root)
    try:
        yield
    finally:
        if before is None:
            del os.environ[HOME_VARIABLE]
        else:
            os.environ[HOME_VARIABLE] = before
