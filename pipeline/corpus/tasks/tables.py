"""The rows of `who_acted` and `next_post`. A story's rows depend on that story alone."""

import hashlib
from dataclasses import dataclass

import polars as pl

from modeling.lm.matching.lineups import MAX_LINEUP
from pipeline.corpus.tasks.hiding import Hiding
from warehouse.releases.schemas import FOLDS

# A text ends with the sentence that reaches its limit. The first is what our own models read when
# they match, and all three together fit the 1,024 tokens of the smallest transformers.
MATCHED_WORDS, POST_WORDS, SCENE_WORDS = 200, 100, 40
# Only for a sentence that never ends.
MAX_CHARACTERS = 4_000
# More posts would add little but time, since intervals are over stories.
POSTS_A_CHARACTER = 8

_SENTENCE = ("sentence", "row", "start", "end")


@dataclass(frozen=True)
class Part:
    """What the tasks are made from. All but `characters` and `segments` have a post's `row`."""

    places: pl.DataFrame
    characters: pl.DataFrame
    texts: pl.DataFrame  # the released actions and descriptions
    sentences: pl.DataFrame
    segments: pl.DataFrame
    hiding: Hiding


def task_tables(part: Part) -> dict[str, pl.DataFrame]:
    sentences = part.sentences.with_row_index("sentence").cast({"sentence": pl.Int64})
    kept = sentences.filter(pl.col("reason").is_null())
    cast = _lineups(part.texts)
    if cast.is_empty():
        return {}
    kept = kept.join(cast, on="character", how="semi", maintain_order="left")
    for name, rows in (
        ("sheet", kept.filter("in_sheet")),
        ("actions", kept.filter(~pl.col("in_sheet"))),
    ):
        texts = _texts(part.hiding, rows, "character", MATCHED_WORDS).rename({"text": name})
        cast = cast.join(texts, on="character", maintain_order="left")
    cast = cast.with_columns(sheet_hash=_hashes(cast["sheet"]))
    return {"who_acted": _who_acted(cast), "next_post": _next_post(part, sentences, cast)}


def _lineups(texts: pl.DataFrame) -> pl.DataFrame:
    """The characters that our own models match, each with its `lineup` and its `seat` there.

    Seats are drawn by hash, since sheets are often posted in the order in which players first act.
    """
    cast = (
        texts.filter(kind="description")
        .join(texts.filter(kind="action"), on="character", how="semi")
        .select("story_id", "split", "character_id", "character")
        .sort("story_id", "character_id")
    )
    group = pl.int_range(pl.len()).over("story_id") // MAX_LINEUP
    cast = cast.with_columns(lineup=pl.struct("story_id", group).rle_id())
    cast = cast.with_columns(size=pl.len().over("lineup").cast(pl.Int64)).filter(pl.col("size") > 1)
    return cast.with_columns(
        seat=_hashes(cast["character_id"]),
        fold=_hashes(cast["story_id"]).str.head(8).str.to_integer(base=16) % FOLDS,
    ).with_columns(seat=pl.col("seat").rank("ordinal").over("lineup").cast(pl.Int64) - 1)


def _who_acted(cast: pl.DataFrame) -> pl.DataFrame:
    offered = (
        cast.sort("lineup", "seat")
        .group_by("lineup")
        .agg(sheets="sheet", sheet_hashes=pl.col("sheet_hash").str.join())
    )
    items = cast.join(offered, on="lineup", maintain_order="left").rename({"seat": "answer"})
    return _with_ids(items, "who", "character_id", "actions", "sheet_hashes")


def _next_post(part: Part, sentences: pl.DataFrame, cast: pl.DataFrame) -> pl.DataFrame:
    told = part.segments.join(part.places.select("post_id", "row"), on="post_id").with_columns(
        is_story=~pl.col("kind").is_in(["ooc", "quote"])
    )
    # A sheet among the story posts is no part of the scene, and would give itself away there.
    story_posts = (
        told.filter("is_story")
        .join(part.characters, on="post_id", how="anti")
        .select("story_id", "post_id", "row")
        .unique("row")
        .sort("row")
        .with_columns(previous=pl.col("row").shift().over("story_id"))
    )
    acted = part.texts.filter(kind="action").filter(pl.col("row").is_unique())
    items = (
        story_posts.drop("story_id")
        .join(acted.select("row", "character"), on="row", maintain_order="left")
        .join(cast, on="character", maintain_order="left")
    )
    turn = pl.int_range(pl.len()).over("character")
    stretch = turn * POSTS_A_CHARACTER // pl.len().over("character")
    items = items.filter(pl.struct("character", stretch).is_first_distinct())

    # The others' sheets take turns, so that one that suits any text is as often wrong as right.
    others = cast.select("lineup", "seat", other_sheet="sheet", other_hash="sheet_hash")
    items = items.with_columns(
        item=pl.int_range(pl.len()),
        seat=(pl.col("seat") + 1 + turn % (pl.col("size") - 1)) % pl.col("size"),
    ).join(others, on=("lineup", "seat"), maintain_order="left")

    needed = pl.concat([items["row"], items["previous"]]).drop_nulls()
    story = _in_the_story(sentences.filter(pl.col("row").is_in(needed.implode())), told)
    for name, row, words in (("text", "row", POST_WORDS), ("scene", "previous", SCENE_WORDS)):
        rows = items.select("item", "character", row=row).join(story, on="row")
        rows = rows.sort("item", "sentence")
        texts = _texts(part.hiding, rows, "item", words, from_end=name == "scene")
        items = items.join(
            texts.rename({"text": name}), on="item", how="left", maintain_order="left"
        )
    items = items.drop_nulls("text").with_columns(pl.col("scene").fill_null(""))
    return _with_ids(items, "post", "post_id", "sheet_hash", "other_hash", "scene", "text")


def _in_the_story(sentences: pl.DataFrame, segments: pl.DataFrame) -> pl.DataFrame:
    """The sentences that start in a segment of the story, and not in table talk or a quotation."""
    ends = segments.select("row", "is_story", last=pl.col("end").cast(pl.Int64) - 1)
    placed = sentences.select(*_SENTENCE, "words").join_asof(
        ends.sort("row", "last"),
        left_on="start",
        right_on="last",
        by="row",
        strategy="forward",
        check_sortedness=False,
    )
    return placed.filter("is_story")


def _texts(
    hiding: Hiding, sentences: pl.DataFrame, by: str, words: int, *, from_end: bool = False
) -> pl.DataFrame:
    before = pl.col("words").cum_sum(reverse=from_end).over(by) - pl.col("words")
    texts = hiding.texts(sentences.filter(before < words), by)
    text = pl.col("text").str
    return texts.with_columns(text.tail(MAX_CHARACTERS) if from_end else text.head(MAX_CHARACTERS))


def _with_ids(items: pl.DataFrame, prefix: str, *content: str) -> pl.DataFrame:
    """An id is a hash of the item's text, so no prediction can pass for one about other text."""
    whole = items.select(pl.concat_str(content, separator="\n")).to_series()
    return items.with_columns(item_id=f"{prefix}-" + _hashes(whole))


def _hashes(texts: pl.Series) -> pl.Series:
    """Unlike Polars' own, these are the same in every version."""
    return pl.Series([hashlib.sha256(t.encode()).hexdigest()[:16] for t in texts], dtype=pl.String)
