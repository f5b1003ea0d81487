"""Dagster definitions for the home in RPG_HOME, else ./rpg-data."""

import dagster as dg

from pipeline.defs import automation
from pipeline.defs.assets import ASSETS
from pipeline.defs.resources import WAREHOUSE, warehouse_resource
from pipeline.request import Built
from warehouse.home import Home


def definitions(home: Home, built: Built | None = None) -> dg.Definitions:
    return dg.Definitions(
        assets=ASSETS,
        resources={WAREHOUSE: warehouse_resource(home, built)},
        jobs=[automation.refresh, automation.retrain],
        schedules=[automation.daily_recrawl(home)],
        sensors=[automation.retrain_on_growth(home), automation.close_killed_runs(home)],
        # Steps use all cores themselves, and a process for each would cost more than most take.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    return definitions(Home.resolve())
