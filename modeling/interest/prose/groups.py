"""Sums and means over groups, such as the words of each sentence or the sentences of each story."""

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from modeling.vectors.table import Floats, Ints

Flags = NDArray[np.bool_]
Figures = NDArray[np.float64]  # NaN stands for "none"


def runs(groups: Ints, count: int) -> list[slice]:
    """Where each of the groups 0, 1, ... lies in a sorted array of them."""
    edges = np.searchsorted(groups, np.arange(count + 1)).tolist()
    return list(map(slice, edges, edges[1:]))


def nested(values: pl.Series, groups: Ints, count: int) -> pl.Series:
    """The list of each group's values. The groups come sorted."""
    # Given a NumPy array, PyArrow would import pandas.
    edges = pl.Series(np.searchsorted(groups, np.arange(count + 1))).to_arrow()
    return pl.Series(pa.LargeListArray.from_arrays(edges, values.rechunk().to_arrow()))


def means(values: NDArray[np.generic], groups: Ints, count: int) -> Figures:
    """The mean of each group's values, leaving out NaN."""
    numbers = values.astype(np.float64)
    known = ~np.isnan(numbers)
    sizes = np.bincount(groups[known], minlength=count)
    return np.bincount(groups[known], numbers[known], count) / np.where(sizes, sizes, np.nan)


def weighted_means(values: Figures, weights: Ints, groups: Ints, count: int) -> Figures:
    """As `means`, with a weight for each value."""
    known = ~np.isnan(values)
    totals = np.bincount(groups, weights * known, count)
    summed = np.bincount(groups, weights * np.nan_to_num(values), count)
    return summed / np.where(totals, totals, np.nan)


def sums(
    vectors: Floats, rows: Ints, groups: Ints, count: int, weights: ArrayLike | None = None
) -> Floats:
    """For each group, the weighted sum of its rows of `vectors`. The groups come sorted."""
    data = np.ones(len(rows), np.float32) if weights is None else np.asarray(weights, np.float32)
    edges = np.searchsorted(groups, np.arange(count + 1))
    return np.asarray(sparse.csr_array((data, rows, edges), (count, len(vectors))) @ vectors)


def first_uses(groups: Ints, terms: Ints) -> tuple[Ints, Ints]:
    """Where each term first occurs in each group, by group and term, and how often it does."""
    keys = groups * (terms.max(initial=0) + 1) + terms
    _, first, uses = np.unique(keys, return_index=True, return_counts=True)
    return first, uses
