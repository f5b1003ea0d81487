"""Narrative productivity: how seldom a word is used again at once."""

import numpy as np

from modeling.interest.measures.curve import Curve
from modeling.interest.prose.meaning import Meaning
from modeling.vectors.table import Floats

WINDOW = 20


def productivity(meaning: Meaning) -> Floats:
    """For each word, the share of the 20-word windows over it in which it is new.

    Its mean is the moving-average type-token ratio.
    """
    words = meaning.stories.words
    gaps = np.full(len(words), WINDOW, np.float32)
    keys = words.term * meaning.stories.count + words.story
    for back in range(WINDOW - 1, 0, -1):
        gaps[back:][keys[back:] == keys[:-back]] = back
    return gaps / np.float32(WINDOW)


CURVE = Curve(
    "productivity", "Type-token ratio in a moving window of 20 words.", "word", productivity
)
