"""Contextuality: whether neighbouring sentences belong together."""

import numpy as np

from modeling.interest.measures.curve import Curve
from modeling.interest.prose.groups import first_uses, sums
from modeling.interest.prose.meaning import Meaning, rarity
from modeling.vectors.table import Floats, dots, unit

CONTEXT_WEIGHTS = (3, 2, 1)  # of the last sentence, the one before it, and so on
CONTEXT_HALF_WEIGHT_RANK = 200


def contextuality(meaning: Meaning) -> Floats:
    """How much more each sentence is like the three before it than like the story's others."""
    stories = meaning.stories
    # Names and pronouns count here: they are much of what ties a sentence to the last.
    words = stories.words[first_uses(stories.words.sentence, stories.words.term)[0]]
    weights = rarity(stories, CONTEXT_HALF_WEIGHT_RANK)[words.term]
    summed = sums(meaning.sharp, words.term, words.sentence, stories.sentences, weights)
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


CURVE = Curve(
    "contextuality",
    "How much more a sentence is like the last three than like the others.",
    "sentence",
    contextuality,
    needs="3 sentences with a word that has a vector",
)
