"""Dagster definitions for the home in RPG_HOME, else ./rpg-data.

Every asset and asset check in any module under this folder is loaded, and so are those in the file
that RPG_ASSETS names.
"""

import dagster as dg

from pipeline.defs import automation
from pipeline.defs.loading import load_assets, load_checks, load_graph
from pipeline.defs.mirror import code_versions
from pipeline.defs.resources import WAREHOUSE, Warehouse
from pipeline.versioning.results import Built
from warehouse.home import Home


def definitions(home: Home, built: Built | None = None) -> dg.Definitions:
    graph = load_graph()
    versions = code_versions(home, graph)

    def with_settings(spec: dg.AssetSpec) -> dg.AssetSpec:
        version = versions.get(spec.key.to_user_string(), spec.code_version)
        return spec.replace_attributes(code_version=version)

    return dg.Definitions(
        assets=dg.map_asset_specs(with_settings, load_assets()),
        asset_checks=load_checks(),
        resources={WAREHOUSE: Warehouse(home=home, graph=graph, built=built)},
        jobs=[automation.refresh, automation.retrain],
        schedules=[automation.daily_recrawl(home)],
        sensors=[
            automation.retrain_on_growth(home, graph),
            automation.close_killed_runs(home),
            automation.mirror_status(home, graph, versions),
        ],
        # Assets use all cores themselves, and a process for each would cost more than most take.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    return definitions(Home.resolve())
