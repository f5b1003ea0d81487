"""Dagster definitions for the home in RPG_HOME, else ./rpg-data.

Every asset and asset check in any module under this folder is loaded.
"""

from functools import cache
from importlib import import_module
from pathlib import Path

import dagster as dg

from pipeline.defs import automation
from pipeline.defs.graph import read_graph
from pipeline.defs.mirror import code_versions
from pipeline.defs.resources import WAREHOUSE, Warehouse
from pipeline.versioning.graph import Graph
from pipeline.versioning.results import Built
from warehouse.home import Home


@cache
def load_assets() -> list[dg.AssetsDefinition | dg.AssetSpec]:
    folder = Path(__file__).parent
    names = (path.relative_to(folder).with_suffix("").parts for path in folder.rglob("*.py"))
    modules = [
        import_module(".".join((__name__, *parts)).removesuffix(".__init__"))
        for parts in sorted(names)
        if all(part.isidentifier() for part in parts)
    ]
    found = dg.load_assets_from_modules(modules, include_specs=True)
    return [asset for asset in found if isinstance(asset, dg.AssetsDefinition | dg.AssetSpec)]


@cache
def load_graph() -> Graph:
    return read_graph(load_assets())


def definitions(home: Home, built: Built | None = None) -> dg.Definitions:
    graph = load_graph()
    versions = code_versions(home, graph)

    def with_settings(spec: dg.AssetSpec) -> dg.AssetSpec:
        version = versions.get(spec.key.to_user_string(), spec.code_version)
        return spec.replace_attributes(code_version=version)

    return dg.Definitions(
        assets=dg.map_asset_specs(with_settings, load_assets()),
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
