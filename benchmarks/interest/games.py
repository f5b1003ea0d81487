"""Real games. Scenes and pairs were first designed on half of them; `held_out` gives the rest."""

import polars as pl

from benchmarks.common import shared

Game = list[str]  # its in-character posts


def real_games(source: str) -> dict[int, Game]:
    """Those of `forum` or `chat`, by id."""
    posts = pl.read_parquet(shared() / "data" / "roleplay" / source / "posts.parquet")
    told = posts.filter(tab="ic").sort("story_id", "position")
    return dict(told.group_by("story_id", maintain_order=True).agg("text").iter_rows())


def held_out(source: str) -> list[Game]:
    return [posts for number, posts in real_games(source).items() if number // 3 % 2]
