"""The tables of scores: their columns, their rows and their files."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from modeling.interest.assessment import Assessment
from modeling.interest.measures import CURVES
from modeling.interest.measures.temporal_ordering import EVENTS, events
from modeling.interest.overall.formula import FACTORS, PARTS
from modeling.interest.records import FIGURES, Record, rounded
from warehouse.files import replacing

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
        **{curve.name: pl.Float64() for curve in CURVES},
        "peak_unexpectedness": pl.Float64(),
        "has_setup": pl.Boolean(),
        "has_payoff": pl.Boolean(),
    }
)
EVENT_POSTS = pl.Schema(
    {
        "story_id": pl.String(),
        "post_id": pl.String(),
        "posted_at": pl.Datetime("us", "UTC"),
        "events": EVENTS,
        "digest": pl.String(),
    }
)
TABLES = {"stories": STORIES, "posts": POSTS, "event_posts": EVENT_POSTS}

DESCRIPTIONS = {
    "story_id": "The story, as in the release.",
    "post_id": "An in-character post, as in the release.",
    "posted_at": "When it was posted (UTC), if known.",
    "title": "The story's title.",
    "split": "train, dev or test.",
    "score": "How interesting the story is likely to be, from 0 to 1.",
    "foreshadowing": "Strength of the best pair of a set-up and a distant pay-off, from 0 to 1.",
    **{curve.name: curve.description for curve in CURVES},
    "paper_foreshadowing": "One less the cosine of foreshadowing_cluster; 0 if there is none.",
    "temporal_ordering": "How usual the order of events is in the training split, from -1 to 1.",
    "reason": "Why all figures are null, if they are.",
    "reasons": "Why single figures are null.",
    "words": "Number of words.",
    "sentences": "Number of sentences.",
    "parts": "What each feature adds to the score, and its two factors.",
    "setup": "The sentence that sets up, with its linking words. Sentences count from 1.",
    "payoff": "The sentence that pays off, with its linking words.",
    "foreshadowing_cluster": "Of the clusters in non-adjacent places, the least like the story.",
    "peaks": "The most unexpected sentences, highest first.",
    "curve": "Unexpectedness of each sentence; null for the first and those with no keyword.",
    "keywords": "Verb roots, nouns that are not names, and adjectives, in order of first use.",
    "clusters": "Clusters of keywords, each with its cosine to the story's mean and its sentences.",
    "events": "Each sentence's keywords, from which temporal_ordering is learned.",
    "digest": "A hash by which an unchanged row is recognised.",
    "first_sentence": "Number of the post's first sentence in its story.",
    "peak_unexpectedness": "Unexpectedness of the post's most unexpected sentence.",
    "has_setup": "Whether the post holds the story's set-up.",
    "has_payoff": "Whether the post holds the story's pay-off.",
}


def write_part(folder: Path, table: str, part: str, rows: pl.DataFrame) -> None:
    """Write one file of a table, with each column's description in its metadata."""
    data = rows.rechunk().to_arrow()
    schema = pa.schema(f.with_metadata({"description": DESCRIPTIONS[f.name]}) for f in data.schema)
    path = folder / f"{table}.parquet" / f"{part}.parquet"
    path.parent.mkdir(exist_ok=True)
    # A file that is there may be shared with an earlier version, so it is not written in place.
    with replacing(path) as draft:
        pq.write_table(pa.Table.from_arrays(data.columns, schema=schema), draft, compression="zstd")


def tables_of(
    records: Sequence[Record], assessment: Assessment, posts: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """The rows that a batch gives to each table. `posts` lists its posts, in order."""
    stories = _story_table(records, assessment, posts["post_id"])
    posts = posts.join(stories.select("story_id", "reason"), "story_id", maintain_order="left")
    told = events(assessment.stories, assessment.stories.post, posts.height)
    text = told.list.eval(pl.element().list.join(",")).list.join(";")
    digests = [f"{zlib.crc32(post.encode()):08x}" for post in text]
    event_posts = posts.with_columns(events=told, digest=pl.Series(digests, dtype=pl.String))
    return {
        "stories": stories,
        "posts": _post_table(posts, assessment),
        "event_posts": event_posts.select(EVENT_POSTS.names()),
    }


def _story_table(
    records: Sequence[Record], assessment: Assessment, post_ids: pl.Series
) -> pl.DataFrame:
    """The records, saying also which post holds each sentence that they quote."""
    post_of = post_ids[assessment.stories.post].to_list()
    for record, run in zip(records, assessment.stories.sentences_of, strict=True):
        for quoted in filter(None, (record["setup"], record["payoff"], *record["peaks"])):
            quoted["post_id"] = post_of[run.start + quoted["sentence"] - 1]
    return pl.from_dicts(records, STORIES)


def _post_table(posts: pl.DataFrame, assessment: Assessment) -> pl.DataFrame:
    """The curves, averaged over each post. `posts` has `post_id`, `story_id` and `reason`."""
    stories, count = assessment.stories, posts.height
    word_post = stories.post[stories.words.sentence]
    highest = np.full(count, np.nan)
    np.fmax.at(highest, stories.post, assessment.curves["unexpectedness"].astype(float))
    figures = assessment.means_over(stories.post, count) | {"peak_unexpectedness": highest}
    links = [link for link in assessment.links if link]
    table = posts.with_columns(
        **{name: rounded(values) for name, values in figures.items()},
        sentences=np.bincount(stories.post, minlength=count),
        words=np.bincount(word_post, minlength=count),
        has_setup=np.isin(np.arange(count), stories.post[[link.setup for link in links]]),
        has_payoff=np.isin(np.arange(count), stories.post[[link.payoff for link in links]]),
    )
    measured, sentences = pl.col("reason").is_null(), pl.col("sentences")
    table = table.with_columns(
        pl.when(measured).then(pl.col(list(figures))),
        pl.col("has_setup", "has_payoff") & measured,
        first_sentence=(sentences.cum_sum() - sentences + 1).over("story_id"),
    )
    return table.select(POSTS.names()).cast(POSTS)
