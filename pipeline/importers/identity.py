"""Give imported rows their ids and places, and refuse rows that claim another's.

This works on an index that holds hashes in place of texts, a group of stories at a time.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.importers import spool
from pipeline.importers.cells import place, refuse
from pipeline.importers.markup import RULES_VERSION
from pipeline.importers.spool import Spool

APART = "If they are different collections, import each with its own --source NAME"
# A column that a file leaves out says nothing, so it cannot disagree with what is stored.
COMPARED = ("story_id", "tab", "author_key", "text", "posted_at", "character", "web_id", "url")
# Changes here alone are no conflict. An export brings them up to date, as does --replace.
DETAILS = (
    *("author", "aliases", "player", "spans", "reactions"),
    *("thread_id", "thread_place", "first_message", "last_message", "ended_at"),
)
_TAB = ("story_id", "tab")
_SLOT = (*_TAB, "position")


class Fate(IntEnum):
    REPEATED = 0
    ADDED = 1
    REPLACED = 2
    UNCHANGED = 3
    # Written again for its details, or for its place among an export's posts.
    REFRESHED = 4
    # Earlier rules read its markup otherwise. It stays as it is stored.
    OUTDATED = 5


@dataclass(frozen=True)
class Decisions:
    """For each row of the index."""

    outcome: NDArray[np.int8]
    position: NDArray[np.int32]
    # The stored post with its id, or -1.
    stored_row: NDArray[np.int32]


def slot_numbers(rows: Spool) -> NDArray[np.int32]:
    """Each row's place in its file's tab. Empty if every row has an id or a position."""
    unnamed = pl.col("post_id").is_null() & pl.col("position").is_null()
    if not rows.scan().select(unnamed.any()).collect().item():
        return np.zeros(0, np.int32)
    numbers = np.zeros(len(rows), np.int32)
    index = rows.scan().select("row", "file", pl.col(*_TAB).hash(), order="posted_at")
    for stories in _groups(index, pl.col("story_id")):
        group = _in_order(index.filter(pl.col("story_id").is_in(stories)).collect())
        nth = group.select(pl.int_range(pl.len()).over("file", *_TAB)).to_series()
        numbers[group["row"].to_numpy()] = nth.to_numpy()
    return numbers


def with_ids(rows: pl.DataFrame, source: str, numbers: NDArray[np.int32]) -> pl.DataFrame:
    """Rows with ids of the form SOURCE:ID. A post with no id of its own is named by its slot."""
    position = pl.col("position")
    if numbers.size:
        in_file = pl.Series(numbers[rows["row"].to_numpy()])
        position = pl.coalesce(position, pl.when(pl.col("post_id").is_null()).then(in_file))
    slot = pl.concat_str(*_TAB, position, separator="-")
    return rows.drop("row").with_columns(
        post_id=f"{source}:" + pl.coalesce("post_id", slot),
        story_id=f"{source}:" + pl.col("story_id"),
        author_key=f"{source}:" + pl.coalesce("author_key", pl.col("author").str.to_lowercase()),
        position=position,
    )


def hashed() -> list[pl.Expr]:
    """What the index holds of a raw post, new or stored."""
    return [
        pl.col("post_id").hash(),
        pl.col("position"),
        *(pl.when(pl.col(name).is_not_null()).then(pl.col(name).hash()) for name in COMPARED),
        pl.struct(DETAILS).hash().alias("details"),
        pl.col("thread_id").is_not_null().alias("is_exported"),
    ]


def decide(index: Spool, stored: Spool, *, replace: bool) -> Decisions:
    """What becomes of each row."""
    size = len(index)
    decided = Decisions(np.zeros(size, np.int8), np.zeros(size, np.int32), np.zeros(size, np.int32))
    if not size:
        return decided
    rows = index.scan().with_columns(pl.col("origin").cast(pl.Categorical))
    section = _section(rows)
    groups = _groups(rows, section)
    if len(groups) > 1:
        _refuse_ids_in_two_sections(rows, section, len(groups))
    for sections in groups:
        is_here = section.is_in(sections)
        group = _without_repeats(_in_order(rows.filter(is_here).collect()))
        old = _no_posts(group)
        if len(stored):
            is_named = pl.col("post_id").is_in(group["post_id"].implode())
            old = stored.scan().filter(is_here | is_named).collect()
        group = _with_positions(group, old, _not_among(old, group, rows))
        group = _with_outcomes(group, old, replace=replace)
        at = group["row"].to_numpy()
        decided.outcome[at] = group["outcome"].to_numpy()
        decided.position[at] = group["position"].to_numpy()
        decided.stored_row[at] = group["row_old"].cast(pl.Int32).fill_null(-1).to_numpy()
    return decided


def _section(rows: pl.LazyFrame) -> pl.Expr:
    """A key for the rows that are judged together: a story, or a stretch of its positions."""
    unplaced = rows.filter(pl.col("position").is_null()).select(pl.col("story_id").unique())
    is_whole = pl.col("story_id").is_in(unplaced.collect()["story_id"].implode())
    stretch = pl.when(is_whole).then(0).otherwise(pl.col("position").abs() // spool.GROUP_ROWS)
    return pl.col("story_id").xor(stretch.cast(pl.UInt64))


def _groups(rows: pl.LazyFrame, key: pl.Expr) -> list[pl.Series]:
    """The values of `key`, in groups of about GROUP_ROWS rows."""
    sizes = rows.group_by(key=key).agg(pl.len(), pl.col("row").min()).sort("row").collect()
    group = (pl.col("len").cast(pl.Int64).cum_sum() - pl.col("len")) // spool.GROUP_ROWS
    return [keys["key"].implode() for keys in sizes.with_columns(group=group).partition_by("group")]


def _not_among(stored: pl.DataFrame, group: pl.DataFrame, rows: pl.LazyFrame) -> pl.DataFrame:
    """The slots of the stored posts that the import does not have, in this group or another."""
    others = stored.select("post_id", *_SLOT).join(group, on="post_id", how="anti")
    if others.is_empty():
        return others
    moved = rows.select("post_id").filter(pl.col("post_id").is_in(others["post_id"].implode()))
    return others.join(moved.collect(), on="post_id", how="anti")


def _no_posts(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.clear().with_columns(parser_version=pl.lit(None, pl.Int32))


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Times give the order of a tab where all of its posts have one; the rows give it otherwise."""
    all_dated = pl.col("order").is_not_null().all().over("file", *_TAB)
    return rows.sort("file", pl.when(all_dated).then("order"), "row")


