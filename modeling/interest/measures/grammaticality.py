"""Grammaticality, as the tagger's network judges it."""

from modeling.interest.measures.curve import Curve
from modeling.interest.prose.meaning import Meaning
from modeling.vectors.table import Floats


def grammaticality(meaning: Meaning) -> Floats:
    """For each word, the chance that it is no part of an error."""
    return 1 - meaning.stories.words.error


CURVE = Curve(
    "grammaticality",
    "Expected share of the words that are no part of an error.",
    "word",
    grammaticality,
)
