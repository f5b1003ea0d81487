"""A forum of any size, filled with the human prose of the evaluation data."""

import random

import polars as pl

from benchmarks.common import shared
from rpg_crawler.sample.server import SampleForum

PAPER_GAMES = 1_544
_POSTS_PER_GAME = 43
_CHARACTERS_PER_POST = 1_500


def forum_of(games: int) -> SampleForum:
    """Games of very different lengths, whose posts have some markup, quotes and mentions."""
    texts = pl.read_parquet(shared() / "data/wookieepedia/posts.parquet")["text"]
    words = " ".join(texts.head(3_000)).split()
    rng = random.Random(0)
    bodies = [_body(words, rng) for _ in range(5_000)]
    forum = SampleForum(pl.DataFrame(schema=["story_id", "tab", "author", "text"]))
    for number in range(games):
        players = [f"Player {rng.randrange(2 * games)}" for _ in range(rng.randint(2, 8))]
        game = forum.board.add_topic(f"Game {number}", players[0], number=number + 1)
        tabs = ["char"] * len(players) + ["ooc"] * rng.randint(1, 9)
        for tab in tabs + ["ic"] * round(rng.expovariate(1 / (_POSTS_PER_GAME - 10))):
            forum.board.add_post(game, tab, rng.choice(players), rng.choice(bodies))
    return forum


def _body(words: list[str], rng: random.Random) -> str:
    def passage(length: int) -> str:
        start = rng.randrange(len(words) - length)
        return " ".join(words[start : start + length])

    paragraphs = [f"[b]{passage(2)}[/b]"]
    if rng.random() < 0.1:
        paragraphs.append(f"[quote=@Player {rng.randrange(99)}]{passage(20)}[/quote]")
    while sum(map(len, paragraphs)) < _CHARACTERS_PER_POST * rng.uniform(0.3, 1.7):
        paragraphs.append(f"{passage(35)} [i]{passage(6)}[/i] {passage(20)}")
    if rng.random() < 0.1:
        paragraphs.append(f"[hider=Notes][@Player {rng.randrange(99)}] {passage(30)}[/hider]")
    return "\n\n".join(paragraphs)