def _refuse_ids_in_two_sections(rows: pl.LazyFrame, section: pl.Expr, parts: int) -> None:
    for part in range(parts):
        ids = rows.filter(pl.col("post_id") % parts == part).select("post_id", section).collect()
        shared = ids.unique().filter(pl.col("post_id").is_duplicated())["post_id"].head(1000)
        if shared.len():
            _without_repeats(rows.filter(pl.col("post_id").is_in(shared.implode())).collect())


def _without_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    """One row a post. Rows that share an id must agree."""
    if rows["post_id"].n_unique() == rows.height:
        return rows
    is_first = pl.col("post_id").is_first_distinct()
    first = rows.filter(is_first)
    pairs = rows.filter(~is_first).join(first, on="post_id", suffix="_old", maintain_order="left")
    if (clashes := pairs.filter(_differs(*COMPARED, "position"))).height:
        refuse(
            clashes,
            f"the post differs from the post with that id at {place(clashes, '_old')}. {APART}",
        )
    return first


def _differs(*names: str) -> pl.Expr:
    """For rows joined to others with the suffix _old."""
    return pl.any_horizontal(
        (pl.col(name) != pl.col(f"{name}_old")).fill_null(False) for name in names
    )


def _with_positions(rows: pl.DataFrame, stored: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Posts with no position keep their stored one, or follow their tab's last, in order."""
    known = stored.select("post_id", *_TAB, stored_position="position")
    slots = rows.select("post_id", *_SLOT, "origin", "line")
    slots = slots.join(known, on=("post_id", *_TAB), how="left", maintain_order="left")
    slots = slots.with_columns(position=pl.coalesce("position", "stored_position"))
    taken = pl.concat([others, slots.drop("stored_position")], how="diagonal").drop_nulls(
        "position"
    )
    if (clashes := taken.filter(~pl.struct(_SLOT).is_first_distinct())).height:
        holder = taken.join(clashes.head(1), on=_SLOT, how="semi", maintain_order="left")
        refuse(
            clashes,
            f"position {clashes['position'][0]} in this tab of the story is taken by another post, "
            f"from {place(holder) if holder['origin'][0] else 'an earlier import'}. {APART}",
        )
    ends = taken.group_by(_TAB).agg(end=pl.col("position").max())
    following = pl.col("position").is_null().cum_sum().over(_TAB).cast(pl.Int32)
    positions = slots.join(ends, on=_TAB, how="left", maintain_order="left").select(
        pl.coalesce("position", pl.col("end").fill_null(-1) + following)
    )
    return rows.with_columns(positions)


def _with_outcomes(rows: pl.DataFrame, stored: pl.DataFrame, *, replace: bool) -> pl.DataFrame:
    old = stored.select(
        "post_id", "parser_version",
        pl.col("row", "position", "details", "is_exported", *COMPARED).name.suffix("_old"),
    )  # fmt: skip
    pairs = rows.lazy().join(old.lazy(), on="post_id", how="left", maintain_order="left")
    is_export = pl.col("is_exported") & pl.col("is_exported_old")
    fills_in = pl.any_horizontal(
        pl.col(name).is_not_null() & pl.col(f"{name}_old").is_null() for name in COMPARED
    )
    is_outdated = (
        pl.col("had_markup")
        & (pl.col("parser_version").fill_null(0) < RULES_VERSION)
        & _differs("text")
        & ~_differs(*(name for name in COMPARED if name != "text"), "position")
    )
    outcome = (
        pl.when(pl.col("row_old").is_null()).then(Fate.ADDED.value)
        .when(is_export & ~_differs(*COMPARED) & _differs("position")).then(Fate.REFRESHED.value)
        .when(is_outdated & (not replace)).then(Fate.OUTDATED.value)
        .when(_differs(*COMPARED, "position") | fills_in).then(Fate.REPLACED.value)
        .when((is_export | replace) & _differs("details")).then(Fate.REFRESHED.value)
        .otherwise(Fate.UNCHANGED.value)
    )  # fmt: skip
    decided = pairs.select(
        "row", "row_old", "position", "origin", "line",
        outcome=outcome, is_conflict=_differs(*COMPARED, "position") & ~is_export & ~is_outdated,
    ).collect()  # fmt: skip
    if not replace and (clashes := decided.filter("is_conflict")).height:
        refuse(
            clashes,
            f"this post's id was imported before with other content. {APART}; if these are "
            "corrections, add --replace",
        )
    return decided
