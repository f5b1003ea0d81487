"""Find the story, scene or post that each rating is of."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from modeling.interest.measures import CURVES
from modeling.interest.overall.features import FACTORS, FEATURES
from modeling.interest.records import FIGURES, Record
from warehouse.errors import InputError
from warehouse.releases.by_story import scan_table

MIN_RATED = 10
ENOUGH_STORIES = 20  # to resample; with fewer, the intervals of scenes and posts resample scenes
_OF_A_POST = ("peak_unexpectedness", "has_setup", "has_payoff")
_OF_A_SCENE = ("score", "foreshadowing", "features")
_MEASURES = (*FIGURES, *_OF_A_POST)

Unit = Literal["story", "scene", "post"]


@dataclass(frozen=True)
class Rated:
    """`table` has a row for each rated thing: its mean `rating`, `words`, measures and `features`.

    Ratings are compared only within one `story`, which is 0 for all when stories are what is rated.
    Those of one `group` are resampled together.
    """

    unit: Unit
    table: pl.DataFrame
    unmatched: int  # rated things that are not there or have no score

    @property
    def measures(self) -> dict[str, pl.Series]:
        own = self.table.select(name for name in _MEASURES if name in self.table.columns)
        features = self.table["features"].struct.unnest().drop(own.columns, strict=False)
        return own.hstack(features).cast(pl.Float64).to_dict()


def rated_in_corpus(ratings: pl.DataFrame, scores: Path) -> Rated:
    """By `post_id`, by `story_id` and `scene`, or by `story_id`. `scores` is their artifact."""
    stories, scenes = scan_table(scores, "stories"), scan_table(scores, "scenes")
    curves = [curve.name for curve in CURVES]
    unit: Unit
    if "post_id" in ratings.columns:
        of_scene = scenes.select("story_id", "scene", *_OF_A_SCENE)
        rows = (
            scan_table(scores, "posts")
            .filter(pl.col("words") > 0)
            .join(of_scene, ["story_id", "scene"])
        )
        unit, keys = "post", ["post_id"]
    elif {"story_id", "scene"} <= set(ratings.columns):
        rows = scenes.select("story_id", "scene", "words", *_OF_A_SCENE, *curves)
        unit, keys = "scene", ["story_id", "scene"]
    elif "story_id" in ratings.columns:
        rows = stories.select("story_id", "words", "features", *FIGURES)
        unit, keys = "story", ["story_id"]
    else:
        raise InputError("The ratings need a column `story_id`, `post_id` or `text`.")
    table = rows.collect()
    ratings = ratings.with_columns(_in_full(_as_text(ratings[keys[0]]), table[keys[0]]))
    return _joined(unit, table, ratings, keys)


def rated_records(
    ratings: pl.DataFrame, labels: Sequence[Record], records: Sequence[Record]
) -> Rated:
    """Stories of a file: by the first column that names them in both, or else row for row."""
    features = pl.Struct(dict.fromkeys(FEATURES | FACTORS, pl.Float64))
    schema = dict.fromkeys((*FIGURES, "words"), pl.Float64()) | {"features": features}
    table, names = pl.DataFrame(records, schema), pl.DataFrame(labels)
    keys = [name for name in names.columns if name in ratings.columns][:1]
    if keys:
        return _joined("story", table.with_columns(names[keys[0]]), ratings, keys)
    if ratings.height != table.height:
        raise InputError(
            f"There are {ratings.height:,} ratings for {table.height:,} stories, and no column "
            "that says which is whose. Give both files a column `id` or `story_id`."
        )
    row = pl.int_range(pl.len()).alias("row")
    return _joined("story", table.with_columns(row), ratings.with_columns(row), ["row"])


def _as_text(ids: pl.Series) -> pl.Series:
    """A spreadsheet may have made 7 into 7.0."""
    return ids.cast(pl.String).str.strip_chars().str.replace(r"^(\d+)\.0$", "$1")


def _in_full(ids: pl.Series, known: pl.Series) -> pl.Series:
    """An id without its source gains it, if only one source has that id."""
    known = known.unique()
    own = known.str.replace(r"^[^:]*:", "")
    is_clear = own.is_unique() & ~own.is_in(known.implode())
    return ids.replace(own.filter(is_clear), known.filter(is_clear))


def _joined(unit: Unit, table: pl.DataFrame, ratings: pl.DataFrame, keys: list[str]) -> Rated:
    table, ratings = (
        rows.with_columns(_as_text(rows[key]) for key in keys) for rows in (table, ratings)
    )
    means = ratings.drop_nulls("rating").group_by(keys).agg(pl.col("rating").mean())
    table = table.drop_nulls("score").join(means, keys).sort(keys, maintain_order=True)
    if table.height < MIN_RATED or table["rating"].n_unique() < 2:
        raise InputError(
            f"{table.height:,} of the {means.height:,} ratings are of a {unit} with a score, by "
            f"{' and '.join(keys)}. It takes at least {MIN_RATED}, and they must differ."
        )
    unmatched = means.join(table, keys, "anti").height
    if unit == "story":
        return Rated(unit, table.with_columns(story=0, group=pl.int_range(pl.len())), unmatched)
    is_enough = table["story_id"].n_unique() >= ENOUGH_STORIES
    group = pl.struct("story_id") if is_enough else pl.struct("story_id", "scene")
    numbers = {"story": pl.col("story_id").rank("dense"), "group": group.rank("dense")}
    return Rated(unit, table.with_columns(**numbers), unmatched)
