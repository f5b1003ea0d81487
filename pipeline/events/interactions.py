"""Who addresses, names and acts on whom."""

from collections.abc import Iterable

import polars as pl

from pipeline.events.tables import schema
from warehouse.text.english import words

PAIR = ("story_id", "character_id", "target_id")
_SPEAKING = words("""
    address answer ask call explain greet murmur mutter reply respond say shout speak talk tell
    thank whisper yell""")
# A name that someone is called by stands apart: "Ana, wait", "Thank you, Ana.", "Hey Ana!"
_BEFORE_ADDRESS = r"""(?i)(?:^|[,.!?;:"“'‘\n]|\b(?:hey|hi|hello|oh|ok|okay|thanks|yes|no))\s*$"""
_AFTER_ADDRESS = r"""^\s*(?:$|[,.!?;…"”\n])"""


def count_interactions(mentions: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    called = (
        (pl.col("kind") == "speech")
        & pl.col("before").str.contains(_BEFORE_ADDRESS)
        & pl.col("after").str.contains(_AFTER_ADDRESS)
    )
    naming = mentions.rename({"named": "target_id"})
    naming = naming.filter(pl.col("character_id") != pl.col("target_id"))
    speaks = pl.col("verb").is_in(list(_SPEAKING))
    aimed = events.filter(pl.col("target_id").is_not_null(), ~pl.col("negated"))
    return add_up(
        [
            naming.select(*PAIR, addresses=called, names=True, acts_on=False),
            aimed.select(*PAIR, addresses=speaks, names=False, acts_on=~speaks),
        ]
    )


def add_up(counts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    columns = schema("interactions")
    rows = pl.concat([pl.DataFrame(schema=columns), *(frame.cast(columns) for frame in counts)])
    return rows.group_by(PAIR).sum().sort(PAIR)
