"""What is read from some posts before parsing: who is named, and the sentences of actions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from pipeline.corpus.reading.batch import Reading
from warehouse.text.sentences import offsets
from warehouse.text.tokens import integers

# Characters beside a name, enough to see a "thanks" before it and a comma after it.
_BEFORE, _AFTER = 12, 3


def cast_mentions(reading: Reading, cast: pl.DataFrame) -> pl.DataFrame:
    """`text`, `start` and `end` of each name, and the characters that it may mean as `meant`."""
    spans, meanings = reading.mentions.spans, reading.mentions.meanings
    ids = cast["character_id"].gather(meanings["character"])
    meant = meanings.with_columns(meant=ids).group_by("key").agg("meant")
    found = offsets(reading.tokens, spans.first, spans.last).with_columns(key=reading.mentions.key)
    return found.join(meant, on="key", maintain_order="left").drop("key")


@dataclass(frozen=True)
class Passages:
    """Each frame has `story_id`, `post_id`, `start`, `end` and whose it is, as `character_id`."""

    sentences: pl.DataFrame
    """Of the action segments, with their `text`."""
    mentions: pl.DataFrame
    """Names in a character's segments, with the segment's `kind`, the character that is `named`
    (null if several could be), and the text just `before` and `after`."""

    @classmethod
    def of(cls, posts: pl.DataFrame, segments: pl.DataFrame, cast: pl.DataFrame) -> Self:
        numbers = {story: number for number, story in enumerate(posts["story_id"].unique())}
        story = pl.col("story_id").replace_strict(numbers, return_dtype=pl.Int64).alias("story")
        cast = cast.filter(pl.col("story_id").is_in(list(numbers))).with_columns(story)
        reading = Reading.of(posts["text"], integers(posts.select(story)["story"]), cast)
        rows = posts.select("post_id", text=pl.int_range(pl.len()))
        owned = segments.drop_nulls("character_id").join(rows, on="post_id").sort("text", "start")
        texts = posts["text"].to_list()

        sentences = _within(reading, owned.filter(kind="action"))
        places = sentences.select("text", "start", "end").iter_rows()
        words = pl.Series([texts[row][start:end] for row, start, end in places], dtype=pl.String)
        return cls(sentences.with_columns(text=words), _mentions(reading, cast, owned, texts))


def _within(reading: Reading, segments: pl.DataFrame) -> pl.DataFrame:
    """The sentences that overlap each segment, cut down to it."""
    sentences = offsets(reading.tokens, reading.sentences.first, reading.sentences.last)
    origins = reading.tokens.text_start

    def placed(frame: pl.DataFrame, column: str) -> np.ndarray:
        return origins[integers(frame["text"])] + integers(frame[column])

    first = np.searchsorted(placed(sentences, "end"), placed(segments, "start"), side="right")
    stop = np.searchsorted(placed(sentences, "start"), placed(segments, "end"))
    pairs = segments.with_columns(sentence=pl.int_ranges(pl.Series(first), pl.Series(stop)))
    pairs = pairs.explode("sentence", empty_as_null=False)
    whole = sentences[pairs["sentence"]]
    return pairs.drop("sentence", "kind").with_columns(
        start=pl.max_horizontal("start", whole["start"]),
        end=pl.min_horizontal("end", whole["end"]),
    )


def _mentions(
    reading: Reading, cast: pl.DataFrame, segments: pl.DataFrame, texts: list[str]
) -> pl.DataFrame:
    spans = segments.with_columns(pl.col("start", "end").cast(pl.Int64))
    found = cast_mentions(reading, cast).join_asof(
        spans.rename({"end": "limit"}), on="start", by="text", check_sortedness=False
    )
    meant, owner = pl.col("meant"), pl.col("character_id")
    found = found.filter(pl.col("end") <= pl.col("limit")).with_columns(
        named=pl.when(meant.list.contains(owner))
        .then(owner)
        .when(meant.list.len() == 1)
        .then(meant.list.first())
    )
    around = [
        (texts[row][max(start - _BEFORE, 0) : start], texts[row][end : end + _AFTER])
        for row, start, end in found.select("text", "start", "end").iter_rows()
    ]
    beside = pl.DataFrame(around, {"before": pl.String, "after": pl.String}, orient="row")
    return found.drop("text", "meant", "limit").hstack(beside)
