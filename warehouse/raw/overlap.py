"""One copy of a post that several sources hold, recognised by its id on the site (`web_id`)."""

import polars as pl


def doubled_posts(posts: pl.LazyFrame, crawl_source: str) -> pl.LazyFrame:
    """The `post_id` of each imported post to leave out, given every stored post, removed ones too.

    The crawl's copy wins, then the first source by name. A game with nothing left but posts that
    have no `web_id` (the sheets in the paper's release) is a copy as a whole.
    """
    source = pl.col("post_id").str.split(":").list.first()
    preference = pl.when(source == crawl_source).then(pl.lit("")).otherwise(source)
    doubled = pl.col("doubled")
    return (
        posts.select("post_id", "story_id", "web_id", preference=preference)
        .with_columns(
            doubled=pl.when(pl.col("web_id").is_not_null()).then(
                pl.col("preference") != pl.col("preference").min().over("web_id")
            )
        )
        .filter(doubled.fill_null((doubled.any() & doubled.all()).over("story_id")))
        .select("post_id")
    )
