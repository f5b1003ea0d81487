"""Fit the score's weights to readers' ratings."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.optimize import lsq_linear

from modeling.interest.overall.features import FEATURES
from modeling.interest.overall.formula import Part
from modeling.interest.prose.groups import Figures

RIDGE = 0.5  # strong, since ratings are noisy and nearly equal weights travel best
# Next to none of the rated stories are out of order, and without this a shuffled one would gain.
FLOORS = {"coherence": 0.15}
LEAST_WEIGHT = 0.02
_FEW_RATINGS = 30  # with fewer, the weights are held nearer 0


def fit(
    sets: Sequence[pl.DataFrame], names: Sequence[str] = tuple(FEATURES), *, signed: bool = False
) -> dict[str, Part]:
    """Ridge regression of `rating` on the features. Each set counts the same, at its own mean and
    scale. Unless `signed`, no weight is below 0 or its floor.
    Parts that get next to no weight are left out."""
    pooled = pl.concat([rated.select(names) for rated in sets]).fill_nan(None)
    scales = {
        name: Part(_rounded(pooled[name].mean()), spread, 1)
        for name in names
        if (spread := _rounded(pooled[name].std()))
    }
    ridge = len(sets) * (RIDGE + _FEW_RATINGS / pooled.height)
    designs, targets = [np.sqrt(ridge) * np.eye(len(scales))], [np.zeros(len(scales))]
    for rated in sets:
        design = np.array([p.standardised(rated[n].to_numpy()) for n, p in scales.items()]).T
        rating = _centred(rated["rating"].to_numpy())
        designs.append(_centred(design.reshape(rated.height, -1)) / np.sqrt(rated.height))
        targets.append(rating / max(float(np.linalg.norm(rating)), 1e-9))
    bounds = (-np.inf if signed else [FLOORS.get(name, 0.0) for name in scales], np.inf)
    weights = lsq_linear(np.vstack(designs), np.concatenate(targets), bounds).x if scales else []
    return {
        name: Part(scale.centre, scale.spread, round(float(weight), 3))
        for (name, scale), weight in zip(scales.items(), weights, strict=True)
        if abs(weight) >= LEAST_WEIGHT
    }


def _centred(values: Figures) -> Figures:
    return np.asarray(values - values.mean(axis=0))


def _rounded(value: object) -> float:
    return float(f"{value or 0:.4g}")
