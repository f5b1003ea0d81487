"""The real forum as a home, and larger homes made of copies of its artifacts."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.common import shared
from benchmarks.corpus.building import build_assets, import_posts
from warehouse.artifacts import Artifact, Outcome, Store
from warehouse.files import link_or_copy
from warehouse.home import Home
from warehouse.releases import search_index
from warehouse.releases.schemas import TABLES, write_rows

SOURCE = "forum"
_UNREAD = ("pretraining", "dropped", "copies", "event_posts")


def forum_posts() -> pl.DataFrame:
    return pl.read_parquet(shared() / "data" / "roleplay" / "forum" / "posts.parquet")


def forum_home(folder: Path) -> dict[str, Artifact]:
    """Another game is joined to the longest, so that one has over 5,000 story posts."""
    home = Home(folder)
    if not home.raw.exists():
        posts = forum_posts()
        by_size = posts["story_id"].value_counts(sort=True)["story_id"]
        joined = pl.col("story_id").replace(by_size[2], by_size[0])
        import_posts(home, posts.with_columns(joined).drop("position", strict=False), SOURCE)
    return build_assets(home, "interest_scores", "events")


def multiplied(artifacts: dict[str, Artifact], folder: Path, copies: int) -> Home:
    """A home whose release, scores and events hold each game that many times, under new ids."""
    store = Store(Home(folder))
    inputs: dict[str, str] = {}
    for kind in ("corpus", "interest_scores", "events"):
        source = artifacts[kind]
        spec = replace(source.spec, inputs={**source.spec.inputs, **inputs, "copies": str(copies)})
        store.publish(spec, partial(_copy, source, copies))
        inputs = inputs or {"corpus": spec.version}
    return store.home


def _copy(source: Artifact, copies: int, folder: Path) -> Outcome:
    for name in source.checksums:
        table, _, part = name.partition(".parquet")
        if name.startswith(search_index.FOLDER):
            for number in range(copies):
                link_or_copy(source.path / name, folder / _numbered(name, number))
        if table == name or table in _UNREAD:
            continue
        rows = pl.read_parquet(source.path / name)
        ids = pl.selectors.ends_with("_id") & pl.selectors.string()
        renamed = (rows.with_columns(ids.str.replace(SOURCE, f"f{n:03}")) for n in range(copies))
        for number, copy in enumerate(renamed if part else [pl.concat(renamed)]):
            data = copy.to_arrow()
            data = data.cast(TABLES[table].schema) if source.kind == "corpus" else data
            write_rows(data, folder / _numbered(name, number))
    return Outcome({name: n * copies for name, n in source.counts.items()}, source.details)


def _numbered(name: str, copy: int) -> str:
    return name.replace("part-", f"part-{copy:03}")
