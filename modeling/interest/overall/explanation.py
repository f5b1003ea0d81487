"""Say in words what raised or lowered a score."""

import math
from collections.abc import Mapping

from modeling.interest.overall.features import FACTORS, FEATURES
from modeling.interest.overall.formula import Weights

NOTICEABLE = 0.04  # of a part, which is about 0.01 of score
MOST_NAMED = 3


def explain(parts: Mapping[str, float], weights: Weights) -> str:
    """The parts that count most either way, beside the stories that the weights were fitted to."""
    # Near a score of one half, a factor does as much as a part of twice its logarithm.
    effects = [(2 * math.log(max(parts[n], 1e-9)), factor.low) for n, factor in FACTORS.items()]
    for name, part in weights.items():
        is_high = (parts[name] > 0) == (part.weight > 0)
        effects.append((parts[name], FEATURES[name].high if is_high else FEATURES[name].low))
    effects.sort(key=lambda effect: -abs(effect[0]))
    sentences = [
        f"{verb} by {_listed(causes[:MOST_NAMED])}."
        for verb, sign in (("Raised", 1), ("Lowered", -1))
        if (causes := [cause for effect, cause in effects if sign * effect >= NOTICEABLE])
    ]
    return " ".join(sentences) or "Nothing sets it apart from an average story."


def _listed(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
