"""Scores one model, or one file of predictions, and writes the result."""

from collections.abc import Callable, Mapping
from pathlib import Path

import polars as pl

from modeling.comparison import notes
from modeling.comparison.figures import figures
from modeling.comparison.items import PREDICTIONS, choose_items, default_split
from modeling.comparison.predictions import read_predictions
from modeling.comparison.sources import ModelSource
from warehouse.artifacts import Outcome
from warehouse.releases.reading import Release
from warehouse.releases.schemas import TASKS

PREDICTIONS_FILE = "predictions.parquet"

Scored = Path | Mapping[int, ModelSource]
"""A file of predictions, or the model for each fold."""


def score(
    release: Release,
    scored: Scored,
    folder: Path,
    *,
    split: str,
    limit: int | None,
    device: str,
    checkpoint: Path,
    log: Callable[[str], None],
) -> Outcome:
    model_a_fold = not isinstance(scored, Path) and len(set(scored.values())) > 1
    is_default = split == "auto" and not model_a_fold
    if split == "auto":
        split = "folds" if model_a_fold else default_split(release)
    items = choose_items(release, split, limit)

    predictions, caveat = pl.DataFrame(schema=PREDICTIONS), ""
    if isinstance(scored, Path):
        predictions = read_predictions(scored, release, items)
    elif items.who_acted.height:
        from modeling.comparison.prompting import predict

        predictions, scores = predict(items, scored, device=device, checkpoint=checkpoint, log=log)
        caveat = notes.model_note(pl.DataFrame(scores).sum().row(0, named=True), len(scores))
    predictions.write_parquet(folder / PREDICTIONS_FILE)

    found = figures(release, items, predictions)
    describe = (notes.next_post_note, notes.who_acted_note)
    for task, offered, in_words in zip(TASKS, items.tables, describe, strict=True):
        if found[task]["items"]:
            found[task]["note"] = in_words(found[task])
        elif offered.height:
            found[task]["note"] = notes.NOT_PREDICTED.format(task=task)
        else:
            where = "the release" if split == "folds" else f"the {split} split"
            found[task]["note"] = notes.NO_ITEMS.format(where=where)
    seen = notes.stories_note(
        found["stories_by_split"], test_is_small=is_default, model_a_fold=model_a_fold
    )
    found["caveats"] = list(filter(None, (seen, caveat)))
    headline = {
        "bits_per_byte": found["next_post"]["bits_per_byte"],
        "who_acted_accuracy": found["who_acted"]["accuracy"],
    }
    return Outcome({name: value for name, value in headline.items() if value is not None}, found)
