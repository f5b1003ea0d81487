"""A game's cast as a network, laid out on a ring."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import polars as pl

from pipeline.web.browser.game import OpenGame, Row

MOST_NODES = 12
INTERACTIONS_SHOWN = 11
_RING, _LABEL_SHIFT, _LABEL_LETTERS = 150, 22, 12


@dataclass(frozen=True)
class CastNode:
    member: Row
    x: float
    y: float
    radius: float

    @property
    def label(self) -> str:
        name: str = self.member["name"]
        return name if len(name) <= _LABEL_LETTERS else name[: _LABEL_LETTERS - 1].strip() + "…"

    @property
    def label_place(self) -> tuple[float, float]:
        """Above a node of the upper half and below any other, a little outwards."""
        outwards = math.copysign(_LABEL_SHIFT, self.x) if self.x else 0
        return self.x + outwards, self.y + (-self.radius - 8 if self.y < 0 else self.radius + 18)


@dataclass(frozen=True)
class Tie:
    first: CastNode
    second: CastNode
    count: int
    strength: float


def cast_page(game: OpenGame) -> dict[str, Any]:
    members = [member for member in game.cast.values() if member["posts"]][:MOST_NODES]
    nodes = {}
    for rank, member in enumerate(members):
        # The leads alternate between the sides, so that their ties cross the ring.
        step = rank // 2 + rank % 2 * math.ceil(len(members) / 2)
        angle = 2 * math.pi * step / len(members) - math.pi / 2
        x, y = (round(_RING * side(angle), 1) for side in (math.cos, math.sin))
        radius = round(6 + 14 * math.sqrt(member["posts"] / members[0]["posts"]), 1)
        nodes[member["character_id"]] = CastNode(member, x, y, radius)
    counts = Counter({pair: n for pair, n in _ties(game).items() if nodes.keys() >= set(pair)})
    most = max(counts.values(), default=1)
    return {
        "tab": "cast",
        "nodes": list(nodes.values()),
        "ties": [
            Tie(nodes[first], nodes[second], count, round(math.sqrt(count / most), 2))
            for (first, second), count in reversed(counts.most_common())
        ],
        "interactions": (game.interactions or [])[:INTERACTIONS_SHOWN],
    }


def _ties(game: OpenGame) -> Counter[tuple[str, str]]:
    """Interactions in both directions. Without events, how often one's post follows the other's."""
    if game.interactions is None:
        leads = game.segments.drop_nulls("character_id").group_by("post_id", maintain_order=True)
        turns = pairwise(leads.agg(pl.col("character_id").first())["character_id"])
        links = [(first, second, 1) for first, second in turns if first != second]
    else:
        links = [(it["character_id"], it["target_id"], it["total"]) for it in game.interactions]
    ties: Counter[tuple[str, str]] = Counter()
    for first, second, count in links:
        ties[min(first, second), max(first, second)] += count
    return ties
