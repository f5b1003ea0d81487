"""One score from 0 to 1, and its parts. benchmarks/interest/ratings.py fits the weights."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from modeling.interest.prose.groups import Figures

LIMIT = 2.5  # standard deviations: no part can be pushed further by stuffing a story
FACTORS = ("fluency", "originality")
GIBBERISH = 0.14  # the share of words in error at which the score is halved


@dataclass(frozen=True)
class Part:
    """A feature's mean and standard deviation in the rated stories, and its weight."""

    centre: float
    spread: float
    weight: float

    def standardised(self, values: Figures) -> Figures:
        """A story that lacks the feature counts as average."""
        return np.nan_to_num(np.clip((values - self.centre) / self.spread, -LIMIT, LIMIT))


PARTS = {
    "vocabulary": Part(0.401, 0.198, 0.294),
    "productivity": Part(0.838, 0.092, 0.301),
    "specificity": Part(6.761, 0.560, 0.115),
    "viewpoint": Part(0.415, 0.155, 0.142),
    "steadiness": Part(-0.613, 0.213, 0.144),
    "polish": Part(4.423, 0.303, 0.035),
    "foreshadowing": Part(0.139, 0.157, 0.070),
    "coherence": Part(-0.004, 0.005, 0.100),
    "surprise": Part(-0.136, 0.127, 0.100),
}


def parts_of(
    features: Mapping[str, Figures], parts: Mapping[str, Part] = PARTS
) -> dict[str, Figures]:
    """What each feature adds, and the two factors that cut down gibberish and repetition."""
    added = {name: part.weight * part.standardised(features[name]) for name, part in parts.items()}
    fluency = 1 / (1 + ((1 - features["grammaticality"]) / GIBBERISH) ** 6)
    return added | {"fluency": fluency, "originality": features["originality"]}


def combine(parts: Mapping[str, Figures]) -> Figures:
    """logistic(sum of the added parts) x fluency x originality."""
    total = np.sum([values for name, values in parts.items() if name not in FACTORS], axis=0)
    return np.asarray(parts["fluency"] * parts["originality"] / (1 + np.exp(-total)))
