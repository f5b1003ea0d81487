"""Runs started by a command: the UI's own assets, in the UI's own history."""

from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from pipeline.defs.assets import ASSETS
from pipeline.defs.instance import open_instance
from pipeline.defs.resources import TARGETS_TAG, WAREHOUSE, Built, warehouse_resource
from pipeline.privacy.forget import finish_pending
from pipeline.settings import Overrides, given_only, load_settings
from pipeline.steps.base import Job
from pipeline.steps.graph import STEPS, with_upstream
from warehouse.errors import RpgError
from warehouse.home import Home


def launch(
    home: Home,
    targets: Sequence[str],
    overrides: Overrides,
    config: Mapping[str, Mapping[str, Any]],
    *,
    keep_flags: bool = False,
) -> Built:
    """Materialise `targets` and the steps that they need. The result holds any errors.

    With `keep_flags`, the targets too are built with the flags that they last had.
    """
    settings = load_settings(home, overrides)
    finish_pending(home)
    steps = with_upstream(targets)
    for step in steps:
        step.prepare(Job(step, home, settings))
    checked = settings.model_dump(mode="json")
    given = {s: {key: checked[s][key] for key in keys} for s, keys in given_only(overrides).items()}
    built = Built()
    with open_instance(home) as instance:
        result = dg.materialize(
            ASSETS,
            selection=[name for name in targets if name not in STEPS] + [s.name for s in steps],
            resources={WAREHOUSE: warehouse_resource(home, built)},
            run_config={
                "resources": {WAREHOUSE: {"config": given}},
                "ops": {name: {"config": dict(values)} for name, values in config.items()},
                "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
            },
            tags={TARGETS_TAG: "" if keep_flags else " ".join(targets)},
            instance=instance,
            raise_on_error=False,
        )
    if not result.success and not built.errors:
        failures = (event.message for event in result.all_events if event.is_failure)
        built.errors.append(RpgError(f"The run stopped. {next(failures, '')} See `rpg ui`."))
    return built
