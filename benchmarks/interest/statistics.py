"""Rank statistics, with bootstrap intervals over groups such as prompts or stories."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata

Array = NDArray[Any]
RESAMPLES = 1000


def auc(values: Array, positive: Array) -> float:
    """The chance that a positive case has a higher value than a negative one."""
    hits = int(positive.sum())
    above = rankdata(values)[positive].sum() - hits * (hits + 1) / 2
    return float(above / (hits * (len(values) - hits)))


def spearman(first: Array, second: Array) -> float:
    return float(np.corrcoef(rankdata(first), rankdata(second))[0, 1])


def interval(statistic: Callable[..., float], groups: ArrayLike, *columns: ArrayLike) -> str:
    """The statistic of the columns, and its 95% interval when whole groups are resampled."""
    arrays = [np.asarray(column) for column in columns]
    labels = np.asarray(groups)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    rng = np.random.default_rng(0)
    values = []
    for _ in range(RESAMPLES):
        rows = np.concatenate([members[n] for n in rng.integers(len(members), size=len(members))])
        values.append(statistic(*(array[rows] for array in arrays)))
    low, high = np.quantile(values, [0.025, 0.975])
    return f"{statistic(*arrays):.3f} ({low:.2f} to {high:.2f})"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
