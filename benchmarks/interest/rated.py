"""The stories that people rated."""

import polars as pl

from benchmarks.common import shared
from warehouse.text.sentences import split_sentences

MIN_SENTENCES = 8
RATINGS = {"hanna": "engagement", "scratchplot": "interestingness", "shared_characters": "rating"}


def rated_stories(name: str) -> pl.DataFrame:
    """One of the sets in RATINGS, with its column as `rating`."""
    table = pl.read_parquet(shared() / "data" / name / "stories.parquet")
    return table.with_columns(rating=pl.col(RATINGS[name]))


def split(texts: pl.Series) -> pl.Series:
    """Each text as the list of its sentences."""
    return texts.to_frame("text").select(split_sentences(pl.col("text"))).to_series()


def human_stories() -> list[list[str]]:
    """HANNA's stories by people, as sentences, but for three that have too few."""
    stories = split(rated_stories("hanna").filter(system="Human")["text"]).to_list()
    return [story for story in stories if len(story) >= MIN_SENTENCES]
