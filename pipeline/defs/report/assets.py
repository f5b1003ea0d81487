"""The asset that writes the HTML report."""

import os
from collections.abc import Mapping
from typing import Any

import dagster as dg

from pipeline.defs.graph import optional, stored
from pipeline.defs.metadata import Results
from pipeline.defs.resources import Warehouse
from pipeline.plans import report as plans
from pipeline.web.links import REPORT_FILE
from warehouse.artifacts import Artifact

URL_VARIABLE = "RPG_REPORT_URL"
"""Where `rpg ui` serves the current report."""
_ABOUT = (
    "One HTML page that works offline: the corpus beside the paper's, the filter funnel, "
    "perplexities, curves, generations, matching, other models, and stories ranked by interest. It "
    "shows what has been built, and says what is missing or stale."
)
_HOW_TO_OPEN = (
    f"**[Open the current report]({url})**"
    if (url := os.environ.get(URL_VARIABLE))
    else "To open it, copy the path under `report` below into a new tab."
)


@dg.asset(
    group_name="report",
    description=f"{_ABOUT}\n\n{_HOW_TO_OPEN}",
    deps=[*map(optional, ("corpus", "evaluation", "comparison", "interest_scores"))],
    code_version="3",
    metadata=stored(plans.report, command="rpg report"),
)
def report(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    yield from warehouse.publish(context, _show_report)


def _show_report(artifact: Artifact) -> Mapping[str, Any]:
    sections = {"missing": artifact.details["missing"], "stale": artifact.spec.settings["stale"]}
    return {"report": artifact.path / REPORT_FILE} | {
        state: ", ".join(names) for state, names in sections.items() if names
    }
