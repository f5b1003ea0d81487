"""Ratings as a table with a column `rating`: from a user's file, or from counts of reactions."""

from pathlib import Path

import polars as pl

from modeling.interest.story_files import ID_COLUMNS
from warehouse.errors import InputError
from warehouse.tabular import column_name, read_table

REACTIONS = "reactions"
_MISSING = ("", "na", "n/a", "nan", "null")
_KEYS = (*ID_COLUMNS, "scene", "row", "text")


def read_ratings(path: Path, column: str = "rating", encoding: str | None = None) -> pl.DataFrame:
    """Every row of the file. An empty cell, or NA, is no rating."""
    column = column_name(column)
    rows = read_table(path, (column, *_KEYS), encoding)
    if column not in rows.columns:
        found = ", ".join(rows.columns) or "none"
        raise InputError(
            f"{path} has no column {column!r}. Its columns are: {found}. "
            "Say which holds the ratings with --rating-column."
        )
    if rows[column].dtype.is_nested():
        raise InputError(f"{path}: the column {column!r} holds {rows[column].dtype}, not numbers.")
    if rows[column].dtype.is_numeric() or rows[column].dtype == pl.Boolean:
        rating = rows[column].cast(pl.Float64).fill_nan(None)
        return _finite(rows, rating, rating.is_not_null(), path)
    typed = rows[column].cast(pl.String).str.strip_chars()
    # "3,5" is a decimal comma. "1,200" could be either, and is refused.
    rating = typed.str.replace(r"^(-?\d+),(\d{1,2}|\d{4,})$", "$1.$2").cast(
        pl.Float64, strict=False
    )
    return _finite(rows, rating, ~typed.fill_null("").str.to_lowercase().is_in(_MISSING), path)


def _finite(rows: pl.DataFrame, rating: pl.Series, given: pl.Series, path: Path) -> pl.DataFrame:
    if (wrong := given & ~rating.is_finite().fill_null(False)).any():
        raise InputError(
            f"{path}: the rating in row {wrong.arg_true()[0] + 1} is not a number such as 4 or 3.5."
        )
    return rows.with_columns(rating=rating)


def reaction_counts(reactions: pl.LazyFrame, kind: str = REACTIONS) -> pl.DataFrame:
    """Each post's count of one kind of reaction, or of all; no row where that is unknown."""
    kinds = reactions.select(pl.col("kind").drop_nulls().unique().sort()).collect()["kind"]
    if kinds.is_empty() or kind not in (REACTIONS, *kinds):
        known = ", ".join([REACTIONS, *kinds[:20]])
        have = (
            f"The reactions are: {known}." if len(kinds) else "The home's posts have no reactions."
        )
        raise InputError(f"There is no file or reaction called {kind}. {have}")
    counts = (
        pl.col("count") if kind == REACTIONS else pl.col("count").filter(pl.col("kind") == kind)
    )
    return reactions.group_by("post_id").agg(rating=counts.sum().cast(pl.Float64)).collect()
