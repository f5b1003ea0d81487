"""Give imported rows their ids and places, and refuse rows that claim another's."""

import polars as pl

from pipeline.importers.cells import refuse

SLOT = ("story_id", "tab", "position")
# A column that a file leaves out says nothing, so it cannot disagree with what is stored.
COMPARED = (*SLOT, "author_key", "text", "posted_at", "character", "web_id", "url")
APART = "If they are different collections, import each with its own --source NAME"


def with_ids(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    """Rows with ids of the form SOURCE:ID. A post with no id of its own is named by its slot."""
    # Times give the order of a tab where all of its posts have one; the rows give it otherwise.
    all_dated = pl.col("posted_at").is_not_null().all().over("file", "story_id", "tab")
    rows = rows.sort("file", pl.when(all_dated).then("posted_at"), maintain_order=True)
    in_file = pl.int_range(pl.len()).over("file", "story_id", "tab")
    position = pl.when(pl.col("post_id").is_null()).then(pl.coalesce("position", in_file))
    slot = pl.concat_str("story_id", "tab", position, separator="-")
    return rows.with_columns(
        post_id=f"{source}:" + pl.coalesce("post_id", slot),
        story_id=f"{source}:" + pl.col("story_id"),
        author_key=f"{source}:" + pl.col("author").str.to_lowercase(),
        position=pl.coalesce("position", position).cast(pl.Int32),
    )


def without_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    """One row a post. Rows that share an id must agree."""
    repeated = rows.filter(pl.col("post_id").is_duplicated())
    if repeated.is_empty():
        return rows
    first = repeated.unique("post_id", keep="first")
    pairs = repeated.join(first, on="post_id", suffix="_old", maintain_order="left")
    if (clashes := pairs.filter(differs())).height:
        refuse(
            clashes,
            f"post {clashes['post_id'][0]} differs from the post with that id at "
            f"{clashes['place_old'][0]}. {APART}",
        )
    return rows.unique("post_id", keep="first", maintain_order=True)


def differs() -> pl.Expr:
    """For rows joined to others with the suffix _old."""
    return pl.any_horizontal(
        (pl.col(name) != pl.col(f"{name}_old")).fill_null(False) for name in COMPARED
    )


def with_positions(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Posts with no position keep their stored one, or follow their tab's last, in order."""
    known = stored.select("post_id", "story_id", "tab", stored_position="position")
    rows = (
        rows.join(known, on=("post_id", "story_id", "tab"), how="left", maintain_order="left")
        .with_columns(position=pl.coalesce("position", "stored_position"))
        .drop("stored_position")
    )
    others = stored.join(rows, on="post_id", how="anti").select(
        "post_id", *SLOT, place=pl.lit("an earlier import")
    )
    taken = pl.concat([others, rows.select(others.columns)]).drop_nulls("position")
    clashes = taken.with_columns(holder=pl.col("place").first().over(SLOT)).filter(
        ~pl.struct(SLOT).is_first_distinct()
    )
    if clashes.height:
        story, tab, position = clashes.select(SLOT).row(0)
        refuse(
            clashes,
            f"position {position} in the {tab} tab of story {story} is taken by another post, "
            f"from {clashes['holder'][0]}. {APART}",
        )
    ends = taken.group_by("story_id", "tab").agg(end=pl.col("position").max())
    following = pl.col("position").is_null().cum_sum().over("story_id", "tab").cast(pl.Int32)
    return (
        rows.join(ends, on=("story_id", "tab"), how="left", maintain_order="left")
        .with_columns(position=pl.coalesce("position", pl.col("end").fill_null(-1) + following))
        .drop("end")
    )


def stories_of(rows: pl.DataFrame, stored: pl.DataFrame, *, replace: bool) -> pl.DataFrame:
    """One row a story. Two titles for one id mean two stories, unless one file gives both."""
    titled = rows.drop_nulls("title").unique(
        ("file", "story_id"), keep="first", maintain_order=True
    )
    earlier = stored.select("story_id", "title", place=pl.lit("an earlier import"))
    earlier = earlier.clear() if replace else earlier.drop_nulls("title")
    clashes = (
        pl.concat([earlier, titled.select(earlier.columns)])
        .with_columns(pl.col("title", "place").first().over("story_id").name.suffix("_old"))
        .filter(pl.col("title") != pl.col("title_old"))
    )
    if clashes.height:
        refuse(
            clashes,
            f"story {clashes['story_id'][0]} has another title in {clashes['place_old'][0]}. "
            f"{APART}; if it was renamed, add --replace",
        )
    master = pl.col("author_key", "author").filter(pl.col("position") == -1)
    return rows.group_by("story_id", maintain_order=True).agg(
        pl.col("title").drop_nulls().first(),
        pl.col("tags").filter(pl.col("tags").list.len() > 0).first(),
        master.drop_nulls().first(),
        url=pl.lit(None, pl.String),
    )
