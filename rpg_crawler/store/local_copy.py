"""Our copy of the site: the state, the archive and the raw tables, kept in step."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from zoneinfo import ZoneInfo

from deltalake.exceptions import DeltaError

from rpg_crawler.faults import BadPage
from rpg_crawler.layout import TABS, PageKey
from rpg_crawler.parsing.scrub import Scrubber
from rpg_crawler.parsing.topic import TopicPage, parse_topic_page
from rpg_crawler.store import tables
from rpg_crawler.store.archive import Archive, Capture
from rpg_crawler.store.frontier import Due, Frontier, Scope
from rpg_crawler.store.mirror import Mirror
from rpg_crawler.store.state import EDITED, ONE_PAGE, State
from warehouse.errors import RpgError
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList

Clock = Callable[[], float]
STORAGE_ERRORS = (OSError, sqlite3.OperationalError, DeltaError)
EVERYTHING = Scope([], [], list(TABS))

# The most work that a kill can cost.
_COMMIT_SECONDS = 0.25
# Posts wait until there are enough for a Parquet file.
_PUBLISH_CHARACTERS = 12_000_000
_PUBLISH_SECONDS = 600


class LocalCopy:
    def __init__(
        self, home: Home, state: State, scope: Scope, gone: ForgetList, clock: Clock
    ) -> None:
        self.home, self.state, self.clock = home, state, clock
        self.counts: Counter[str] = Counter()
        self.frontier = Frontier(state, scope)
        self.mirror = Mirror(state, self.frontier, self.counts, clock())
        self.archive = Archive(home.archive, state)
        self.scrubber = Scrubber(gone)
        self.zone = ZoneInfo(state.get("timezone", "UTC"))
        self._committed_at = self._published_at = time.monotonic()
        self._unpublished = 0

    def take(
        self, key: PageKey, capture: Capture, *, stored: tuple[int, int] | None = None
    ) -> None:
        """Parse and store the answer for `key`. `stored` is its place, if it is archived."""
        try:
            capture = capture._replace(html=self.scrubber.scrub(capture.html))
            page = parse_topic_page(capture.html, self.zone)
            self._check_identity(key, page)
        except STORAGE_ERRORS:
            raise
        except Exception:
            if not stored:
                self._keep_refused(key, capture)
            raise
        finally:
            if self.scrubber.learnt_name:
                self.state.set("erase_pending", True)
        with self.atomic():
            shortfall = self._store(page, capture, stored)
        if shortfall:
            raise BadPage(shortfall)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        try:
            with self.state.atomic():
                yield
        except Exception:
            self.mirror.members.forget_lookups()
            raise

    def problem(self, url: str, reason: str) -> None:
        self.state.run("INSERT INTO problems VALUES (?, ?)", (url, reason))

    def checkpoint(self) -> None:
        """Commit, or publish, if it is time to."""
        now = time.monotonic()
        if self._unpublished > _PUBLISH_CHARACTERS or now - self._published_at > _PUBLISH_SECONDS:
            self.publish()
        elif now - self._committed_at > _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        self.archive.sync()
        self.state.commit()
        self._committed_at = time.monotonic()

    def publish(self) -> None:
        self.commit()
        tables.publish(self.home, self.state, self.mirror.unpublished)
        self.mirror.unpublished.clear()
        self._published_at, self._unpublished = time.monotonic(), 0

    def recover(self) -> None:
        """Publish what a killed run had committed, reading its texts back from the archive."""
        state, texts = self.state, self.mirror.unpublished
        waiting = f"FROM posts WHERE dirty AND dirty >= {EDITED}"
        for key in state.run(f"SELECT DISTINCT topic, tab, page {waiting}").fetchall():
            place = state.run(f"SELECT file, offset FROM pages WHERE {ONE_PAGE}", key).fetchone()
            with suppress(BadPage):
                page = parse_topic_page(self.archive.read(*place or (0, 0)).html, self.zone)
                texts.update((post.id, post) for post in page.posts)
        for number, *key in state.run(f"SELECT id, topic, tab, page {waiting}").fetchall():
            if number not in texts:
                state.run("UPDATE posts SET digest = NULL, dirty = 1 WHERE id = ?", (number,))
                self.frontier.want(PageKey(*key), Due.CHANGED)
        self.publish()

    def _check_identity(self, key: PageKey, page: TopicPage) -> None:
        known = self.mirror.topic(key.topic)
        if not page.is_game and (
            known["is_game"] or known["in_index"] or key.tab != "ooc" or page.counts.get("ic")
        ):
            raise BadPage("the required element `.post-type-label` is gone")
        if page.key != key:
            raise BadPage("the site answered with another page")

    def _store(
        self, page: TopicPage, capture: Capture, stored: tuple[int, int] | None
    ) -> str | None:
        state, key, archived = self.state, page.key, stored is not None
        if not page.is_game:
            self.mirror.mark_plain(key.topic)
            return None
        in_scope = self.frontier.scope.includes(key.topic, page.forum)
        if not in_scope and not self.mirror.topic(key.topic)["is_game"]:
            state.run("UPDATE topics SET forum = ? WHERE id = ?", (page.forum, key.topic))
            return None
        old = state.run(f"SELECT * FROM pages WHERE {ONE_PAGE}", key).fetchone()
        is_known_copy = old and stored == (old["file"], old["offset"])
        digest = self.mirror.take(page, capture.at, archived=archived)
        shortfall = page.shortfall()
        if not shortfall:
            self.mirror.complete(page, capture.at, archived=archived)
        if is_known_copy and old["due"]:
            # Parsing an old copy again does not stand in for the request that is due.
            state.run(f"UPDATE pages SET due = ? WHERE {ONE_PAGE}", (old["due"], *key))
        if not stored and old and old["digest"] == digest and self.archive.holds(old["file"]):
            stored = old["file"], old["offset"]
        self._unpublished += 0 if stored and not archived else sum(len(p.html) for p in page.posts)
        forget_refused = "" if is_known_copy else ", bad_file = NULL, bad_offset = NULL"
        state.run(
            f"UPDATE pages SET digest = ?, file = ?, offset = ? {forget_refused} WHERE {ONE_PAGE}",
            (digest, *(stored or self.archive.add(capture)), *key),
        )
        return shortfall

    def _keep_refused(self, key: PageKey, capture: Capture) -> None:
        """Archive a page that the parser refused, once, for a mended parser to read."""
        # What cannot be parsed cannot be cleared of forgotten members either.
        is_wanted = self.state.value(f"SELECT bad_file IS NULL FROM pages WHERE {ONE_PAGE}", *key)
        if is_wanted and not self.scrubber.gone and f"/topics/{key.topic}" in capture.html:
            self.state.run(
                f"UPDATE pages SET bad_file = ?, bad_offset = ?, bad_at = ? WHERE {ONE_PAGE}",
                (*self.archive.add(capture), capture.at, *key),
            )


@contextmanager
def open_copy(
    home: Home, scope: Scope = EVERYTHING, gone: ForgetList | None = None, clock: Clock = time.time
) -> Iterator[LocalCopy]:
    """The caller holds the crawl lock. Whatever the block leaves uncommitted is dropped."""
    try:
        with closing(State(home, write=True)) as state:
            copy = LocalCopy(
                home, state, scope, ForgetList.load(home) if gone is None else gone, clock
            )
            try:
                copy.recover()
                yield copy
            finally:
                with suppress(OSError):  # Only bytes that were never committed can fail here.
                    copy.archive.close()
    except STORAGE_ERRORS as error:
        raise RpgError(
            f"Cannot write to {home.root} ({error}). If the disk is full, free some space. "
            "The next run goes on from the last commit."
        ) from error
