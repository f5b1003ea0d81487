"""The corpus section: statistics beside the paper's, the splits and the filter funnel."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.corpus.stages.splits import split_sizes
from warehouse.artifacts import Artifact

EXAMPLE_TOKENS = 60


@dataclass(frozen=True)
class Drop:
    reason: str
    meaning: str
    count: int
    share: float


@dataclass(frozen=True)
class Funnel:
    unit: str
    read: int
    kept: int
    drops: list[Drop]

    @property
    def kept_share(self) -> float:
        return self.kept / self.read if self.read else 0


def corpus_section(release: Artifact) -> dict[str, Any]:
    details = release.details
    return {
        "counts": release.counts,
        "statistics": details["statistics"],
        "splits": split_sizes(release),
        "example": _example(release),
        "funnels": [
            _funnel(unit, stage, details["reasons"]) for unit, stage in details["funnel"].items()
        ],
    }


def _funnel(unit: str, stage: Mapping[str, Any], meanings: Mapping[str, str]) -> Funnel:
    drops = [
        Drop(reason, meanings.get(reason, reason), count, count / stage["read"])
        for reason, count in sorted(stage["dropped"].items(), key=lambda item: -item[1])
        if count
    ]
    return Funnel(unit, stage["read"], stage["kept"], drops)


def _example(release: Artifact) -> dict[str, list[str]]:
    """The start of the first sheet whose character acts, and of that character's first action."""
    sheets, actions = (
        pl.scan_parquet(release.path / f"{table}.parquet").select("character_id", "tokens")
        for table in ("descriptions", "actions")
    )
    acting = actions.select("character_id").join(
        sheets.select("character_id"), on="character_id", how="semi", maintain_order="left"
    )
    return {
        label: _opening(
            table.filter(character_id=character).head(1).collect()["tokens"].to_list()[0]
        )
        for character in acting.head(1).collect()["character_id"]
        for label, table in {"Sheet": sheets, "An action": actions}.items()
    }


def _opening(sentences: list[list[str]]) -> list[str]:
    tokens = [token for sentence in sentences for token in ("·", *sentence)][1:]
    return tokens if len(tokens) <= EXAMPLE_TOKENS else [*tokens[:EXAMPLE_TOKENS], "…"]
