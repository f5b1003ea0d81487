"""A game's interest curve, best scenes and set-ups."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from pipeline.web.browser.game import OpenGame, Row
from pipeline.web.scores import score_parts

MOST_BARS = 60
BEST_SCENES = 6


@dataclass(frozen=True)
class Bar:
    """A run of scenes."""

    scenes: list[Row]
    score: float
    height: float

    @property
    def best(self) -> Row:
        return max(self.scenes, key=lambda scene: scene["score"])


def interest_curve(game: OpenGame) -> list[Bar]:
    """The bars' heights run from the game's lowest to its highest, which the page states."""
    scenes = [scene for scene in game.scenes if scene["score"] is not None]
    size = max(math.ceil(len(scenes) / MOST_BARS), 1)
    runs = [scenes[start : start + size] for start in range(0, len(scenes), size)]
    scores = [fmean(scene["score"] for scene in run) for run in runs]
    low, high = min(scores, default=0), max(scores, default=0)
    return [
        Bar(run, score, round(12 + 88 * (score - low) / (high - low), 1) if high > low else 50)
        for run, score in zip(runs, scores, strict=True)
    ]


def interest_page(game: OpenGame) -> dict[str, Any]:
    scores, story = game.library.scores, game.score or {}
    scenes = [scene for scene in game.scenes if scene["score"] is not None]
    return {
        "tab": "interest",
        "parts": score_parts(scores.artifact, story) if scores else [],
        "best_scenes": sorted(scenes, key=lambda scene: -scene["score"])[:BEST_SCENES],
        "pairs": story.get("pairs") or [],
        "positions": dict(game.places.select("post_id", "position").iter_rows()),
    }
