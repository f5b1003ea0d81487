"""Why a story has its score, as both the report and the browser show it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from warehouse.artifacts import Artifact


@dataclass(frozen=True)
class ScorePart:
    name: str
    meaning: str
    value: float
    is_factor: bool
    share: float
    """Of the most that any part can add, for the length of its bar."""


def score_parts(scores: Artifact, story: Mapping[str, Any]) -> list[ScorePart]:
    """What each part adds, most first, and then the factors. The first scores define none."""
    defined, values = scores.details.get("parts", {}), story.get("parts") or {}
    known = {name: value for name, value in values.items() if name in defined and value is not None}
    # Two standard deviations of the weightiest part fill a bar.
    full = 2 * max((abs(part["weight"] or 0) for part in defined.values()), default=0) or 1
    parts = [
        ScorePart(
            name,
            defined[name]["meaning"],
            value,
            defined[name]["weight"] is None,
            min(abs(value) / full, 1),
        )
        for name, value in known.items()
    ]
    return sorted(parts, key=lambda part: (part.is_factor, -part.value))
