"""A fair test of what side information gives: one network, trained with it and without."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modeling.lm.data.texts import Floats, Passage
from modeling.lm.evaluation.notes import MIN_RESAMPLED_STORIES
from modeling.lm.model import LanguageModel

RESAMPLES = 2_000


@dataclass(frozen=True)
class Comparison:
    """Models that read side information, and controls that do not, for any seeds."""

    conditioned: Sequence[LanguageModel]
    controls: Sequence[LanguageModel]
    control_name: str

    def equal_runs(self) -> "Comparison":
        """Only the pairs that differ in nothing but the side information."""
        pairs = [
            (model, control)
            for model in self.conditioned
            for control in self.controls
            if _difference(model, control) is None
        ]
        return Comparison([a for a, _ in pairs], [b for _, b in pairs], self.control_name)

    def why_unequal(self) -> str:
        """How the closest pair differs, where `equal_runs` finds none."""
        pairs = [(model, control) for model in self.conditioned for control in self.controls]
        same_seed = [(a, b) for a, b in pairs if a.training["seed"] == b.training["seed"]]
        return str(_difference(*(same_seed or pairs)[0]))


def _difference(model: LanguageModel, control: LanguageModel) -> str | None:
    ours, theirs = model.training, control.training
    if ours["seed"] != theirs["seed"]:
        return (
            f"their seeds are {ours['seed']} and {theirs['seed']}. Train both with the same --seed"
        )
    # The paper's feature network is the one part that a control cannot have.
    if replace(model.recipe, features=0) != control.recipe:
        return "their settings differ. Train both with the same settings"
    if (ours["cut_short"] or theirs["cut_short"]) and ours["steps"] != theirs["steps"]:
        return (
            f"a time limit stopped them after {ours['steps']:,} and {theirs['steps']:,} steps. "
            "Train both without --minutes"
        )
    return None


def measure_gain(
    comparison: Comparison,
    passages: Sequence[Passage],
    informed: Collection[str],
    log_probs: Callable[[LanguageModel], list[Floats]],
) -> dict[str, Any]:
    """The gain on the passages of the `informed` characters, those with side information."""
    # (seeds, passages)
    conditioned, controls = (
        np.array([[values.sum(dtype=np.float64) for values in log_probs(m)] for m in models])
        for models in (comparison.conditioned, comparison.controls)
    )
    tokens = np.array([len(values) for values in log_probs(comparison.controls[0])])
    chosen = [number for number, p in enumerate(passages) if p.character_id in informed]
    stories = np.unique([passages[number].story_id for number in chosen], return_inverse=True)[1]

    def by_story(values: NDArray[Any]) -> NDArray[np.float64]:
        return np.array([np.bincount(stories, row[chosen]) for row in values])

    return side_gain(by_story(conditioned), by_story(controls), by_story(tokens[None])[0]) | {
        "overall_gain": float(-np.expm1((controls - conditioned).mean(0).sum() / tokens.sum())),
        "characters": len({passages[number].character_id for number in chosen}),
        "control_name": comparison.control_name,
        "seed_values": sorted(model.training["seed"] for model in comparison.conditioned),
        "steps": comparison.conditioned[0].training["steps"],
        "control_steps": comparison.controls[0].training["steps"],
    }


def side_gain(
    conditioned: NDArray[np.float64], controls: NDArray[np.float64], tokens: NDArray[Any]
) -> dict[str, Any]:
    """The share by which perplexity falls, given log-probabilities summed as [seeds, stories].

    The 95% interval resamples stories, the same for both sides, and each side's seeds.
    """
    random = np.random.default_rng(0)

    def redrawn(count: int) -> NDArray[np.int64]:
        return random.multinomial(count, np.full(count, 1 / count), RESAMPLES)

    stories = redrawn(len(tokens))
    with_side, without = (redrawn(len(s)) @ s / len(s) for s in (conditioned, controls))
    gains = -np.expm1(((without - with_side) * stories).sum(1) / (stories @ tokens))
    enough = len(tokens) >= MIN_RESAMPLED_STORIES
    low, high = np.quantile(gains, [0.025, 0.975]).tolist() if enough else (None, None)
    own, control = (float(np.exp(-s.mean(0).sum() / tokens.sum())) for s in (conditioned, controls))
    return {
        "gain": 1 - own / control,
        "low": low,
        "high": high,
        "conditioned": own,
        "control": control,
        "seeds": len(conditioned),
        "stories": len(tokens),
    }
