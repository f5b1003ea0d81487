"""The names that raw rows give to members."""

import polars as pl

# A chat's bot speaks under a character's name, which is nobody's handle.
BY_PROXY = pl.col("author_key").cast(pl.String).str.contains(r"^[^:]*:proxy/").fill_null(False)


def names_by_story(stories: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """The `story_id` and `name` of whoever runs, writes in, or is mentioned in each story."""
    writers = posts.filter(~BY_PROXY)
    span = pl.element().struct
    mentioned = pl.col("spans").list.eval(
        span.field("member").filter(span.field("kind") == "mention")
    )
    frames = [
        stories.select("story_id", name="author"),
        writers.select("story_id", name="author"),
        posts.select("story_id", name=mentioned).explode("name"),
        writers.select("story_id", name="aliases").explode("name"),
    ]
    return pl.concat(frame.cast(pl.String) for frame in frames).drop_nulls().unique()
