"""One score from 0 to 1, and its parts. benchmarks/interest/ratings.py fits the weights."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

LIMIT = 2.5  # standard deviations: no part can be pushed further by stuffing a story
FACTORS = ("fluency", "originality")
GIBBERISH = 0.14  # the share of words in error at which the score is halved


@dataclass(frozen=True)
class Part:
    """A feature's mean and standard deviation in the rated stories, and its weight."""

    centre: float
    spread: float
    weight: float

    def standardised(self, value: float | None) -> float:
        if value is None:
            return 0.0
        return max(-LIMIT, min(LIMIT, (value - self.centre) / self.spread))


PARTS = {
    "vocabulary": Part(0.402, 0.199, 0.326),
    "productivity": Part(0.839, 0.091, 0.309),
    "specificity": Part(6.762, 0.510, 0.129),
    "viewpoint": Part(0.415, 0.155, 0.136),
    "steadiness": Part(-0.612, 0.214, 0.141),
    "polish": Part(4.394, 0.314, 0.078),
    "foreshadowing": Part(0.196, 0.173, 0.040),
    "contextuality": Part(0.024, 0.028, 0.050),
    "unexpectedness": Part(0.640, 0.135, 0.048),
}


def parts_of(
    features: Mapping[str, float | None], parts: Mapping[str, Part] = PARTS
) -> dict[str, float]:
    """What each feature adds, and the two factors that cut down gibberish and repetition."""
    added = {name: part.weight * part.standardised(features[name]) for name, part in parts.items()}
    errors = 1 - (features["grammaticality"] or 0)
    factors = {
        "fluency": 1 / (1 + (errors / GIBBERISH) ** 6),
        "originality": features["originality"] or 0,
    }
    return added | factors


def combine(parts: Mapping[str, float]) -> float:
    """logistic(sum of the added parts) x fluency x originality."""
    total = sum(value for name, value in parts.items() if name not in FACTORS)
    return parts["fluency"] * parts["originality"] / (1 + math.exp(-total))
