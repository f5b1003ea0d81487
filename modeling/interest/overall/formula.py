"""From features to parts, and from parts to one score between 0 and 1."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from modeling.interest.overall.features import FACTORS, FEATURES
from modeling.interest.prose.groups import Figures, weighted_means
from modeling.interest.prose.scenes import Scenes
from modeling.interest.settings import SHIPPED_WEIGHTS, WEIGHTS_FILE
from warehouse.errors import InputError

LIMIT = 2.5  # standard deviations: a part nears this, so stuffing a story gains less and less
SCENE_SPREAD = 0.04  # the usual standard deviation of score among one game's scenes
PRIOR_SCENES = 2  # how many scenes that figure counts as


@dataclass(frozen=True)
class Part:
    """A feature's mean and standard deviation in the rated stories, and its weight."""

    centre: float
    spread: float
    weight: float

    def standardised(self, values: Figures) -> Figures:
        """A story that lacks the feature counts as average."""
        return np.nan_to_num(LIMIT * np.tanh((values - self.centre) / self.spread / LIMIT))


Weights = Mapping[str, Part]


def read_weights(folder: Path = SHIPPED_WEIGHTS) -> dict[str, Part]:
    """Those of an interest_weights artifact; by default, the ones that ship."""
    try:
        stored = json.loads((Path(folder) / WEIGHTS_FILE).read_bytes())
        weights = {name: Part(**part) for name, part in stored.items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} holds no weights of the score: {error}") from error
    if unknown := ", ".join(weights.keys() - FEATURES.keys()):
        raise InputError(f"The weights in {folder} name features that are gone: {unknown}.")
    return weights


def write_weights(weights: Weights, folder: Path) -> None:
    stored = {name: asdict(part) for name, part in weights.items()}
    (folder / WEIGHTS_FILE).write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")


def parts_of(features: Mapping[str, Figures], weights: Weights) -> dict[str, Figures]:
    """What each feature adds, and the factors."""
    added = {name: p.weight * p.standardised(features[name]) for name, p in weights.items()}
    return added | {name: features[name] for name in FACTORS}


def combine(parts: Mapping[str, Figures]) -> Figures:
    """logistic(sum of the added parts) x fluency x originality."""
    total = np.sum([values for name, values in parts.items() if name not in FACTORS], axis=0)
    return np.asarray(parts["fluency"] * parts["originality"] / (1 + np.exp(-total)))


def margins(scene_scores: Figures, scenes: Scenes, stories: int) -> Figures:
    """Half the width of each story's 95% interval, taking its scenes as a sample of its kind."""

    def mean(values: Figures) -> Figures:
        return weighted_means(values, scenes.words, scenes.story, stories)

    variance = mean((scene_scores - mean(scene_scores)[scenes.story]) ** 2)
    # Scenes of uneven size tell less than as many of one size.
    count = np.bincount(scenes.story, scenes.words, stories) / mean(scenes.words.astype(float))
    pooled = (count * variance + PRIOR_SCENES * SCENE_SPREAD**2) / (count - 1 + PRIOR_SCENES)
    return np.asarray(1.96 * np.sqrt(pooled / count))
