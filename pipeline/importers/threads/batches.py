"""An export's messages as checked batches of plain text."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import polars as pl

from pipeline.importers import cells, dates
from pipeline.importers.markup import with_mentions, with_plain_text
from pipeline.importers.threads.messages import NO_TEXT, ExportFile, Message, Thread
from warehouse import raw
from warehouse.errors import InputError
from warehouse.tabular.rows import BATCH_CHARACTERS, BATCH_ROWS

_TYPES: dict[str, Any] = {
    **dict.fromkeys(Message._fields[1:-1], pl.String),
    "line": pl.Int64,
    "number": pl.Int64,
    "reactions": raw.REACTIONS,
}
_ONLY_LINKS = r"^(?:https?://\S+\s*)*$"


def message_batches(
    file: ExportFile,
    messages: Iterable[Message],
    threads: dict[Thread, int],
    markup: str,
    date_order: str | None,
) -> Iterator[pl.DataFrame]:
    """New threads are numbered in `threads`."""
    for held in _in_batches(messages):
        numbers = [threads.setdefault(message.thread, len(threads)) for message in held]
        rows = _frame(file, held).with_columns(thread=pl.Series(numbers, dtype=pl.UInt32))
        rows = with_plain_text(_checked(rows, date_order), markup)
        rows = with_mentions(rows, [message.mentions for message in held])
        if held[0].thread.is_chat:
            rows = rows.filter(~pl.col("text").str.contains(_ONLY_LINKS))
            file.left_out[NO_TEXT] += len(held) - rows.height
        yield rows.select(
            "thread", "origin", "line", "posted_at", "author", "character", "text", "spans",
            "reactions", "url", "player",
            post_id=pl.coalesce("id", pl.lit("")),
            author_key=pl.coalesce("account", pl.col("author").str.to_lowercase()),
            aliases=pl.when(pl.col("alias") != pl.col("author")).then(pl.concat_list("alias")),
            first_message="number",
            last_message="number",
            # A forum post is a whole turn, which nothing can follow.
            ended_at=pl.when(held[0].thread.is_chat).then("posted_at"),
            edited_at="as_of",
        )  # fmt: skip


def _in_batches(messages: Iterable[Message]) -> Iterator[list[Message]]:
    held: list[Message] = []
    size = 0
    for message in messages:
        held.append(message)
        size += len(message.text)
        if size > BATCH_CHARACTERS or len(held) == BATCH_ROWS:
            yield held
            held, size = [], 0
    if held:
        yield held


def _frame(file: ExportFile, messages: list[Message]) -> pl.DataFrame:
    columns = dict(zip(Message._fields, zip(*messages, strict=True), strict=True))
    built = {}
    for name, dtype in _TYPES.items():
        if (column := _column(columns[name], dtype)) is None:
            pairs = zip(columns["line"], columns[name], strict=True)
            line = next(line for line, value in pairs if _column([value], dtype) is None)
            raise InputError(
                f"{file.path}, line {line}: the message's {name} is of the wrong type, or holds "
                "half of a surrogate pair."
            )
        built[name] = column
    return pl.DataFrame(built).with_columns(origin=pl.lit(f"{file.path}, line"))


def _column(values: Sequence[Any], dtype: Any) -> pl.Series | None:
    try:
        if dtype == raw.REACTIONS:
            given = [each and [{"kind": kind, "count": n} for kind, n in each] for each in values]
            return cells.nested(given, dtype)
        return pl.Series(values, dtype=dtype)
    except (TypeError, UnicodeEncodeError, OverflowError, pl.exceptions.PolarsError):
        return None


def _checked(rows: pl.DataFrame, date_order: str | None) -> pl.DataFrame:
    order = cache(lambda: date_order or dates.order_shown(rows["posted_at"]))
    rows = rows.with_columns(
        *(cells.tidy(rows[name]).alias(name) for name in ("author", "alias", "character", "text")),
        *(cells.times(rows, name, order).alias(name) for name in ("posted_at", "as_of")),
    )
    cells.check(rows, "author", pl.col("author").fill_null("") == "", "is missing")
    is_unplaced = pl.col("posted_at").is_null() & pl.col("number").is_null()
    cells.check(rows, "posted_at", is_unplaced, "is missing")
    cells.check_lengths(rows)
    return rows
