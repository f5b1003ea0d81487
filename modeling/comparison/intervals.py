"""95% intervals over stories, since the items of one story share writers, sheets and a plot."""

import math

import numpy as np
import polars as pl
from scipy.special import ndtri, stdtrit

from modeling.lm.evaluation.notes import MIN_RESAMPLED_STORIES

_UPPER = 0.975

Estimate = tuple[float, float | None, float | None]


def ratio(items: pl.DataFrame, part: pl.Expr, whole: pl.Expr) -> Estimate:
    """The sum of `part` over that of `whole`, and its bounds if there are enough stories.

    It leaves out one story at a time (the jackknife) and uses Student's t. With ten stories or so,
    a bootstrap's interval would be too narrow.
    """
    sums = items.group_by("story_id").agg(part=part.sum(), whole=whole.sum()).sort("story_id")
    parts, wholes = (sums[name].cast(pl.Float64).to_numpy() for name in ("part", "whole"))
    value, stories = float(parts.sum() / wholes.sum()), sums.height
    if np.count_nonzero(wholes) < MIN_RESAMPLED_STORIES:
        return value, None, None
    without_each = (parts.sum() - parts) / (wholes.sum() - wholes)
    margin = float(stdtrit(stories - 1, _UPPER) * math.sqrt((stories - 1) * without_each.var()))
    return value, value - margin, value + margin


def share(items: pl.DataFrame, is_hit: pl.Expr) -> Estimate:
    """The share of hits. Stories may agree by luck, so the bounds are at least Wilson's."""
    value, low, high = ratio(items, is_hit, is_hit.is_not_null())
    if low is None or high is None:
        return value, None, None
    weight = float(ndtri(_UPPER)) ** 2 / items.height
    middle = (value + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * (value * (1 - value) + weight / 4)) / (1 + weight)
    return value, max(min(low, middle - margin), 0.0), min(max(high, middle + margin), 1.0)
