"""Every measure against one set of ratings."""

from dataclasses import asdict

from modeling.interest.ratings.agreement import agreement
from modeling.interest.ratings.matching import Rated
from modeling.interest.ratings.refit import refit
from modeling.interest.records import Record
from warehouse.artifacts import Store


def compare(rated: Rated, refit_into: Store | None = None) -> Record:
    """With a store, the score is also refitted and its weights are kept there."""
    measures = rated.measures | {"words": rated.table["words"].cast(float)}
    weights = refit(rated, refit_into) if refit_into else None
    return {
        "unit": rated.unit,
        "rated": rated.table.height,
        "unmatched": rated.unmatched,
        "measures": [
            {"measure": name, **asdict(agreement(values, rated.table))}
            for name, values in measures.items()
        ],
        "refit": weights and {"version": weights.version, "path": weights.path, **weights.details},
    }
