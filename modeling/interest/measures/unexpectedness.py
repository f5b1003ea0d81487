"""Unexpectedness: how far each sentence lies from what came before it."""

import numpy as np

from modeling.interest.measures.curve import Curve
from modeling.interest.prose.groups import means, runs
from modeling.interest.prose.meaning import Meaning
from modeling.vectors.table import Floats, Ints, dots, unit

RECENT_SENTENCES = 5
_BLOCK = 512  # sentences at a time, so that a long story is not copied again and again


def unexpectedness(meaning: Meaning, memory: int | None = None) -> Floats:
    """Each sentence's cosine distance from the story so far and the last few sentences, equally.

    With `memory`, the story so far goes back only so many sentences.
    """
    worded = np.flatnonzero(meaning.sentences.any(axis=1))
    vectors = unit(meaning.sentences[worded])
    so_far = np.zeros_like(vectors)
    story = meaning.stories.story[worded]
    for run in runs(story, meaning.stories.count):
        vectors[run][:-1].cumsum(axis=0, out=so_far[run][1:])
    place = np.arange(len(story))
    start = np.searchsorted(story, story)

    def last(count: int, rows: slice) -> Floats:
        return unit(so_far[rows] - so_far[np.maximum(place[rows] - count, start[rows])])

    distance = np.zeros(len(story), np.float32)
    for rows in (slice(first, first + _BLOCK) for first in range(0, len(story), _BLOCK)):
        context = unit(last(memory or len(story), rows) + last(RECENT_SENTENCES, rows))
        distance[rows] = np.maximum(1 - dots(vectors[rows], context), 0)
    curve = np.full(len(meaning.sentences), np.nan, np.float32)
    curve[worded] = np.where(place > start, distance, np.nan)
    return curve


def find_peaks(curve: Floats, meaning: Meaning) -> Ints:
    """The local maxima that are above their story's mean: by story, and then highest first."""
    # One keyword alone is nearly always far from its context.
    keywords = np.bincount(meaning.keywords.sentence, minlength=len(curve))
    places = np.flatnonzero(~np.isnan(curve) & (keywords > 1))
    values, story = curve[places], meaning.stories.story[places]
    top = values > means(curve, meaning.stories.story, meaning.stories.count)[story] + 1e-4
    apart = story[1:] != story[:-1]
    top[1:] &= apart | (values[1:] > values[:-1])
    top[:-1] &= apart | (values[:-1] >= values[1:])
    return places[top][np.lexsort((-values[top], story[top]))]


CURVE = Curve(
    "unexpectedness",
    "Mean cosine distance of a sentence from what came before.",
    "sentence",
    unexpectedness,
    needs="2 sentences with a keyword that has a vector",
)
