"""Runs started by a command: the UI's own assets, in the UI's own history."""

from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from pipeline.defs import definitions
from pipeline.defs.instance import open_instance
from pipeline.defs.resources import TARGETS_TAG, WAREHOUSE
from pipeline.request import Built, Request
from pipeline.settings import given_only, load_settings
from warehouse.errors import RpgError


def launch(
    request: Request, assets: Sequence[str], config: Mapping[str, Mapping[str, Any]], built: Built
) -> None:
    """Materialise `assets` in this process, and note in `built` what came of it."""
    home, overrides = request.home, request.overrides
    checked = load_settings(home, overrides).model_dump(mode="json")
    given = {s: {key: checked[s][key] for key in keys} for s, keys in given_only(overrides).items()}
    job = definitions(home, built).resolve_implicit_global_asset_job_def()
    with open_instance(home) as instance:
        result = job.execute_in_process(
            asset_selection=[dg.AssetKey(name) for name in assets],
            run_config={
                "resources": {WAREHOUSE: {"config": given}},
                "ops": {name: {"config": dict(values)} for name, values in config.items()},
                "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
            },
            tags={TARGETS_TAG: " ".join(assets if request.named is None else request.named)},
            instance=instance,
            raise_on_error=False,
        )
    unbuilt = set(assets) - built.artifacts.keys() - built.counts.keys()
    if unbuilt and not result.success and not built.errors:
        checks = result.get_asset_check_evaluations()
        causes = [check.description for check in checks if not check.passed] or [
            event.message for event in result.all_events if event.is_failure
        ]
        built.errors.append(RpgError(f"The run stopped early. {' '.join(filter(None, causes))}"))
