"""Spearman's correlation with readers, with length removed and with an interval."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.stats import rankdata

from modeling.interest.prose.groups import Figures, means
from modeling.vectors.table import Ints

RESAMPLES = 1000
MOST_GROUPS = 2000  # more are merged, which keeps the resampling quick


@dataclass(frozen=True)
class Agreement:
    """Each figure is None where the measure does not vary."""

    spearman: float | None = None
    without_length: float | None = None
    low: float | None = None  # the 95% interval of `without_length`
    high: float | None = None


def agreement(values: pl.Series, rated: pl.DataFrame) -> Agreement:
    """`rated` is the table of a `Rated`. Rows without a value are left out."""
    rated = rated.with_columns(value=values.fill_nan(None)).drop_nulls("value")
    if rated.height < 3:
        return Agreement()
    raw = [centred_ranks(rated, name) for name in ("value", "rating")]
    value, rating = (less_length(ranks, rated) for ranks in raw)
    group: Ints = (rated["group"].rank("dense").to_numpy().astype(np.int64) - 1) % MOST_GROUPS
    sums = np.array([np.bincount(group, row) for row in _products(value, rating)])
    groups = sums.shape[1]
    draws = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), RESAMPLES)
    resampled = _correlation(sums @ draws.T)
    resampled = resampled[~np.isnan(resampled)]
    ends = np.quantile(resampled, [0.025, 0.975]) if groups > 2 and len(resampled) else [np.nan] * 2
    whole = _correlation(np.column_stack([_products(*raw).sum(axis=1), sums.sum(axis=1)]))
    return Agreement(*(None if np.isnan(x) else round(float(x), 4) for x in (*whole, *ends)))


def centred_ranks(rated: pl.DataFrame, column: str) -> Figures:
    """Less the mean of the row's story: some games hand out likes freely, and others never."""
    ranks = rankdata(rated[column].to_numpy()) / rated.height
    story = rated["story"].to_numpy().astype(np.int64)
    return np.asarray(ranks - means(ranks, story, story.max() + 1)[story])


def less_length(ranks: Figures, rated: pl.DataFrame) -> Figures:
    """What is left once the rank of the number of words is regressed out."""
    length = centred_ranks(rated, "words")
    return np.asarray(ranks - length * (length @ ranks) / max(float(length @ length), 1e-12))


def _products(first: Figures, second: Figures) -> Figures:
    return np.array([first * second, first * first, second * second])


def _correlation(sums: Figures) -> Figures:
    varies = sums[1:].min(axis=0) > 1e-12
    return np.asarray(sums[0] / np.sqrt(np.where(varies, sums[1] * sums[2], np.nan)))
