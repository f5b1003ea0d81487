"""Fit the score's weights to one set of ratings, and keep them as an artifact."""

import hashlib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl

from modeling.interest.overall.fitting import fit
from modeling.interest.overall.formula import Part, Weights, combine, parts_of, write_weights
from modeling.interest.prose.groups import Figures
from modeling.interest.ratings.agreement import agreement, centred_ranks, less_length
from modeling.interest.ratings.matching import Rated
from modeling.interest.settings import WEIGHTS_KIND
from warehouse.artifacts import Artifact, Outcome, Spec, Store
from warehouse.errors import InputError

RULES_VERSION = 1
MIN_GROUPS = 20
FOLDS = 5


def refit(rated: Rated, store: Store) -> Artifact:
    """The version is a hash of the ratings and of the features that they are set against."""
    table = rated.table
    if (groups := table["group"].n_unique()) < MIN_GROUPS:
        raise InputError(
            f"Refitting takes ratings of {MIN_GROUPS} stories or scenes, not {groups}."
        )
    numbers = table.select("rating", "words", "story", "group", "score", "features").unnest(
        "features"
    )
    content = hashlib.sha256(numbers.write_csv().encode()).hexdigest()[:16]

    def build(folder: Path) -> Outcome:
        if not (weights := _fitted(table)):
            raise InputError("No feature goes with these ratings, so there is nothing to refit.")
        write_weights(weights, folder)
        fold, held_out = table["group"].to_numpy() % FOLDS, np.zeros(table.height)
        for held in (fold == number for number in np.unique(fold)):
            held_out[held] = scores_with(_fitted(table.filter(~held)), table.filter(held))
        details = {
            "unit": rated.unit,
            "weights": {name: part.weight for name, part in weights.items()},
            "before": asdict(agreement(table["score"], table)),
            "cross_validated": asdict(agreement(pl.Series(held_out), table)),
        }
        return Outcome({"rated": table.height}, details)

    return store.publish(Spec(WEIGHTS_KIND, RULES_VERSION, {"ratings": content}), build)


def scores_with(weights: Weights, table: pl.DataFrame) -> Figures:
    features = table["features"].struct.unnest()
    return combine(parts_of({column.name: column.to_numpy() for column in features}, weights))


def _fitted(table: pl.DataFrame) -> dict[str, Part]:
    rating = less_length(centred_ranks(table, "rating"), table)
    return fit([table["features"].struct.unnest().with_columns(rating=rating)], signed=True)
