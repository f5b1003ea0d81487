"""Read the stories in a user's file: one text, or a table with a story or a post a row."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from warehouse.errors import InputError
from warehouse.tabular import column_name, is_table, read_table, read_text

ID_COLUMNS = ("id", "story_id", "post_id", "title")


@dataclass(frozen=True)
class StoryFile:
    labels: list[dict[str, Any]]  # what names each story
    posts: list[list[str]]  # of each story

    def only(self, story: str) -> "StoryFile":
        """The stories with this id or title, else the one in this row."""
        names = ([str(v) for k, v in label.items() if k != "row"] for label in self.labels)
        rows = [row for row, known in enumerate(names) if story in known]
        if not rows and story.isdecimal() and 1 <= int(story) <= len(self.labels):
            rows = [int(story) - 1]
        if not rows:
            raise InputError(
                f"No story has the id or row {story}; the file holds {len(self.labels):,}."
            )
        return StoryFile([self.labels[row] for row in rows], [self.posts[row] for row in rows])


def read_story(path: Path, encoding: str | None = None) -> str:
    """The whole of a text file, or of standard input for `-`."""
    text = read_text(Path("/dev/stdin") if str(path) == "-" else path, encoding)
    if "\0" in text:
        raise InputError(f"{path} is not plain text. Save it as .txt, .csv, .jsonl or .parquet.")
    return text


def read_stories(path: Path, encoding: str | None = None, group_by: str | None = None) -> StoryFile:
    """A story a row from a table, or a post a row with `group_by`; any other file is one story."""
    if not is_table(path):
        text = read_story(path, encoding)
        if group_by:
            raise InputError(f"--group-by needs a table, and {path} is read as one story.")
        return StoryFile([{}], [[text]])
    key = column_name(group_by or "text")
    rows = read_table(path, ("text", key, *ID_COLUMNS), encoding)
    for name in ("text", key):
        if name not in rows.columns:
            found = ", ".join(rows.columns) or "none"
            raise InputError(f"{path} has no column {name!r}. Its columns are: {found}.")
    if not isinstance(rows["text"].dtype, pl.String | pl.Categorical | pl.Enum | pl.Null):
        raise InputError(f"{path}: the column 'text' holds {rows['text'].dtype}, not text.")
    rows = rows.with_columns(pl.col("text").cast(pl.String).fill_null(""))
    if key == "text":
        names = [name for name in ID_COLUMNS if name in rows.columns]
        posts = [[text] for text in rows["text"]]
    else:
        rows, names = rows.group_by(key, maintain_order=True).agg("text"), [key]
        posts = rows["text"].to_list()
    labels = rows.select(names).fill_nan(None).to_dicts() if names else [{}] * rows.height
    if len(labels) > 1:
        labels = [{"row": row} | label for row, label in enumerate(labels, 1)]
    return StoryFile(labels, posts)
