"""Small homes of sample games, for tests of the whole pipeline."""

from functools import cache

import polars as pl

from pipeline.importers import import_files
from rpg_crawler.sample.games import sample_posts

# Enough to beat a unigram model, and little more.
QUICK_TRAINING = "[vectors]\ncommon_words = 500\n[train]\nepochs = 1\nhidden = 32\nembedding = 32\n"

_sample = cache(sample_posts)


def games(count, skip=0):
    return _sample().filter(pl.col("story_id").rank("dense").is_between(skip + 1, skip + count))


def add_games(home, count, skip=0):
    file = home.root.parent / f"games-{skip}-{count}.parquet"
    games(count, skip).write_parquet(file)
    import_files(home, [file])
