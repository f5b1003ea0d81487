"""Pieces of sheets. All text here is model-written."""

import polars as pl

from pipeline.corpus.characters.sheets.in_batch import read_batch

BIO = (
    "She grew up on the docks of Karrow and learned early to keep her purse close. When her father "
    "drowned she took his boat, and she has not slept ashore since then. Her one friend is a gull."
)
NUMBERS = """
AC 15, HP 21, Speed 30
STR 10 (+0) DEX 17 (+3) CON 12 (+1) INT 13 (+1) WIS 9 (-1) CHA 14 (+2)
Skills Stealth +7, Deception +4
Feats Alert, Skill Expert"""
BLOCK = f"Ana Roe\nFemale elf rogue 3{NUMBERS}"
FORM = f"Name: Ana Roe\nAge: 24\nRace: Elf\nHistory: {BIO}"

_POSTS = {"tab": pl.String, "writer": pl.String, "own_text": pl.String, "character": pl.String}
_LEADS = {"writer": pl.String, "word": pl.String, "uses": pl.UInt32}


def casting(*posts, leads=()):
    """Posts are (tab, writer, text[, character]) in order of posting; their ids count from s:1."""
    frame = pl.DataFrame([(*post, None)[:4] for post in posts], _POSTS, orient="row")
    frame = frame.with_columns(
        story_id=pl.lit("s:1"),
        post_id=pl.format("s:{}", pl.int_range(1, pl.len() + 1)),
        position=pl.int_range(1, pl.len() + 1).over("tab"),
        posted_at=pl.lit(None, pl.Datetime),
    )
    frame = frame.sort("tab", "position").with_columns(row=pl.int_range(pl.len()))
    played = pl.DataFrame(list(leads), _LEADS, orient="row").with_columns(story_id=pl.lit("s:1"))
    return read_batch(frame, played), frame


def cast(*posts, leads=()):
    """Each character as its id, name, writer and the id of the post that describes it."""
    found, frame = casting(*posts, leads=leads)
    rows = found.characters.select("character_id", "name", "author_id", "row").rows()
    return [(*row[:3], frame["post_id"][row[3]]) for row in rows]


def names(text, tab="ooc", leads=()):
    return [name for _, name, _, _ in cast((tab, "a", text), leads=leads)]
