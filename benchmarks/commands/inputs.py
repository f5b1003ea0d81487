"""The posts that the commands are timed on."""

from collections.abc import Callable, Iterable

import polars as pl

from benchmarks.corpus.speed import forum, repeated
from rpg_crawler.sample.games import sample_posts

PAPER_WORDS = 30_000_000


def in_games_of(size: int) -> pl.DataFrame:
    """The forum's posts in their order, dealt into new games of so many posts."""
    number = pl.int_range(pl.len())
    return forum().with_columns(story_id=number // size, position=number % size)


INPUTS: dict[str, Callable[[], Iterable[pl.DataFrame]]] = {
    "sample": lambda: [sample_posts()],
    "forum": lambda: [forum()],
    "huge-game": lambda: [in_games_of(forum().height)],
    "tiny-games": lambda: [in_games_of(2)],
    "paper": lambda: repeated(forum(), PAPER_WORDS),
    "paper-x10": lambda: repeated(forum(), 10 * PAPER_WORDS),
}
# The rest have one story, or next to no sheets, or repeat their held-out text in training.
TRAINABLE = ("sample", "forum")
