"""The tables of the artifact `events`."""

from pathlib import Path

import polars as pl
import pyarrow as pa

from warehouse.releases.schemas import CHARACTER_ID, POST_ID, STORY_ID, Column, Table, write_rows


def _place(name: str, what: str) -> tuple[Column, Column]:
    return (
        Column(f"{name}_start", pa.int32(), f"Where {what} starts in the post, in code points."),
        Column(f"{name}_end", pa.int32(), "Where it ends, exclusive."),
    )


TARGET_ID = Column("target_id", pa.string(), "The other character that it is aimed at, if any.")

TABLES = {
    "events": Table(
        "One row is a verb of a character, in one of its action segments.",
        (
            STORY_ID,
            POST_ID,
            CHARACTER_ID,
            Column("verb", pa.string(), "The verb's lemma."),
            Column("particle", pa.string(), "Its particle, such as the up of pick up."),
            Column(
                "role",
                pa.string(),
                "agent: the character does it. patient: it is done to the character. "
                "owner: something of the character's does it, as in 'her eyes narrow'.",
            ),
            Column("negated", pa.bool_(), "Whether it is said not to happen."),
            Column("attempted", pa.bool_(), "Whether it is only tried, as in 'tries to run'."),
            Column("object", pa.string(), "The head of its direct object, as it was written."),
            TARGET_ID,
            Column("start", pa.int32(), "Where the verb starts in the post, in code points."),
            Column("end", pa.int32(), "Where it ends, exclusive."),
            *_place("object", "the object"),
            *_place("target", "the word for the target"),
            *_place("sentence", "the sentence"),
        ),
    ),
    "interactions": Table(
        "One row is what one character has had to do with another, in their story.",
        (
            STORY_ID,
            CHARACTER_ID,
            Column("target_id", pa.string(), "The other character."),
            Column("addresses", pa.int32(), "Times it calls the other by name, or speaks to it."),
            Column("names", pa.int32(), "Times its actions, speech or thoughts name the other."),
            Column("acts_on", pa.int32(), "Its events, other than speaking, aimed at the other."),
        ),
    ),
    "verbs": Table(
        "One row is one of a character's most distinctive verbs.",
        (
            STORY_ID,
            CHARACTER_ID,
            Column("verb", pa.string(), "The verb's lemma."),
            Column("count", pa.int32(), "The character's events with it."),
            Column("z", pa.float64(), "Its log odds against all other characters, as a z-score."),
        ),
    ),
    "stories": Table(
        "One row is a story of the release.",
        (
            STORY_ID,
            Column("sentences", pa.int32(), "Number of action sentences that were parsed."),
            Column("digest", pa.string(), "A hash by which an unchanged story is recognised."),
        ),
    ),
}


def schema(table: str) -> pl.Schema:
    return pl.DataFrame(TABLES[table].schema.empty_table()).schema


def write(table: str, rows: pl.DataFrame, path: Path) -> None:
    wanted = TABLES[table].schema
    write_rows(rows.select(wanted.names).rechunk().to_arrow().cast(wanted), path)
