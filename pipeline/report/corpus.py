"""The corpus section: statistics beside the paper's, the splits and the filter funnel."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from warehouse.artifacts import Artifact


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
        "splits": details["splits"],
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
