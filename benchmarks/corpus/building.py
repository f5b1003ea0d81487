"""Releases from tables of posts, through the assets' plans but without a Dagster run."""

from pathlib import Path

import polars as pl

from pipeline.asset_graph import asset_graph
from pipeline.importers import import_files
from pipeline.versioning.graph import with_upstream
from pipeline.versioning.planner import Planner
from warehouse.artifacts import Artifact
from warehouse.home import Home


def import_posts(home: Home, posts: pl.DataFrame, source: str = "import") -> None:
    home.root.mkdir(parents=True, exist_ok=True)
    file = home.root / f"{source}.parquet"
    posts.write_parquet(file)
    import_files(home, [file], source, {})
    file.unlink()


def build_assets(home: Home, *targets: str, **overrides: dict[str, object]) -> dict[str, Artifact]:
    """The `targets` and all that they need, with no flags but the `overrides`."""
    graph = asset_graph()
    planner = Planner(home, graph, overrides, named=graph)
    return {node.name: planner.publish(node.name)[0] for node in with_upstream(graph, targets)}


def build_release(home: Home, **overrides: dict[str, object]) -> Artifact:
    return build_assets(home, "corpus", **overrides)["corpus"]


def table(release: Artifact | Path, name: str) -> pl.DataFrame:
    folder = release.path if isinstance(release, Artifact) else release
    return pl.read_parquet(sorted((folder / f"{name}.parquet").iterdir()))
