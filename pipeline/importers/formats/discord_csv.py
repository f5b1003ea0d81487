"""DiscordChatExporter's CSV. It names its channel only in the file's name, and marks no bots."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from pipeline.importers import cells
from pipeline.importers.formats import discord
from pipeline.importers.formats.shape import Shape
from pipeline.importers.threads.bots import without_bots
from pipeline.importers.threads.messages import NOTICES, ExportFile, Message, Thread
from warehouse.artifacts import digest
from warehouse.errors import InputError
from warehouse.tabular import TableReading, inner_name, read_batches
from warehouse.tabular.rows import letters

NAME = "DiscordChatExporter's CSV"
MARKUP = "markdown"

_HEADERS = ("authorid", "author", "date", "content")
# "Server - Category - channel [123] (after 2024-01-01) [part 2]"
_FILE_NAME = re.compile(r"(?P<names>.*?) ?\[(?P<id>[0-9]+)\].*")
_RANGE_OR_PART = re.compile(r"(?: ?\([^()]*[0-9][^()]*\)| ?\[part [0-9]+\])+$")
_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|Left the group"
    r"|Changed the channel icon|(?:Added|Removed) (?:a recipient|.{1,40} (?:to|from) the group)"
    r"|Started a call(?: that lasted [0-9,]+ minutes)?)\.|Changed the channel name(?:\.|: .*)"
)
_REACTION = re.compile(r"([^,]+) \(([0-9]{1,9})\)")
_USERNAME = re.compile(r"[a-z0-9_.]+")


def matches(shape: Shape) -> bool:
    has_most = "authorid" in shape.headers and len(shape.headers & set(_HEADERS)) >= 3
    return has_most and not {"storyid", "text"} & shape.headers


def read(file: ExportFile) -> Iterator[Message]:
    return discord.without_triggers(without_bots(_messages(file), file), file)


def _messages(file: ExportFile) -> Iterator[Message]:
    thread, webhooks = _thread(file.path), _webhooks(file)
    for rows in _batches(file):
        for line, account, full_name, date, text, reactions in rows.iter_rows():
            if _NOTICE.fullmatch(text):
                file.left_out[NOTICES] += 1
                continue
            message = Message(
                thread,
                line,
                None,
                date,
                re.sub("#[0-9]{4}$", "", full_name) if "#" in full_name else full_name,
                f"discord/{account}",
                text,
                mentions={},
                reactions=[(kind, int(n)) for kind, n in _REACTION.findall(reactions or "")],
            )
            yield discord.as_proxy(message) if account in webhooks else message


def _batches(file: ExportFile) -> Iterator[pl.DataFrame]:
    reading = TableReading((*_HEADERS, "reactions"), file.encoding, only_expected=True)
    for batch in read_batches(file.path, reading):
        rows = batch.frame.rename(letters)
        if lacking := [name for name in _HEADERS if name not in rows.columns]:
            raise InputError(f"{file.path} looks like {NAME}, but has no column {lacking[0]!r}.")
        rows = rows.with_columns(
            pl.all().str.strip_chars(),
            line=pl.Series(batch.lines, dtype=pl.Int64),
            origin=pl.lit(f"{file.path}, line"),
        )
        rows = rows.with_columns(cells.without_decoration(pl.col("authorid")))
        is_no_id = ~pl.col("authorid").str.contains("^[0-9]+$")
        cells.check(rows, "AuthorID", is_no_id, "is no account id. Did a spreadsheet round it?")
        yield rows.select(
            "line", *_HEADERS, "reactions" if "reactions" in rows.columns else pl.lit("")
        )


def _webhooks(file: ExportFile) -> set[str]:
    """A member has one name throughout an export, and a webhook has one for each character."""
    names = defaultdict(set)
    for rows in _batches(file):
        for account, name in rows.select("authorid", "author").unique().iter_rows():
            names[account].add(name)
    return {
        account
        for account, used in names.items()
        if len(used) > 1
        # For a while, members without a number got this one too, but their names are in lower case.
        or any(name.endswith("#0000") and not _USERNAME.fullmatch(name[:-5]) for name in used)
    }


def _thread(path: Path) -> Thread:
    stem = Path(inner_name(path)).stem
    named = _FILE_NAME.fullmatch(stem)
    names = named["names"] if named else _RANGE_OR_PART.sub("", stem)
    *parents, name = names.split(" - ", 2) if named else [names]
    server, category = (*parents, "", "")[:2]
    thread = Thread(is_unidentified=not named)
    discord.describe(thread, server, category, name, named["id"] if named else digest(names))
    thread.post_prefix = f"{thread.id}:"
    return thread
