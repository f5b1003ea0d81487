"""Unexpectedness: how far each sentence lies from what came before it."""

import numpy as np

from modeling.interest.measures.curve import Curve
from modeling.interest.prose.groups import means, runs
from modeling.interest.prose.meaning import Meaning
from modeling.vectors.table import Floats, Ints, dots, unit

RECENT_SENTENCES = 5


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
    recent = so_far - so_far[np.maximum(place - RECENT_SENTENCES, start)]
    if memory:
        so_far -= so_far[np.maximum(place - memory, start)]
    distance = np.maximum(1 - dots(vectors, unit(unit(so_far) + unit(recent))), 0)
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
