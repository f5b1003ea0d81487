"""The corpus section: statistics beside the paper's, the splits and the filter funnel."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.corpus.stages.splits import split_sizes
from warehouse.artifacts import Artifact
from warehouse.releases.by_story import StoryTables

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


def _example(release: Artifact) -> dict[str, Any] | None:
    """The start of a sheet and of an action of one character, from the training split if it can."""
    tables = StoryTables(release.path)
    described = tables.scan("descriptions").select("character_id")
    acting = (
        tables.scan("actions")
        .select("character_id", "story_id", "split")
        .join(described, on="character_id", how="semi", maintain_order="left")
        .sort(pl.col("split") != "train", maintain_order=True)
    )
    for character_id, story_id, _ in acting.head(1).collect().iter_rows():
        character, sheet, action = (
            tables.of_story(table, story_id)
            .filter(character_id=character_id)
            .collect()
            .row(0, named=True)
            for table in ("characters", "descriptions", "actions")
        )
        return character | {
            "sheet": _opening(sheet["tokens"]),
            "action": action | {"tokens": _opening(action["tokens"])},
        }
    return None


def _opening(sentences: list[list[str]]) -> list[str]:
    tokens = [token for sentence in sentences for token in ("·", *sentence)][1:]
    return tokens if len(tokens) <= EXAMPLE_TOKENS else [*tokens[:EXAMPLE_TOKENS], "…"]
