"""The tables of a corpus release: columns, types, meanings, and how their files are written."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

if TYPE_CHECKING:
    import polars as pl

# Reading one story decodes one row group, so groups stay small.
ROW_GROUP_BYTES = 1 << 20

STRINGS = pa.list_(pa.field("element", pa.string()))
SENTENCES = pa.list_(pa.field("element", STRINGS))


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    description: str


@dataclass(frozen=True)
class Table:
    description: str
    columns: tuple[Column, ...]

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(
            pa.field(column.name, column.type, metadata={"description": column.description})
            for column in self.columns
        )


STORY_ID = Column("story_id", pa.string(), "The game, as SOURCE:ID.")
POST_ID = Column("post_id", pa.string(), "The post, as SOURCE:ID.")
CHARACTER_ID = Column("character_id", pa.string(), "The character.")
AUTHOR_ID = Column("author_id", pa.string(), "The writer's pseudonym.")
SPLIT = Column("split", pa.string(), "The story's split: train, dev or test.")
TAB = Column("tab", pa.string(), "ic (the story), char (the sheets) or ooc (players' talk).")
POSITION = Column(
    "position", pa.int64(), "The post's place in its tab, from 0; -1 is the game master's 0th post."
)
START = Column("start", pa.int32(), "Where it starts in the post's text, in code points.")
END = Column("end", pa.int32(), "Where it ends, exclusive.")
TOKENS = Column(
    "tokens",
    SENTENCES,
    "The kept sentences, each a list of tokens: lower case but for ENT, NAME and NUM.",
)

TASKS = ("next_post", "who_acted")
FOLDS = 5
_ITEM = (
    Column("item_id", pa.string(), "The item, by a hash of its text."),
    STORY_ID,
    SPLIT,
    Column("fold", pa.int8(), f"The story's fold, 0 to {FOLDS - 1}, for cross-validation."),
    Column("character_id", pa.string(), "The character who acts. Not to be shown to a model."),
)

TABLES: dict[str, Table] = {
    "stories": Table(
        "One row is a game.",
        (
            STORY_ID,
            Column("title", pa.string(), "The game's title."),
            Column("tags", STRINGS, "The tags that its game master chose."),
            SPLIT,
            Column("author_id", pa.string(), "The game master's pseudonym, if known."),
            Column("url", pa.string(), "The game's page, if known."),
        ),
    ),
    "posts": Table(
        "One row is a visible post, unfiltered.",
        (
            POST_ID,
            STORY_ID,
            TAB,
            POSITION,
            AUTHOR_ID,
            Column("posted_at", pa.timestamp("us", "UTC"), "When it was posted (UTC), if known."),
            Column("text", pa.string(), "Plain text, with mentions and contact details masked."),
            Column("url", pa.string(), "The page that the post came from, if known."),
        ),
    ),
    "characters": Table(
        "One row is a character, with a sheet or without, whether or not it acts.",
        (
            CHARACTER_ID,
            STORY_ID,
            Column("post_id", pa.string(), "The post that holds its sheet; null if it has none."),
            AUTHOR_ID,
            Column("name", pa.string(), "The character's name."),
            Column("aliases", STRINGS, "Other names that the character goes by."),
            Column(
                "evidence",
                pa.string(),
                "The firmest reason to believe in it: correction, import, sheet or play.",
            ),
        ),
    ),
    "fields": Table(
        "One row is a filled field of a sheet.",
        (
            CHARACTER_ID,
            STORY_ID,
            Column("field", pa.string(), "The field's common name, such as age or class."),
            Column("label", pa.string(), "The label as it was typed."),
            Column("value", pa.string(), "The answer."),
        ),
    ),
    "segments": Table(
        "One row is a stretch of a story post, of one kind. Together they cover its words.",
        (
            POST_ID,
            STORY_ID,
            START,
            END,
            Column("kind", pa.string(), "action, speech, thought, narration, ooc or quote."),
            Column(
                "character_id",
                pa.string(),
                "Who acts, speaks or thinks; null for the other kinds, and outside the cast.",
            ),
        ),
    ),
    "descriptions": Table("One row is a filtered sheet.", (CHARACTER_ID, STORY_ID, SPLIT, TOKENS)),
    "actions": Table(
        "One row is one character's filtered sentences in one post.",
        (POST_ID, CHARACTER_ID, STORY_ID, POSITION, SPLIT, TOKENS),
    ),
    "pretraining": Table(
        "One row is a stretch of a training story's post, unfiltered but for quotes of other "
        "members and copies of dev and test text.",
        (
            STORY_ID,
            POST_ID,
            Column("character_id", pa.string(), "The character that ENT stands for, if any."),
            TAB,
            POSITION,
            TOKENS,
        ),
    ),
    "sentences": Table(
        "One row is a sentence of a post, kept or dropped.",
        (
            STORY_ID,
            POST_ID,
            START,
            END,
            Column("character_id", pa.string(), "The character in focus, if any."),
            Column("reason", pa.string(), "Why it was dropped; null if it was kept."),
        ),
    ),
    "dropped": Table(
        "One row is a story with no action, or a post that gave no action or description.",
        (
            STORY_ID,
            Column("post_id", pa.string(), "The post; null if the row is about the story."),
            Column("reason", pa.string(), "Why it gave nothing."),
        ),
    ),
    "copies": Table(
        "One row is a training text that was dropped because it copies a dev or test text.",
        (
            STORY_ID,
            POST_ID,
            CHARACTER_ID,
            Column("kind", pa.string(), "action or description."),
            Column("copy_of", pa.string(), "The post of the dev or test text, which is kept."),
            Column(
                "similarity", pa.float64(), "The share of word triples that the two have in common."
            ),
        ),
    ),
    "next_post": Table(
        "One row is a post to predict, given the right sheet, another's or none.",
        (
            *_ITEM,
            POST_ID,
            Column("sheet", pa.string(), "The start of the character's description."),
            Column("other_sheet", pa.string(), "That of another character of the story."),
            Column("scene", pa.string(), "The end of the story post before; empty if none."),
            Column("text", pa.string(), "The start of the post, without table talk."),
        ),
    ),
    "who_acted": Table(
        "One row is a character's actions, to be matched with one of its story's sheets.",
        (
            *_ITEM,
            Column("actions", pa.string(), "The character's first action sentences."),
            Column("sheets", STRINGS, "The start of each description, in a shuffled order."),
            Column("answer", pa.int32(), "Which of the sheets is the character's, from 0."),
        ),
    ),
}


def write_table(name: str, frame: pl.DataFrame, path: Path) -> None:
    """Write rows of the named table to one file, in that table's schema whatever they hold."""
    schema = TABLES[name].schema
    write_rows(frame.select(schema.names).rechunk().to_arrow().cast(schema), path)


def write_rows(rows: pa.Table, path: Path) -> None:
    schema = rows.schema
    path.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=[f"{c.name}{_leaf(c.type)}" for c in schema if c.name != "text"],
        write_statistics=[name for name in ("story_id", "split", "tab") if name in schema.names],
    ) as writer:
        # An empty table gets no row group: Hugging Face datasets fails on one with no rows.
        if rows.num_rows:
            group_rows = rows.num_rows * ROW_GROUP_BYTES // max(rows.nbytes, 1)
            writer.write_table(rows, row_group_size=max(group_rows, 1))


def _leaf(kind: pa.DataType) -> str:
    """Parquet's path from a list column down to its values."""
    return f".list.element{_leaf(kind.value_type)}" if pa.types.is_list(kind) else ""
