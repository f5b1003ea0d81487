"""The asset that scores anyone's model on the release's tasks."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from modeling.comparison.tables import sentences, side_by_side
from pipeline.defs.graph import stored
from pipeline.defs.metadata import Results
from pipeline.defs.resources import Warehouse
from pipeline.plans import comparison as plans
from warehouse.artifacts import Artifact


@dg.asset(
    group_name="models",
    deps=["corpus"],
    code_version="1",
    metadata=stored(plans.comparison, follows_pin=True),
)
def comparison(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """The table of other models' results on the tasks next_post and who_acted. To add one, set
    `compare.model` or `compare.predictions` in the Launchpad. Without either, it keeps the
    results that it has."""
    yield from warehouse.publish(context, _show_results)


def _show_results(artifact: Artifact) -> Mapping[str, Any]:
    results = artifact.details["results"]
    notes = [{"model": it["name"], "note": note} for it in results for note in sentences(it)]
    return {"Figures": side_by_side(results), "Notes": notes} if results else {}
