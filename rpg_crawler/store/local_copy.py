"""Our copy of the site: the state, the archive and the raw tables, kept in step."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from zoneinfo import ZoneInfo

from deltalake.exceptions import DeltaError

from rpg_crawler.faults import BadPage, Flawed, UnknownLayout
from rpg_crawler.items import PostItem
from rpg_crawler.layout import PageKey
from rpg_crawler.parsing.cleaning import clean
from rpg_crawler.parsing.scrub import Scrubber
from rpg_crawler.parsing.topic import TopicPage, parse_topic_page
from rpg_crawler.store import tables
from rpg_crawler.store.archive import Archive, Capture, Place
from rpg_crawler.store.frontier import ODD_AFTER, Frontier, Scope
from rpg_crawler.store.mirror import Mirror
from rpg_crawler.store.state import ONE_PAGE, State
from rpg_crawler.store.texts import StoredTexts
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList

Clock = Callable[[], float]
STORAGE_ERRORS = (OSError, sqlite3.OperationalError, DeltaError)

# The most work that a kill can cost.
_COMMIT_SECONDS = 0.25
_PUBLISH_SECONDS = 600


class Unlabelled(UnknownLayout):
    """A topic that was taken for a game lacks a game's label. It may be none, after all."""


class LocalCopy:
    def __init__(
        self, home: Home, state: State, scope: Scope, gone: ForgetList, clock: Clock
    ) -> None:
        self.home, self.state, self.clock = home, state, clock
        self.counts: Counter[str] = Counter()
        # Pages with posts that the parser has read without a flaw, which shows that all is well.
        self.sound_pages = 0
        self.frontier = Frontier(state, scope)
        self.mirror = Mirror(state, self.frontier, self.counts, clock(), gone)
        self.archive = Archive(home.archive, state)
        self.scrubber = Scrubber(gone, self.mirror.members)
        self.zone = ZoneInfo(state.get("timezone", "UTC"))
        self._texts = StoredTexts(state, self.archive, self.frontier, self.parse)
        self._committed_at = self._published_at = time.monotonic()

    def parse(self, capture: Capture) -> TopicPage:
        return parse_topic_page(self._cleared(capture, is_news=False).html, self.zone)

    def take(
        self, key: PageKey, capture: Capture, *, stored: Place | None = None, is_news: bool = True
    ) -> str | None:
        """Parse and store the answer for `key`, and say what is wrong with it, if only in part.

        `stored` is its place, if it is archived. A page that is no news was taken before.
        """
        try:
            capture = self._cleared(capture, is_news=is_news)
            page = parse_topic_page(capture.html, self.zone)
            self._check_identity(key, page)
        except (*STORAGE_ERRORS, Unlabelled):
            raise
        except Exception:
            if not stored:
                self._keep_refused(key, capture)
            raise
        with self.atomic():
            self._store(page, capture, stored, is_news)
        self.sound_pages += page.is_sound()
        return page.flaw()

    def take_items(self) -> list[PostItem]:
        """The new and changed posts of the pages that were taken since the last call."""
        items, self.mirror.items = self.mirror.items, []
        for item in items:
            self._texts.discard(item.post_id)
        return items

    def store_post(self, item: PostItem) -> None:
        self._texts.add(item)
        if self._texts.fill_a_file():
            self.publish()

    @contextmanager
    def atomic(self) -> Iterator[None]:
        items = len(self.mirror.items)
        try:
            with self.state.atomic():
                yield
        except Exception:
            self.mirror.members.forget_lookups()
            del self.mirror.items[items:]
            raise

    def problem(self, url: str, reason: str) -> None:
        self.state.run("INSERT INTO problems VALUES (?, ?)", (url, reason))

    def checkpoint(self) -> None:
        """Commit, or publish, if it is time to."""
        now = time.monotonic()
        if now - self._published_at > _PUBLISH_SECONDS:
            self.publish()
        elif now - self._committed_at > _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        self.archive.sync()
        self.state.commit()
        self._committed_at = time.monotonic()

    def publish(self) -> None:
        self.commit()
        for item in self.mirror.items:
            self._texts.discard(item.post_id)
        tables.publish(self.home, self.state, self._texts.batches())
        self._published_at = time.monotonic()

    def _cleared(self, capture: Capture, *, is_news: bool) -> Capture:
        try:
            html = self.scrubber.scrub(clean(capture.html), is_news=is_news)
            return capture._replace(url=self.scrubber.scrub_link(capture.url), html=html)
        finally:
            if self.scrubber.learnt_name:
                self.state.set("erase_pending", True)

    def _check_identity(self, key: PageKey, page: TopicPage) -> None:
        known = self.mirror.topic(key.topic)
        if not page.is_game:
            gone = "the required element `.post-type-label` is gone"
            if known["is_game"] or key.tab != "ooc":
                raise UnknownLayout(gone)
            if known["in_index"] or page.counts.get("ic"):
                raise Unlabelled(gone)
        if page.key != key:
            raise BadPage("the site answered with another page")

    def _store(
        self, page: TopicPage, capture: Capture, stored: Place | None, is_news: bool
    ) -> None:
        state, key, archived = self.state, page.key, not is_news
        if not page.is_game:
            self.mirror.mark_plain(key.topic)
            return
        in_scope = stored or self.frontier.scope.includes(key.topic, page.forum)
        if not in_scope and not self.mirror.topic(key.topic)["is_game"]:
            state.run("UPDATE topics SET forum = ? WHERE id = ?", (page.forum, key.topic))
            return
        old = state.run(f"SELECT * FROM pages WHERE {ONE_PAGE}", key).fetchone()
        is_known_copy = old and stored == (old["file"], old["offset"])
        digest = self.mirror.take(page, capture.at, archived=archived)
        # A page that is short in run after run is all that there is.
        if not page.shortfall() or self.frontier.failures(key) + is_news >= ODD_AFTER:
            self.mirror.complete(page, capture.at, archived=archived)
        if not is_known_copy:
            state.run(f"UPDATE pages SET bad_file = NULL, bad_offset = NULL WHERE {ONE_PAGE}", key)
        was_flawed = old and old["failed"] and old["fault"] == Flawed.__name__
        if not page.flaw() and (was_flawed or not is_known_copy):
            state.run(f"UPDATE pages SET failed = 0 WHERE {ONE_PAGE}", key)
        elif is_known_copy:
            # Parsing an old copy again does not stand in for the request that is due.
            state.run(f"UPDATE pages SET due = ? WHERE {ONE_PAGE}", (old["due"], *key))
        if not stored and old and old["digest"] == digest and old["file"]:
            stored = Place(old["file"], old["offset"])
        state.run(
            f"UPDATE pages SET digest = ?, file = ?, offset = ? WHERE {ONE_PAGE}",
            (digest, *(stored or self.archive.add(capture)), *key),
        )

    def _keep_refused(self, key: PageKey, capture: Capture) -> None:
        """Archive a page that the parser refused, once, for a mended parser to read."""
        # What cannot be parsed cannot be cleared of forgotten members either.
        is_wanted = self.state.value(f"SELECT bad_file IS NULL FROM pages WHERE {ONE_PAGE}", *key)
        if is_wanted and not self.scrubber.gone and f"/topics/{key.topic}" in capture.html:
            self.state.run(
                f"UPDATE pages SET bad_file = ?, bad_offset = ?, bad_at = ? WHERE {ONE_PAGE}",
                (*self.archive.add(capture), capture.at, *key),
            )
