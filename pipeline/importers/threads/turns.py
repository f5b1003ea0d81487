"""Join a chat's messages into turns, and fit them to the turns that are stored.

A stored turn takes part as one long message, from its `first_message` to its `last_message`. So an
export may begin or end in the middle of a turn, and nothing is doubled.
"""

import math
from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

import polars as pl

from pipeline.importers import spool
from warehouse import raw

# Discord itself shows messages as one block until this much time has passed.
TURN_GAP = timedelta(minutes=7)
MAX_TURN_MESSAGES = 100
# How many messages of one time can be numbered.
_PER_MILLISECOND = 2**20

# What `in_turns` needs to know of each message.
INDEX = (
    *map(pl.col, ("row", "file", "thread", "is_stored", "first_message", "last_message")),
    *map(pl.col, ("posted_at", "ended_at", "edited_at", "size")),
    pl.col("post_id").hash().alias("id"),
    # Two players' proxies may have one name.
    pl.concat_str("author_key", "player", ignore_nulls=True).hash().alias("speaker"),
)


def in_turns(index: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """The messages in order, each with the number of its `turn` and whether its text `counts`.

    They are worked on a stretch at a time. The turns that may go on are done again with the next.
    """
    cuts = _cuts(index)
    unfinished = _numbered(index.head(0).collect())
    for start, end in pairwise([None, *cuts, None]):
        is_inside = _is_from(start) & (~_is_from(end) if end else True)
        messages = pl.concat([unfinished, _numbered(index.filter(is_inside).collect())])
        order = _with_turns(messages)
        if end and order.height:
            is_open = (pl.col("thread") == end[0]) & (pl.col("last_message") >= end[1])
            is_waiting = (
                pl.col("turn") >= pl.col("turn").filter(is_open).append(pl.col("turn").max()).min()
            )
            unfinished = messages.join(order.filter(is_waiting), on="row", how="semi")
            order = order.filter(~is_waiting)
        yield order


def _moment() -> pl.Expr:
    """Rises through a thread, and is the same for messages that only their order tells apart."""
    number = pl.coalesce("first_message", pl.col("posted_at").dt.epoch("ms") * _PER_MILLISECOND)
    is_time = number > _PER_MILLISECOND**2
    return pl.when(is_time).then(number - number % _PER_MILLISECOND).otherwise(number)


def _cuts(index: pl.LazyFrame) -> list[tuple[int, int]]:
    """Threads and moments that divide the messages into stretches of about GROUP_ROWS."""
    step = math.isqrt(spool.GROUP_ROWS)
    sample = index.filter(pl.col("row") % step == 0).select("thread", moment=_moment()).collect()
    return (
        sample.sort("thread", "moment").gather_every(step, step).unique(maintain_order=True).rows()
    )


def _is_from(cut: tuple[int, int] | None) -> pl.Expr:
    thread, moment = cut or (-1, 0)
    return (pl.col("thread") > thread) | ((pl.col("thread") == thread) & (_moment() >= moment))


def _numbered(messages: pl.DataFrame) -> pl.DataFrame:
    """A message with no number gets one from its time."""
    nth = pl.int_range(pl.len()).over("file", "thread", "posted_at")
    number = pl.coalesce("first_message", _moment() + nth)
    return messages.with_columns(
        first_message=number, last_message=pl.coalesce("last_message", number)
    )


def _with_turns(index: pl.DataFrame) -> pl.DataFrame:
    stored = index.filter("is_stored")
    read = _inside_stored(_each_once(index.filter(~pl.col("is_stored"))), stored)
    # A post that was moved comes again under its old id.
    stored = stored.join(read.filter(pl.col("anchor").is_null()), on="id", how="anti")
    rows = pl.concat([stored.with_columns(anchor="first_message"), read]).with_columns(
        order=pl.coalesce("anchor", "first_message")
    )
    rows = rows.sort("thread", "order", ~pl.col("is_stored"), "first_message")

    def changes(name: str) -> pl.Expr:
        return pl.col(name).ne_missing(pl.col(name).shift())

    pause = pl.col("posted_at") - pl.col("ended_at").shift()
    follows = (~changes("thread") & ~changes("speaker") & (pause <= TURN_GAP)).fill_null(False)
    starts = pl.col("is_stored") | (pl.col("anchor").is_null() & ~follows)
    rows = rows.with_columns(starts=starts, run=starts.cum_sum())
    count = (~pl.col("is_stored")).cum_sum().over("run")
    is_full = (count > 1) & (count % MAX_TURN_MESSAGES == 1) & pl.col("anchor").is_null()
    rows = rows.with_columns(turn=(pl.col("starts") | is_full).cum_sum())
    return rows.select(
        "row", "thread", "turn", "size", "first_message", "last_message", counts=_counts()
    )


def _each_once(read: pl.DataFrame) -> pl.DataFrame:
    """Each message's latest copy."""
    is_last = (
        pl.col(name).ne_missing(pl.col(name).shift(-1)) for name in ("thread", "first_message")
    )
    return read.sort("thread", "first_message", "edited_at", "file").filter(
        pl.any_horizontal(is_last)
    )


def _inside_stored(read: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """With the `anchor`, or first message, of the stored turn that holds each message."""
    turns = stored.sort("thread", "first_message").select(
        "thread", anchor="first_message", end="last_message", holder="speaker"
    )
    near = read.join_asof(
        turns, left_on="first_message", right_on="anchor", by="thread", check_sortedness=False
    )
    number = pl.col("first_message")
    holds = (number == pl.col("anchor")) | (
        (number <= pl.col("end")) & (pl.col("speaker") == pl.col("holder"))
    )
    return near.with_columns(anchor=pl.when(holds).then("anchor")).drop("end", "holder")


def _counts() -> pl.Expr:
    """The messages replace a stored turn if they span it and are no older. Else it stands."""
    is_stored, is_inside = pl.col("is_stored"), pl.col("anchor").is_not_null()

    def latest(name: str, among: pl.Expr) -> pl.Expr:
        return pl.when(among).then(pl.col(name).cast(pl.Int64)).max().over("turn").fill_null(-1)

    known = is_inside & ~is_stored
    replaced = (
        (known & (pl.col("first_message") == pl.col("anchor"))).any().over("turn")
        & (latest("last_message", known) >= latest("last_message", is_stored))
        & (latest("edited_at", known) >= latest("edited_at", is_stored))
    )
    return ~is_inside | (is_stored != replaced)


def joined(messages: pl.DataFrame) -> pl.DataFrame:
    """One row a turn, from the spooled messages with the columns of `in_turns`."""
    turns = messages.group_by("turn", maintain_order=True).agg(
        pl.col("post_id").first(), was_read=(~pl.col("is_stored")).any()
    )
    length = pl.col("text").str.len_chars().cast(pl.Int32) + 1
    counted = messages.filter("counts").with_columns(
        offset=(length.cum_sum() - length).over("turn")
    )
    whole = counted.group_by("turn").agg(
        pl.col("thread", "posted_at", "first_message", "url").first(),
        pl.col("origin", "line", "author", "author_key", "character").last(),
        pl.col("aliases", "player", "ended_at", "last_message").last(),
        pl.col("edited_at").max(),
        pl.col("text").str.join("\n"),
        knows_reactions=pl.col("reactions").is_not_null().any(),
    )
    moved = (pl.field(name) + pl.col("offset") for name in ("start", "end"))
    spans = (
        _exploded(counted, "spans")
        .select("turn", pl.col("spans").struct.with_fields(moved))
        .group_by("turn")
        .agg("spans")
    )
    reactions = (
        _exploded(counted, "reactions")
        .unnest("reactions")
        .group_by("turn", "kind", maintain_order=True)
        .agg(pl.col("count").sum())
        .group_by("turn")
        .agg(reactions=pl.struct("kind", "count"))
    )
    for part in (whole, spans, reactions):
        turns = turns.join(part, on="turn", how="left", maintain_order="left")
    return turns.with_columns(
        pl.col("spans").fill_null(pl.lit([], pl.List(raw.SPAN))),
        reactions=pl.when("knows_reactions").then(
            pl.col("reactions").fill_null(pl.lit([], raw.REACTIONS))
        ),
    )


def _exploded(messages: pl.DataFrame, name: str) -> pl.DataFrame:
    return messages.select("turn", "offset", name).filter(pl.col(name).list.len() > 0).explode(name)
