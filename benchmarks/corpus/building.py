"""Releases from tables of posts, through the steps but without Dagster."""

from pathlib import Path

import polars as pl

from pipeline.importers import import_files
from pipeline.settings import load_settings
from pipeline.steps.base import Job
from pipeline.steps.corpus import STEPS
from warehouse.artifacts import Artifact
from warehouse.home import Home


def import_posts(home: Home, posts: pl.DataFrame, source: str = "import") -> None:
    home.root.mkdir(parents=True, exist_ok=True)
    file = home.root / f"{source}.parquet"
    posts.write_parquet(file)
    import_files(home, [file], source, {})
    file.unlink()


def build_release(home: Home, **overrides: dict[str, object]) -> Artifact:
    settings = load_settings(home, overrides)
    return [Job(step, home, settings).run() for step in STEPS][-1]


def table(release: Artifact | Path, name: str) -> pl.DataFrame:
    folder = release.path if isinstance(release, Artifact) else release
    return pl.read_parquet(sorted((folder / f"{name}.parquet").iterdir()))
