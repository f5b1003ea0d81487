"""The stories of an import, gathered from its posts."""

import polars as pl

from pipeline.importers.cells import place, refuse
from pipeline.importers.identity import APART


def story_notes(posts: pl.DataFrame) -> pl.DataFrame:
    """What one batch says of each story: a row for each file, with its earliest title."""
    titled = pl.col("title").is_not_null()
    return (
        posts.drop("text", "spans")
        .sort("posted_at", maintain_order=True)
        .group_by("file", "story_id", maintain_order=True)
        .agg(
            pl.col("title", "origin", "line", "posted_at").filter(titled).first(),
            pl.col("tags").filter(pl.col("tags").list.len() > 0).first(),
            pl.col("author_key", "author").filter(pl.col("position") == -1).drop_nulls().first(),
            url=pl.col("story_url").drop_nulls().first(),
            is_exported=pl.col("thread_id").is_not_null().all(),
        )
    )


def stories_of(notes: pl.DataFrame, stored: pl.DataFrame, *, replace: bool) -> pl.DataFrame:
    """One row a story. Two titles for one id mean two stories, unless one file gives both."""
    notes = notes.sort("file", "posted_at", maintain_order=True)
    titled = notes.filter(~pl.col("is_exported")).drop_nulls("title")
    titled = titled.unique(("file", "story_id"), keep="first", maintain_order=True)
    earlier = stored.select("story_id", "title").drop_nulls().head(0 if replace else stored.height)
    clashes = (
        pl.concat([earlier, titled], how="diagonal")
        .with_columns(
            pl.col("title", "origin", "line").first().over("story_id").name.suffix("_old")
        )
        .filter(pl.col("title") != pl.col("title_old"))
    )
    if clashes.height:
        where = place(clashes, "_old") if clashes["origin_old"][0] else "an earlier import"
        refuse(
            clashes,
            f"the story has another title in {where}. {APART}; if it was renamed, add --replace",
        )
    return notes.group_by("story_id", maintain_order=True).agg(
        pl.col("title", "tags", "author_key", "author", "url").drop_nulls().first()
    )


def changed_stories(stories: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    names = [name for name in stories.columns if name != "story_id"]
    pairs = stories.join(stored, on="story_id", how="left", suffix="_old", maintain_order="left")
    pairs = pairs.with_columns(pl.coalesce(name, f"{name}_old") for name in names)
    return pairs.with_columns(pl.col("tags").fill_null([])).filter(
        pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_old")) for name in names)
    )
