"""The section on other models: their results on the release's tasks, beside our own matching."""

from typing import Any

from modeling.comparison.tables import matching_cells, sentences, side_by_side
from warehouse.artifacts import Artifact


def comparison_section(comparison: Artifact, evaluation: Artifact | None) -> dict[str, Any] | None:
    results = comparison.details["results"]
    if not results:
        return None
    rows, names = (
        [list(row.values()) for row in side_by_side(results)],
        [it["name"] for it in results],
    )
    if ours := evaluation and _our_column(evaluation):
        names.append(f"Our models ({evaluation.details['recipe']})")
        rows = [[*row, ours.get(row[0], "")] for row in rows]
    return {
        "names": names,
        "rows": rows,
        "has_ours": bool(ours),
        "results": [{**result, "sentences": sentences(result)} for result in results],
    }


def _our_column(evaluation: Artifact) -> dict[str, str] | None:
    matching = evaluation.details["matching"]
    if matching["accuracy"] is None:
        return None
    origin = {
        "Stories": f"{matching['stories']:,} test",
        "Release": evaluation.spec.inputs["corpus"],
    }
    return origin | matching_cells(matching, matching["characters"])
