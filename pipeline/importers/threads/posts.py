"""The exports of one import, from their messages to rows as a table would give them."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import polars as pl

from pipeline.importers import cells
from pipeline.importers.options import SKIP, ImportOptions, ImportReport
from pipeline.importers.spool import Spool
from pipeline.importers.threads import turns
from pipeline.importers.threads.batches import message_batches
from pipeline.importers.threads.games import Placement, place_threads
from pipeline.importers.threads.messages import ExportFile, ExportReader, Thread
from warehouse import raw
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.tabular.rows import BATCH_CHARACTERS

_MESSAGES = pl.Schema(
    {"origin": pl.String(), "line": pl.Int64(), "file": pl.Int32()}
    | {
        name: raw.POSTS[name]
        for name in (
            *("post_id", "author", "author_key", "aliases", "character", "text", "spans", "url"),
            *("reactions", "posted_at", "ended_at", "edited_at", "first_message", "last_message"),
            "player",
        )
    }
)
_SETTABLE = ("story_id", "tab", "title", "tags", "character")
# What a row costs in memory beside its text.
_ROW_BYTES = 250


class Exports:
    """Ids here are without their source, as in a table."""

    def __init__(
        self, home: Home, source: str, options: ImportOptions, folder: Path, report: ImportReport
    ) -> None:
        self._home, self._options, self._report = home, options, report
        self._table = raw.posts_table(home, source)
        self._prefix = f"{source}:"
        self._spool = Spool(folder)
        # A file's threads are numbered as they come, since their ids may only be known at its end.
        self._numbers: dict[Thread, int] = {}

    def read(self, path: Path, export: ExportReader) -> None:
        options = self._options
        if unfit := sorted(set(options.constants) - set(_SETTABLE)):
            raise InputError(f"An export has its own {unfit[0]}, so that cannot be set.")
        file = ExportFile(path, options.encoding, self._home, self._stored)
        markup, before = options.markup or export.MARKUP, len(self._spool)
        for batch in message_batches(
            file, export.read(file), self._numbers, markup, options.date_order
        ):
            self._add(batch.with_columns(file=before))
        for thread, number in self._numbers.items():
            if thread.is_unidentified:
                thread.id = self._thread_with_messages_of(number) or thread.id
                thread.post_prefix, thread.is_unidentified = f"{thread.id}:", False
        left_out = ", ".join(f"{what} {count:,}" for what, count in file.left_out.items() if count)
        self._report.notes.append(
            f"{path}: {export.NAME}, {len(self._spool) - before:,} messages"
            + (f". Left out: {left_out}." if left_out else ".")
        )

    def posts(self) -> Iterator[pl.DataFrame]:
        """Every post of the stories that the files add to, in order. Some were only stored."""
        if not len(self._spool):
            return
        # A thread without story text, such as a bot's channel, has no say in the games.
        filled = set(self._spool.scan().select(pl.col("thread").unique()).collect()["thread"])
        read = [thread for thread, number in self._numbers.items() if number in filled]
        placements = place_threads(read, self._stored.values(), self._options)
        self._report.threads += [
            {
                "thread_id": each.thread_id,
                "name": each.thread.name if each.thread else None,
                "tab": each.tab,
                "story_id": None if each.tab == SKIP else f"{self._prefix}{each.story_id}",
            }
            for each in placements
        ]
        kept = [each for each in placements if each.tab != SKIP]
        if not kept:
            return
        stories = {each.story_id for each in kept}
        beside = [each for each in self._stored.values() if each.story_id in stories]
        placed = {each.thread_id: each for each in (*beside, *kept)}
        for thread_id in placed.keys() & self._stored.keys():
            self._numbers[Thread(thread_id)] = len(self._numbers)
        self._add_stored(set(placed))
        threads = self._in_order(placed)
        ends = self._table_ends()
        for batch in self._turns(threads):
            batch = batch.join(threads.drop("numbers"), on="thread", maintain_order="left")
            yield self._as_rows(_with_positions(batch, ends))

    def _thread_with_messages_of(self, number: int) -> str | None:
        """The thread, stored or just read, that has one of this thread's first messages."""
        if not len(self._spool):
            return None
        said, ids = ["posted_at", "author_key"], {n: each.id for each, n in self._numbers.items()}
        read = self._spool.scan().select(*said, "text", "thread")
        first = read.filter(thread=number).head(2 * turns.MAX_TURN_MESSAGES).collect()
        others = read.filter(pl.col("thread") != number).select(
            *said, "text", thread_id=pl.col("thread").replace_strict(ids, return_dtype=pl.String)
        )
        stored = self._table.scan().select(
            "posted_at", self._own("author_key"), "text", "thread_id"
        )
        same = (
            pl.concat([stored, others])
            .filter(pl.col("posted_at").is_in(first["posted_at"].implode()))
            .join(first.lazy(), on=said)
            .filter(pl.col("text").str.starts_with(pl.col("text_right")))
        )
        found: str | None = same.select(pl.col("thread_id").min()).collect().item()
        return found

    def _add(self, batch: pl.DataFrame, *, is_stored: bool = False) -> None:
        columns = (pl.col(name).cast(dtype) for name, dtype in _MESSAGES.items())
        size = pl.col("text").str.len_bytes()
        self._spool.add(batch.select("thread", *columns, is_stored=is_stored, size=size))

    def _own(self, name: str) -> pl.Expr:
        return pl.col(name).str.strip_prefix(self._prefix)

    @cached_property
    def _stored(self) -> dict[str, Placement]:
        threads = (
            self._table.scan()
            .drop_nulls("thread_id")
            .group_by("thread_id")
            .agg(pl.col("thread_place").max(), pl.col("tab").max(), self._own("story_id").max())
            .sort("thread_id")
        )
        return {row[0]: Placement(*row) for row in threads.collect().iter_rows()}

    def _add_stored(self, thread_ids: set[str]) -> None:
        numbers = {thread.id: number for thread, number in self._numbers.items()}
        for batch in self._table.batches() if thread_ids & self._stored.keys() else ():
            rows = batch.filter(pl.col("thread_id").is_in(thread_ids)).with_columns(
                self._own("post_id"),
                self._own("author_key"),
                thread=pl.col("thread_id").replace_strict(
                    numbers, default=None, return_dtype=pl.UInt32
                ),
                origin=pl.lit("an earlier import, post"),
                line=0,
                file=0,
            )
            self._add(rows, is_stored=True)

    def _in_order(self, placed: dict[str, Placement]) -> pl.DataFrame:
        """One row a thread, with all its `numbers`. They follow in the order they began."""
        known = pl.DataFrame(
            [
                (
                    number,
                    each.thread_id,
                    each.place,
                    each.story_id,
                    each.tab,
                    each.title,
                    thread.url,
                )
                for thread, number in self._numbers.items()
                if (each := placed.get(thread.id))
            ],
            {"number": pl.UInt32}
            | dict.fromkeys(
                ("thread_id", "thread_place", "story_id", "tab", "title", "story_url"), pl.String
            ),
            orient="row",
        )
        spans = self._spool.scan().group_by(number="thread").agg(pl.col("posted_at").min())
        return (
            known.join(spans.collect(), on="number", maintain_order="left")
            .group_by("thread_id", maintain_order=True)
            .agg(
                pl.col("thread_place", "story_id", "tab", "title", "story_url").first(),
                began=pl.col("posted_at").min(),
                numbers="number",
            )
            .sort("began", "thread_id")
            .with_columns(thread=pl.int_range(pl.len(), dtype=pl.Int32))
        )

    def _turns(self, threads: pl.DataFrame) -> Iterator[pl.DataFrame]:
        ranks = dict(threads.select("numbers", "thread").explode("numbers").iter_rows())
        prefixes = {number: thread.post_prefix for thread, number in self._numbers.items()}
        thread, post_id = pl.col("thread"), pl.col("post_id")
        prefix = thread.replace_strict(prefixes, return_dtype=pl.String)
        whole_id = pl.when("is_stored").then(post_id).otherwise(prefix + post_id).alias("post_id")
        rank = thread.replace_strict(ranks, default=None, return_dtype=pl.Int32)
        index = self._spool.scan().with_columns(whole_id, rank).drop_nulls("thread")
        for order in turns.in_turns(index.select(turns.INDEX)):
            size = (pl.col("size").cast(pl.Int64) + _ROW_BYTES).cum_sum() // BATCH_CHARACTERS
            parts = order.with_columns(part=size).with_columns(pl.col("part").first().over("turn"))
            for part in parts.partition_by("part"):
                messages = self._spool.take(part["row"]).with_columns(whole_id).with_columns(part)
                # Discord's CSV has no ids.
                number = pl.when(post_id.str.ends_with(":")).then("first_message").cast(pl.String)
                yield turns.joined(messages.with_columns(post_id + number.fill_null("")))

    def _table_ends(self) -> Counter[tuple[str, str]]:
        """Where a tab has posts from a table, an export's posts follow them."""
        tabled = self._table.scan().filter(pl.col("thread_id").is_null())
        ends = tabled.group_by(self._own("story_id"), "tab").agg(pl.col("position").max() + 1)
        return Counter({(story, tab): end for story, tab, end in ends.collect().iter_rows()})

    def _as_rows(self, turns: pl.DataFrame) -> pl.DataFrame:
        cells.check_lengths(turns)
        constants = self._options.constants
        rows = turns.with_columns(
            pl.when("was_read").then(pl.lit(constants[name])).otherwise(name).alias(name)
            for name in ("title", "character")
            if name in constants
        )
        tags = cells.tag_lists(pl.Series([constants.get("tags")], dtype=pl.String))
        return rows.with_columns(tags=pl.lit(tags).first())


def _with_positions(turns: pl.DataFrame, ends: Counter[tuple[str, str]]) -> pl.DataFrame:
    """Number the turns on from the `ends` of their tabs, and move those."""
    tab = ("story_id", "tab")
    sizes = turns.group_by(tab).len()
    starts = sizes.select(*tab, start=pl.Series([ends[row[:2]] for row in sizes.iter_rows()]))
    ends.update({row[:2]: row[2] for row in sizes.iter_rows()})
    return turns.join(starts, on=tab, maintain_order="left").with_columns(
        position=pl.col("start") + pl.int_range(pl.len()).over(tab)
    )
