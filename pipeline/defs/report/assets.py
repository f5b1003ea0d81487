"""The asset that writes the HTML report."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from pipeline.defs.graph import optional, stored
from pipeline.defs.metadata import Results
from pipeline.defs.resources import Warehouse
from pipeline.plans import report as plans
from warehouse.artifacts import Artifact


@dg.asset(
    group_name="report",
    deps=[optional("corpus"), optional("evaluation"), optional("interest_scores")],
    code_version="2",
    metadata=stored(plans.report, command="rpg report"),
)
def report(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """One HTML page that works offline: the corpus beside the paper's, the filter funnel,
    perplexities, curves, generations, matching, and stories ranked by interest. It shows what
    has been built, and says what is missing or stale."""
    yield from warehouse.publish(context, _show_report)


def _show_report(artifact: Artifact) -> Mapping[str, Any]:
    sections = {"missing": artifact.details["missing"], "stale": artifact.spec.settings["stale"]}
    return {"report": artifact.path / plans.REPORT_FILE} | {
        state: ", ".join(names) for state, names in sections.items() if names
    }
