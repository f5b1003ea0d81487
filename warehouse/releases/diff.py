"""What changed between two releases: settings, rules and rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from warehouse.artifacts import Artifact, Store
from warehouse.releases.reading import Release
from warehouse.releases.versions import lineage

KEYS = {
    "stories": ("story_id",),
    "posts": ("post_id",),
    "characters": ("character_id",),
    "descriptions": ("character_id",),
    "actions": ("post_id", "character_id"),
}


@dataclass(frozen=True)
class TableDiff:
    """Row ids by what happened to them, and for each column how many rows it changed in."""

    before: int
    after: int
    added: list[str]
    removed: list[str]
    changed: list[str]
    columns: dict[str, int]


def diff_tables(before: Release, after: Release) -> dict[str, TableDiff]:
    return {name: _diff(before.scan(name), after.scan(name), key) for name, key in KEYS.items()}


def diff_settings(store: Store, before: Artifact, after: Artifact) -> dict[str, dict[str, Any]]:
    """Settings and rule versions that differ, in the releases and the steps that led to them."""
    old, new = ({a.kind: a for a in lineage(store, [release])} for release in (before, after))
    changes = {}
    for kind in sorted(old.keys() & new.keys()):
        was, now = (_flat_settings(artifacts[kind]) for artifacts in (old, new))
        for name in sorted(was.keys() | now.keys()):
            if was.get(name) != now.get(name):
                changes[name] = {"before": was.get(name), "after": now.get(name)}
    return changes


def _flat_settings(artifact: Artifact) -> dict[str, Any]:
    def flatten(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in values.items():
            if isinstance(value, Mapping):
                yield from flatten(value, f"{prefix}{name}.")
            else:
                yield prefix + name, value

    rules = {f"{artifact.kind} rules": artifact.spec.rule_version}
    return dict(flatten(artifact.spec.settings, "")) | rules


def _diff(before: pl.LazyFrame, after: pl.LazyFrame, key: tuple[str, ...]) -> TableDiff:
    columns = [
        name
        for name in before.collect_schema()
        if name in after.collect_schema() and name not in key
    ]
    # Hashes stand in for the cells, so that neither release's text is held in memory.
    old, new = (
        rows.select(pl.concat_str(key, separator=" ").alias("id"), pl.col(columns).hash())
        .collect(engine="streaming")
        .sort("id")
        for rows in (before, after)
    )
    differences = old.join(new, on="id", suffix="_new", maintain_order="left").select(
        "id", *(pl.col(name).ne_missing(pl.col(f"{name}_new")) for name in columns)
    )
    return TableDiff(
        before=old.height,
        after=new.height,
        added=new.join(old, on="id", how="anti", maintain_order="left")["id"].to_list(),
        removed=old.join(new, on="id", how="anti", maintain_order="left")["id"].to_list(),
        changed=differences.filter(pl.any_horizontal(columns))["id"].to_list(),
        columns={name: count for name in columns if (count := int(differences[name].sum()))},
    )
