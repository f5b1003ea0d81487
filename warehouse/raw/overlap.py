"""One copy of a post that several sources hold, recognised by its id on the site (`web_id`)."""

import polars as pl


def doubled_posts(posts: pl.LazyFrame, crawl_source: str) -> pl.LazyFrame:
    """The `post_id` of each imported post to leave out, given every stored post, removed ones too.

    The crawl's copy wins, then the first source by name. A game with nothing left but posts that
    have no `web_id` (the sheets in the paper's release) is a copy as a whole.
    """
    source = pl.col("post_id").str.split(":").list.first()
    preference = pl.when(source == crawl_source).then(pl.lit("")).otherwise(source)
    on_site = posts.drop_nulls("web_id").select(
        "post_id", "story_id", doubled=preference != preference.min().over("web_id")
    )
    copies = on_site.group_by("story_id").agg(pl.col("doubled").all()).filter("doubled")
    beside = posts.filter(pl.col("web_id").is_null()).join(copies, on="story_id", how="semi")
    return pl.concat([on_site.filter("doubled").select("post_id"), beside.select("post_id")])
