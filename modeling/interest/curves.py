"""Measures that have a value at each word or sentence of a batch. NaN marks a place without one."""

import numpy as np

from modeling.interest.meaning import Meaning, rarity, sums
from modeling.interest.reading import Stories, first_uses, means, runs
from modeling.vectors.table import Floats, Ints, dots, unit

RECENT_SENTENCES = 5
CONTEXT_WEIGHTS = (3, 2, 1)  # of the last sentence, the one before it, and so on
CONTEXT_HALF_WEIGHT_RANK = 200
PRODUCTIVITY_WINDOW = 20


def unexpectedness(meaning: Meaning) -> Floats:
    """Each sentence's cosine distance from the story so far and the last few sentences, equally."""
    worded = np.flatnonzero(meaning.sentences.any(axis=1))
    vectors = unit(meaning.sentences[worded])
    so_far = np.zeros_like(vectors)
    story = meaning.stories.story[worded]
    for run in runs(story, meaning.stories.count):
        vectors[run][:-1].cumsum(axis=0, out=so_far[run][1:])
    place = np.arange(len(story))
    start = np.searchsorted(story, story)
    recent = so_far - so_far[np.maximum(place - RECENT_SENTENCES, start)]
    distance = np.maximum(1 - dots(vectors, unit(unit(so_far) + unit(recent))), 0)
    curve = np.full(len(meaning.sentences), np.nan, np.float32)
    curve[worded] = np.where(place > start, distance, np.nan)
    return curve


def peaks(curve: Floats, meaning: Meaning) -> Ints:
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


def contextuality(meaning: Meaning) -> Floats:
    """How much more each sentence is like the three before it than like the story's others."""
    stories = meaning.stories
    # Names and pronouns count here: they are much of what ties a sentence to the last.
    words = stories.words[first_uses(stories.words.sentence, stories.words.term)[0]]
    weights = rarity(stories, CONTEXT_HALF_WEIGHT_RANK)[words.term]
    summed = sums(meaning.sharp, words.term, words.sentence, len(stories.sentences), weights)
    worded = np.flatnonzero(summed.any(axis=1))
    vectors, story = unit(summed[worded]), stories.story[worded]
    size = np.bincount(story)[story]
    whole = sums(vectors, np.arange(len(story)), story, stories.count)
    usual = (dots(vectors, whole[story]) - 1) / np.maximum(size - 1, 1)
    gain, total = np.zeros(len(story)), np.zeros(len(story))
    for back, weight in enumerate(CONTEXT_WEIGHTS, 1):
        counted = weight * (story[back:] == story[:-back])
        cosines = dots(vectors[back:], vectors[:-back])
        gain[back:] += counted * (cosines - (usual[back:] + usual[:-back]) / 2)
        total[back:] += counted
    curve = np.full(len(summed), np.nan, np.float32)
    curve[worded] = gain / np.where((total > 0) & (size >= 3), total, np.nan)
    return curve


def grammaticality(stories: Stories) -> Floats:
    """For each word, the chance that it is no part of an error."""
    return 1 - stories.words.error


def productivity(stories: Stories) -> Floats:
    """For each word, the share of the 20-word windows over it in which it is new.

    Its mean is the moving-average type-token ratio.
    """
    words = stories.words
    gaps = np.full(len(words), PRODUCTIVITY_WINDOW, np.float32)
    keys = words.term * stories.count + words.story
    for back in range(PRODUCTIVITY_WINDOW - 1, 0, -1):
        gaps[back:][keys[back:] == keys[:-back]] = back
    return gaps / np.float32(PRODUCTIVITY_WINDOW)
