"""The rows that a batch of stories gives to each table, and the writing of a table's files."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from modeling.interest.assessment import Assessment
from modeling.interest.measures.temporal_ordering import events
from modeling.interest.prose.stories import Stories
from modeling.interest.records import Record, rounded
from modeling.interest.release.columns import DESCRIPTIONS, schemas
from warehouse.files import replacing


def write_part(folder: Path, table: str, part: str, rows: pl.DataFrame) -> None:
    """Write one file of a table, with each column's description in its metadata."""
    data = rows.rechunk().to_arrow()
    schema = pa.schema(f.with_metadata({"description": DESCRIPTIONS[f.name]}) for f in data.schema)
    path = folder / f"{table}.parquet" / f"{part}.parquet"
    # A file that is there may be shared with an earlier version, so it is not written in place.
    with replacing(path) as draft:
        pq.write_table(pa.Table.from_arrays(data.columns, schema=schema), draft, compression="zstd")


def tables_of(
    records: Sequence[Record], assessment: Assessment, posts: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """`posts` lists the batch's posts, in order. The records gain the places of what they quote."""
    stories, schema = assessment.stories, schemas(assessment.weights)
    post_ids = posts["post_id"].to_list()
    scenes = []
    for number, record in enumerate(records):
        before = stories.sentences_of[number].start - 1
        pairs = [*record["pairs"], *record["scenes"]]
        for quoted in [*record["peaks"], *(p[end] for p in pairs for end in ("setup", "payoff"))]:
            if quoted:
                at = before + quoted["sentence"]
                quoted["post_id"] = post_ids[stories.post[at]]
                quoted["start"], quoted["end"] = int(stories.start[at]), int(stories.end[at])
        scenes += _placed_scenes(record, number, stories, post_ids)
    table = _frame(records, schema["stories"])
    posts = posts.join(table.select("story_id", "reason"), "story_id", maintain_order="left")
    rows = {
        "stories": table,
        "scenes": _frame(scenes, schema["scenes"]),
        "posts": _post_table(posts, assessment),
        "event_posts": _event_table(posts, stories),
    }
    return {name: rows[name].select(*columns).cast(columns) for name, columns in schema.items()}


def _frame(records: Sequence[Record], schema: pl.Schema) -> pl.DataFrame:
    """Through Arrow, since Polars makes a Series of each list in each record."""
    return pl.DataFrame(
        pa.Table.from_pylist(records, pl.DataFrame(schema=schema).to_arrow().schema)
    )


def _placed_scenes(
    record: Record, number: int, stories: Stories, post_ids: list[str]
) -> list[Record]:
    """A story's scenes with their posts. Two that share a post meet where a sentence starts."""
    before = int(stories.first_post[number]) - 1
    placed: list[Record] = []
    for scene in record["scenes"]:
        first, last = before + scene["first_post"], before + scene["last_post"]
        ids = post_ids[first : last + 1]
        place: Record = {"first_post_id": ids[0], "last_post_id": ids[-1], "post_ids": ids}
        place |= {"story_id": record["story_id"], "start": 0, "end": len(stories.posts[last])}
        if placed and placed[-1]["last_post"] == scene["first_post"]:
            opening = stories.sentences_of[number].start + scene["first_sentence"] - 1
            placed[-1]["end"] = place["start"] = int(stories.start[opening])
        placed.append(scene | place)
    return placed


def _post_table(posts: pl.DataFrame, assessment: Assessment) -> pl.DataFrame:
    """The curves, averaged over each post."""
    stories, scenes, count = assessment.stories, assessment.scenes, posts.height
    highest, scene = np.full((2, count), np.nan)
    np.fmax.at(highest, stories.post, assessment.curves["unexpectedness"].astype(float))
    np.fmin.at(
        scene, stories.post, scenes.of_sentence - scenes.story.searchsorted(stories.story) + 1.0
    )
    figures = assessment.means_over(stories.post, count) | {"peak_unexpectedness": highest}
    best = [pairs[0] for pairs in assessment.foreshadowing.pairs if pairs]
    table = posts.with_columns(
        **{name: rounded(values) for name, values in figures.items()},
        scene=rounded(scene),
        sentences=np.bincount(stories.post, minlength=count),
        words=np.bincount(stories.post[stories.words.sentence], minlength=count),
        has_setup=np.isin(np.arange(count), stories.post[[pair.setup for pair in best]]),
        has_payoff=np.isin(np.arange(count), stories.post[[pair.payoff for pair in best]]),
    )
    measured, sentences = pl.col("reason").is_null(), pl.col("sentences")
    return table.with_columns(
        pl.when(measured).then(pl.col(list(figures))),
        pl.col("has_setup", "has_payoff") & measured,
        scene=pl.when(measured).then(pl.col("scene").forward_fill().fill_null(1).over("story_id")),
        first_sentence=(sentences.cum_sum() - sentences + 1).over("story_id"),
    )


def _event_table(posts: pl.DataFrame, stories: Stories) -> pl.DataFrame:
    told = events(stories, stories.post, posts.height)
    text = told.list.eval(pl.element().list.join(",")).list.join(";")
    digests = [f"{zlib.crc32(post.encode()):08x}" for post in text]
    return posts.with_columns(events=told, digest=pl.Series(digests, dtype=pl.String))
