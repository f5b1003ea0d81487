"""Measures that have a value at each word or sentence. NaN marks a place without one."""

import numpy as np

from modeling.interest.meaning import Meaning, incidence
from modeling.interest.reading import Story
from modeling.vectors.table import Floats, Ints, unit

RECENT_SENTENCES = 5
CONTEXT_WEIGHTS = (3, 2, 1)  # of the last sentence, the one before it, and so on
CONTEXT_HALF_WEIGHT_RANK = 200
PRODUCTIVITY_WINDOW = 20


def unexpectedness(meaning: Meaning) -> Floats:
    """Each sentence's cosine distance from the story so far and the last few sentences, equally."""
    curve = np.full(len(meaning.sentences), np.nan, np.float32)
    worded = np.flatnonzero(meaning.sentences.any(axis=1))
    vectors = unit(meaning.sentences[worded])
    so_far = np.cumsum(vectors[:-1], axis=0)
    recent = so_far.copy()
    recent[RECENT_SENTENCES:] -= so_far[:-RECENT_SENTENCES]
    expected = unit(unit(so_far) + unit(recent))
    curve[worded[1:]] = np.maximum(1 - np.einsum("ij,ij->i", vectors[1:], expected), 0)
    return curve


def peaks(curve: Floats, meaning: Meaning, count: int) -> list[int]:
    """The highest local maxima above the curve's mean, highest first."""
    # One keyword alone is nearly always far from its context.
    places = np.flatnonzero(~np.isnan(curve) & (np.diff(meaning.holds.indptr) > 1))
    if not len(places):
        return []
    values = curve[places]
    around = np.pad(values, 1, constant_values=-1)
    top = (values > around[:-2]) & (values >= around[2:]) & (values > np.nanmean(curve) + 1e-4)
    return [int(place) for place in places[top][np.argsort(-values[top], kind="stable")[:count]]]


def contextuality(meaning: Meaning) -> Floats:
    """How much more each sentence is like the three before it than like the story's others."""
    story = meaning.story
    # Names and pronouns count here: they are much of what ties a sentence to the last.
    rank = np.where(story.rank < 0, np.inf, story.rank + 1).astype(np.float32)
    weighted = meaning.sharp / (1 + CONTEXT_HALF_WEIGHT_RANK / rank)[:, None]
    sums = incidence(story, story.words) @ weighted
    worded = np.flatnonzero(sums.any(axis=1))
    curve = np.full(len(sums), np.nan, np.float32)
    if len(worded) < 3:
        return curve
    vectors = unit(sums[worded])
    usual = (vectors @ vectors.sum(axis=0) - 1) / (len(vectors) - 1)
    gain, weights = np.zeros(len(vectors)), np.zeros(len(vectors))
    for back, weight in enumerate(CONTEXT_WEIGHTS, 1):
        cosines = np.einsum("ij,ij->i", vectors[back:], vectors[:-back])
        gain[back:] += weight * (cosines - (usual[back:] + usual[:-back]) / 2)
        weights[back:] += weight
    curve[worded[1:]] = gain[1:] / weights[1:]
    return curve


def grammaticality(story: Story) -> Floats:
    """For each word, the chance that it is no part of an error."""
    return 1 - story.words.error


def productivity(story: Story) -> Floats:
    """For each word, the share of the 20-word windows over it in which it is new.

    Its mean is the moving-average type-token ratio.
    """
    gaps = since_last(story.words.term, PRODUCTIVITY_WINDOW)
    return (gaps / PRODUCTIVITY_WINDOW).astype(np.float32)


def since_last(values: Ints, most: int) -> Ints:
    """How many places back each value last stood, or `most` if that is nearer."""
    order = np.argsort(values, kind="stable")
    again = np.flatnonzero(values[order][1:] == values[order][:-1])
    gaps = np.full(len(values), most)
    gaps[order[again + 1]] = np.minimum(order[again + 1] - order[again], most)
    return gaps


def mean(curve: Floats) -> float | None:
    known = curve[~np.isnan(curve)]
    return float(known.mean(dtype=np.float64)) if len(known) else None
