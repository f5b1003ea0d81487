"""All the sample games, and their posts as a table in the import shape."""

import random
from datetime import UTC, datetime, timedelta
from itertools import cycle, product

import polars as pl

from rpg_crawler.sample.games.game import Game, write_game
from rpg_crawler.sample.games.phrases import PhraseWriter, genres, load
from rpg_crawler.sample.games.styles import PLAIN, STYLES

_FIRST_STORY_ID = 1001
_FIRST_POST_ID = 50001
_OPENING_DAY = datetime(2021, 3, 1, 18, tzinfo=UTC)
# Hours from a game's start to a tab's first post, and from each of its posts to the next.
_PACE = {"ooc": (0, 20), "char": (30, 6), "ic": (96, 9)}


def sample_games(seed: int = 0) -> list[Game]:
    """Six games in each of eight genres, the genres in turn. Half have planted foreshadowing.

    The last game of each genre is in one of the styles of real play.
    """
    rng, forum = random.Random(seed), load("forum")
    handles = ["".join(parts) for parts in product(forum["handle_start"], forum["handle_end"])]
    pitches = [
        (genre, pitch)
        for round_ in zip(*(genre["games"] for genre in genres()), strict=True)
        for genre, pitch in zip(genres(), round_, strict=True)
    ]
    planted = set(rng.sample(range(len(pitches)), len(pitches) // 2))
    motifs = cycle(load("motifs")["motif"])
    styles = [*[PLAIN] * (len(pitches) - len(STYLES)), *STYLES]
    return [
        write_game(
            PhraseWriter(rng),
            genre,
            pitch,
            members=rng.sample(handles, 1 + rng.randint(4, 6)),
            motif=next(motifs) if number in planted else None,
            style=styles[number],
        )
        for number, (genre, pitch) in enumerate(pitches)
    ]


def sample_posts(seed: int = 0) -> pl.DataFrame:
    """One row for each post. `text` holds simple BBCode, and post ids rise with time."""
    rows = [
        {
            "story_id": _FIRST_STORY_ID + number,
            "title": game.title,
            "tags": game.tags,
            "tab": tab,
            "position": position,
            "author": author,
            "posted_at": _OPENING_DAY
            + timedelta(days=5 * number, hours=_PACE[tab][0] + _PACE[tab][1] * position),
            "text": text,
        }
        for number, game in enumerate(sample_games(seed))
        for tab, posts in game.tabs.items()
        for position, (author, text) in enumerate(posts)
    ]
    post_id = pl.col("posted_at").rank("ordinal").cast(pl.Int64) + (_FIRST_POST_ID - 1)
    return pl.DataFrame(rows).insert_column(4, post_id.alias("post_id"))
