"""Opens a home's copy of the site. The state, the tables and the archive check each other first.

One rule covers a kill, a loss, and a backup put back in part: whichever knows more, or later, wins.
What none of them has is left due, for the site to give again.
"""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from rpg_crawler.layout import SOURCE, post_number
from rpg_crawler.parsing.topic import PARSER_VERSION
from rpg_crawler.store import tables
from rpg_crawler.store.frontier import EVERYTHING, Scope
from rpg_crawler.store.local_copy import STORAGE_ERRORS, Clock, LocalCopy
from rpg_crawler.store.repair.from_archive import check_archive
from rpg_crawler.store.repair.from_tables import check_tables
from rpg_crawler.store.reparse import archived_pages, reparse_page
from rpg_crawler.store.state import open_for_writing
from warehouse.errors import RpgError
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList


@contextmanager
def open_copy(
    home: Home,
    scope: Scope = EVERYTHING,
    gone: ForgetList | None = None,
    clock: Clock = time.time,
    *,
    timezone: str = "UTC",
    thorough: bool = False,
) -> Iterator[LocalCopy]:
    """The caller holds the crawl lock. Whatever the block leaves uncommitted is dropped.

    `timezone` stands in for that of a lost state. A `thorough` check reads every row in any case.
    """
    gone = ForgetList.load(home) if gone is None else gone
    try:
        with closing(open_for_writing(home)) as state:
            state.set("timezone", state.get("timezone", timezone))
            copy = LocalCopy(home, state, scope, gone, clock)
            try:
                _repair(copy, thorough)
                yield copy
            finally:
                with suppress(OSError):  # Only bytes that were never committed can fail here.
                    copy.archive.close()
    except STORAGE_ERRORS as error:
        raise RpgError(
            f"Cannot write to {home.root} ({error}). If the disk is full, free some space. "
            "The next run goes on from the last commit."
        ) from error


def _repair(copy: LocalCopy, thorough: bool) -> None:
    state, had_site = copy.state, bool(copy.state.get("site"))
    if thorough or not tables.are_as_published(copy.home, state):
        check_tables(copy)
    has_old_pages = check_archive(copy, knows_site=had_site)
    if copy.scrubber.gone and (has_old_pages or copy.counts["repaired"] or _knows_them(copy)):
        # What has come back may be from before they were forgotten.
        state.set("erase_pending", True)
    if had_site and state.get("parser_version", 1) < PARSER_VERSION:
        for key in archived_pages(copy):
            reparse_page(copy, key)
    state.set("parser_version", PARSER_VERSION)
    copy.publish()
    for table in tables.both(copy.home):
        table.accept()


def _knows_them(copy: LocalCopy) -> bool:
    """Whether the state is older than the forget list."""
    listed = [post for post in copy.scrubber.gone.posts if post.startswith(f"{SOURCE}:")]
    query = "SELECT 1 FROM posts WHERE NOT forgotten AND id IN (SELECT value FROM json_each(?))"
    return bool(copy.state.value(query, str(list(map(post_number, listed)))))
