"""The two tables of scores: one row a story, and one row a post."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modeling.interest import curves
from modeling.interest.measures import DECIMALS, FIGURES, Measured, Record
from modeling.interest.score import FACTORS, PARTS
from modeling.vectors.table import Floats, Ints

_WORDS = pl.List(pl.String)
_SENTENCE = {"sentence": pl.Int32(), "post_id": pl.String(), "text": pl.String()}
_CLUSTER = pl.Struct({"words": _WORDS, "sentences": pl.List(pl.Int32), "cosine": pl.Float64})

STORIES = pl.Schema(
    {
        "story_id": pl.String(),
        **{name: pl.Float64() for name in FIGURES},
        "reason": pl.String(),
        "reasons": _WORDS,
        "words": pl.Int32(),
        "sentences": pl.Int32(),
        "parts": pl.Struct(dict.fromkeys([*PARTS, *FACTORS], pl.Float64)),
        "setup": pl.Struct(_SENTENCE | {"words": _WORDS}),
        "payoff": pl.Struct(_SENTENCE | {"words": _WORDS}),
        "foreshadowing_cluster": _CLUSTER,
        "peaks": pl.List(pl.Struct(_SENTENCE | {"value": pl.Float64()})),
        "curve": pl.List(pl.Float64),
        "keywords": _WORDS,
        "clusters": pl.List(_CLUSTER),
        "events": _WORDS,
        "digest": pl.String(),
    }
)
POSTS = pl.Schema(
    {
        "post_id": pl.String(),
        "story_id": pl.String(),
        "first_sentence": pl.Int32(),
        "sentences": pl.Int32(),
        "words": pl.Int32(),
        "unexpectedness": pl.Float64(),
        "peak_unexpectedness": pl.Float64(),
        "grammaticality": pl.Float64(),
        "productivity": pl.Float64(),
        "contextuality": pl.Float64(),
        "has_setup": pl.Boolean(),
        "has_payoff": pl.Boolean(),
    }
)


def name_posts(record: Record, measured: Measured | None, post_ids: Sequence[str]) -> None:
    """Say which post holds each sentence that the record quotes."""
    for quoted in (record["setup"], record["payoff"], *record["peaks"]):
        if quoted and measured:
            quoted["post_id"] = post_ids[measured.meaning.story.post[quoted["sentence"] - 1]]


def post_rows(story_id: str, post_ids: Sequence[str], measured: Measured | None) -> pl.DataFrame:
    """The story's curves, averaged over each of its posts."""
    count = len(post_ids)
    columns: dict[str, object] = dict.fromkeys(POSTS)
    columns |= {"post_id": post_ids, "story_id": [story_id] * count}
    if measured:
        story, link = measured.meaning.story, measured.link
        word_post = story.post[story.words.sentence]
        sentences = np.bincount(story.post, minlength=count)
        highest = np.full(count, np.nan)
        np.fmax.at(highest, story.post, measured.unexpectedness)
        setup, payoff = story.post[[link.setup, link.payoff]] if link else (-1, -1)
        columns |= {
            "first_sentence": np.cumsum(sentences) - sentences + 1,
            "sentences": sentences,
            "words": np.bincount(word_post, minlength=count),
            "unexpectedness": _means(measured.unexpectedness, story.post, count),
            "peak_unexpectedness": highest.round(DECIMALS),
            "grammaticality": _means(curves.grammaticality(story), word_post, count),
            "productivity": _means(curves.productivity(story), word_post, count),
            "contextuality": _means(measured.contextuality, story.post, count),
            "has_setup": np.arange(count) == setup,
            "has_payoff": np.arange(count) == payoff,
        }
    columns = {name: [None] * count if v is None else v for name, v in columns.items()}
    return pl.DataFrame(columns, POSTS, nan_to_null=True)


def _means(curve: Floats, post: Ints, count: int) -> NDArray[np.float64]:
    known = ~np.isnan(curve)
    sums = np.bincount(post[known], curve[known], count)
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / np.bincount(post[known], minlength=count)).round(DECIMALS)
