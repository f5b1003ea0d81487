"""Take forgotten members out of one source's raw tables, and out of their history."""

from collections.abc import Callable

import polars as pl

from warehouse import raw
from warehouse.home import Home
from warehouse.members import former
from warehouse.members.forgotten import ForgetList
from warehouse.members.redact import redact_posts, redact_stories
from warehouse.raw.delta import RawTable


def purge_source(home: Home, source: str, gone: ForgetList) -> None:
    _rewrite(raw.posts_table(home, source), lambda rows: redact_posts(rows, gone))
    _rewrite(raw.stories_table(home, source), lambda rows: redact_stories(rows, gone))
    former.discard(home, source, lambda key, name: gone.has_author(key) or gone.has_name(name, key))


def _rewrite(table: RawTable, redacted: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
    files = [
        file
        for file in table.files()
        if not all(redacted(rows).equals(rows) for rows in table.batches([file]))
    ]
    if files:
        table.rewrite(files, map(redacted, table.batches(files)))
    table.drop_history()
