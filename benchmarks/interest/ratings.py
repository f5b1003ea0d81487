"""`score` against readers' ratings, with each rated set left out of the fit in turn.

    python -m benchmarks.interest.ratings [--write]

`--write` overwrites the weights that ship with those fitted to all the sets.
"""

import sys
from collections.abc import Mapping

import numpy as np
import polars as pl

from benchmarks.interest.rated import RATINGS, rated_stories
from benchmarks.interest.statistics import Array, interval, print_row, spearman
from modeling.interest.assessment import Assessment
from modeling.interest.overall.fitting import fit
from modeling.interest.overall.formula import Part, write_weights
from modeling.interest.prose.stories import read
from modeling.interest.ratings.agreement import agreement
from modeling.interest.ratings.refit import scores_with
from modeling.interest.settings import SHIPPED_WEIGHTS

Sets = Mapping[str, pl.DataFrame]


def rated_sets() -> Sets:
    sets = {}
    for name in RATINGS:
        table = rated_stories(name)
        stories = read([[text] for text in table["text"]])
        features = pl.DataFrame(Assessment(stories).features).to_struct()
        # Stories that answer one prompt are resampled together.
        group = pl.col("prompt_id") if "prompt_id" in table.columns else pl.int_range(pl.len())
        sets[name] = table.with_columns(
            features=features, words=stories.lengths, group=group, story=0
        )
    return sets


def fitted(sets: Sets, left_out: str | None = None) -> dict[str, Part]:
    """The fit also chooses the features: one that does not help gets no weight."""
    kept = [table for name, table in sets.items() if name != left_out]
    return fit([table.select("rating", "features").unnest("features") for table in kept])


def held_out_scores(sets: Sets) -> dict[str, Array]:
    return {name: scores_with(fitted(sets, name), table) for name, table in sets.items()}


def main() -> None:
    sets = rated_sets()
    print_row("left out", "Spearman", "without length", "within a system", "word count")
    for name, scores in held_out_scores(sets).items():
        table = sets[name]
        by_system = table.with_columns(story=pl.col("system").rank("dense"))
        print_row(
            name,
            interval(spearman, table["group"], scores, table["rating"]),
            agreement(pl.Series(scores), table).without_length,
            agreement(pl.Series(scores), by_system).spearman,
            interval(spearman, table["group"], table["words"], table["rating"]),
        )
        means = table.with_columns(score=scores).group_by("system").agg(pl.mean("score", "rating"))
        print(
            *(f"  {s}: {score:.2f}, rated {r:.1f}" for s, score, r in means.sort("score").rows()),
            sep="\n",
        )
    figures = [
        spearman(v, sets[name]["rating"].to_numpy()) for name, v in held_out_scores(sets).items()
    ]
    print(f"Mean: {np.mean(figures):.3f}")
    print("Fitted to all:", {name: part.weight for name, part in fitted(sets).items()})
    if "--write" in sys.argv:
        write_weights(fitted(sets), SHIPPED_WEIGHTS)


if __name__ == "__main__":
    main()
