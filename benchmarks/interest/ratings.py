"""`score` against readers' ratings, cross-validated by prompt. Also prints the fitted weights.

python -m benchmarks.interest.ratings
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import lsq_linear

from benchmarks.interest.rated import rated_stories
from benchmarks.interest.statistics import (
    Array,
    interval,
    partial_spearman,
    print_row,
    spearman,
)
from modeling.interest.assessment import Assessment
from modeling.interest.overall.formula import PARTS, Part, combine, parts_of
from modeling.interest.prose.stories import read

FOLDS = 10
RIDGE = 20
SCRATCHPLOT_WEIGHT = 0.3  # its stories are all short and machine-written
FITTED = ("vocabulary", "productivity", "specificity", "viewpoint", "steadiness", "polish")
# The ratings say little about these, which the paper is about, so their weights have a floor.
FLOORS = {"foreshadowing": 0.07, "coherence": 0.1, "surprise": 0.1}


@dataclass(frozen=True)
class Rated:
    table: pl.DataFrame
    weight: float

    @classmethod
    def load(cls, name: str, weight: float) -> "Rated":
        table = rated_stories(name)
        stories = read([[text] for text in table["text"]])
        features = pl.DataFrame(Assessment(stories).features)
        fold = (pl.col("prompt_id").rank("dense") % FOLDS).alias("fold")
        return cls(table.with_columns(fold, *features), weight)

    def scores(self, parts: dict[str, Part]) -> Array:
        return combine(parts_of({column.name: column.to_numpy() for column in self.table}, parts))


def rated_sets() -> list[Rated]:
    return [Rated.load("hanna", 1), Rated.load("scratchplot", SCRATCHPLOT_WEIGHT)]


def fit(sets: Sequence[Rated]) -> dict[str, Part]:
    """Ridge regression with lower bounds; each set of ratings keeps its own mean and scale."""
    floors = dict.fromkeys(FITTED, 0.0) | FLOORS
    pooled = pl.concat([rated.table.select(list(floors)) for rated in sets])
    scales = {
        name: Part(float(np.nanmean(values)), float(np.nanstd(values)), 1)
        for name, values in zip(floors, pooled.to_numpy().T, strict=True)
    }
    designs, targets = [np.sqrt(RIDGE) * np.eye(len(floors))], [np.zeros(len(floors))]
    for rated in sets:
        design = np.array([scales[n].standardised(rated.table[n].to_numpy()) for n in floors]).T
        rating = rated.table["rating"].to_numpy()
        designs.append(np.sqrt(rated.weight) * (design - design.mean(axis=0)))
        targets.append(np.sqrt(rated.weight) * (rating - rating.mean()) / rating.std())
    bounds = (list(floors.values()), np.inf)
    weights = lsq_linear(np.vstack(designs), np.concatenate(targets), bounds).x
    return {
        name: Part(scale.centre, scale.spread, float(weight))
        for (name, scale), weight in zip(scales.items(), weights, strict=True)
    }


def cross_validate(sets: Sequence[Rated]) -> list[Array]:
    """Each story's score, by parts fitted without the stories of its prompt."""
    predictions = [np.zeros(rated.table.height) for rated in sets]
    for fold in range(FOLDS):
        held = pl.col("fold") == fold
        parts = fit([Rated(rated.table.filter(~held), rated.weight) for rated in sets])
        for rated, prediction in zip(sets, predictions, strict=True):
            rows = rated.table["fold"].to_numpy() == fold
            prediction[rows] = Rated(rated.table.filter(held), rated.weight).scores(parts)
    return predictions


def within_system(table: pl.DataFrame, values: Array) -> list[Array]:
    both = table.select("system", "rating", value=values.astype(float))
    ranks = (pl.col("value", "rating").rank() / (pl.len() + 1)).over("system")
    return list(both.select(ranks).to_numpy().T)


def report(name: str, sets: Sequence[Rated], predictions: Sequence[Array]) -> None:
    hanna, scratchplot = (rated.table for rated in sets)
    prompts = hanna["prompt_id"]
    print_row(
        name,
        interval(spearman, prompts, predictions[0], hanna["rating"]),
        interval(partial_spearman, prompts, predictions[0], hanna["rating"], hanna["words"]),
        interval(spearman, prompts, *within_system(hanna, predictions[0])),
        interval(spearman, scratchplot["prompt_id"], predictions[1], scratchplot["rating"]),
        interval(spearman, scratchplot["prompt_id"], *within_system(scratchplot, predictions[1])),
    )


def main() -> None:
    sets = rated_sets()
    print_row("Spearman", "HANNA", "less length", "within system", "ScratchPlot", "within system")
    report("score, cross-validated", sets, cross_validate(sets))
    report("score, as shipped", sets, [rated.scores(PARTS) for rated in sets])
    for name in ("words", "foreshadowing"):
        report(name, sets, [rated.table[name].to_numpy() for rated in sets])
    print("\nFitted on all stories:")
    for name, part in fit(sets).items():
        print(f'    "{name}": Part({part.centre:.3f}, {part.spread:.3f}, {part.weight:.3f}),')


if __name__ == "__main__":
    main()
