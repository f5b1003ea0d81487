"""Which pages are due. It is all in the state, so a new run goes on where the last one stopped."""

from dataclasses import dataclass
from enum import IntEnum

from rpg_crawler import layout
from rpg_crawler.faults import reason
from rpg_crawler.layout import TABS, PageKey
from rpg_crawler.store.state import ONE_PAGE, State

_PAGES = "pages JOIN topics ON topics.id = topic"
# A page that has failed in this many runs, while the site was well, is odd.
ODD_AFTER = 3


class Due(IntEnum):
    """Why a page is wanted. The lower goes first."""

    CHANGED = 1
    CHECK = 2
    REREAD = 3


@dataclass(frozen=True)
class Scope:
    """The part of the site that a run reads. With no forum and no topic named, it is all."""

    forums: list[int]
    topics: list[int]
    tabs: list[str]

    @property
    def is_whole_site(self) -> bool:
        return not self.forums and not self.topics

    def includes(self, topic: int, forum: int) -> bool:
        return self.is_whole_site or topic in self.topics or forum in self.forums

    def topic_condition(self) -> str:
        if self.is_whole_site:
            return "1"
        forums, topics = (",".join(str(int(n)) for n in ids) for ids in (self.forums, self.topics))
        # The index of games does not say which forum a game is in. Its first page will.
        unplaced = " OR forum IS NULL AND in_index" if self.forums else ""
        return f"(topics.id IN ({topics}) OR forum IN ({forums}){unplaced})"

    def page_condition(self) -> str:
        tabs = ",".join(f"'{tab}'" for tab in TABS if tab in self.tabs)
        return f"tab IN ({tabs}) AND {self.topic_condition()}"


EVERYTHING = Scope([], [], list(TABS))


class Frontier:
    def __init__(self, state: State, scope: Scope) -> None:
        self._state, self.scope = state, scope
        self._in_scope = scope.page_condition()
        self._live = f"{self._in_scope} AND topics.removed_at IS NULL"

    def open_topic(self, topic: int) -> None:
        """Want every page that the topic is known to have, and the first of each tab."""
        for tab in TABS:
            self.ensure_pages(topic, tab, 1)
        self._state.run("UPDATE pages SET due = ? WHERE topic = ?", (Due.CHANGED, topic))

    def ensure_pages(self, topic: int, tab: str, last: int) -> None:
        known = self.last_page(topic, tab)
        self._state.db.executemany(
            "INSERT INTO pages (topic, tab, page, due) VALUES (?, ?, ?, 1)",
            ((topic, tab, page) for page in range(known + 1, last + 1)),
        )

    def last_page(self, topic: int, tab: str) -> int:
        query = "SELECT max(page) FROM pages WHERE topic = ? AND tab = ?"
        return int(self._state.value(query, topic, tab) or 0)

    def slots(self, topic: int) -> dict[str, int]:
        query = "SELECT tab, slots FROM tabs WHERE topic = ? AND slots IS NOT NULL"
        return dict(self._state.run(query, (topic,)).fetchall())

    def expect(self, topic: int, counts: dict[str, int]) -> None:
        """Take in the slots that tabs are said to have, and want the pages that this changes."""
        known = self.slots(topic)
        for tab, slots in counts.items():
            if slots == known.get(tab):
                continue
            self._state.run(
                "INSERT INTO tabs (topic, tab, slots) VALUES (?1, ?2, ?3) "
                "ON CONFLICT (topic, tab) DO UPDATE SET slots = ?3",
                (topic, tab, slots),
            )
            self.ensure_pages(topic, tab, layout.page_count(slots))
            # A post that was deleted may have been on any page. A new one is on no odd page
            # that lies before the latest post.
            shrunk = slots < known.get(tab, 0)
            self._state.run(
                "UPDATE pages SET due = 1 WHERE topic = ?1 AND tab = ?2 "
                "AND (?3 OR slots IS NOT min(?4, max(0, ?5 - (page - 1) * ?4))) "
                "AND NOT (failed AND page < "
                "(SELECT coalesce(max(page), 0) FROM posts WHERE topic = ?1 AND tab = ?2))",
                (topic, tab, shrunk, layout.SLOTS_PER_PAGE, slots),
            )

    def want(self, key: PageKey, why: Due) -> None:
        query = f"UPDATE pages SET due = ? WHERE {ONE_PAGE} AND (due = 0 OR due > ?)"
        self._state.run(query, (why, *key, why))

    def want_last_page(self, topic: int, tab: str) -> None:
        self.want(PageKey(topic, tab, self.last_page(topic, tab)), Due.CHANGED)

    def check_topic(self, topic: int) -> None:
        """Want any one page, which shows whether the topic is there, where, and how long it is."""
        if not self.due_in(topic):
            query = f"SELECT topic, tab, page FROM {_PAGES} WHERE topic = ? AND {self._in_scope}"
            if row := self._state.run(f"{query} ORDER BY failed, read_at", (topic,)).fetchone():
                self.want(PageKey(*row), Due.CHECK)

    def want_all(self) -> None:
        self._want_rereads(f"SELECT topic, tab, page FROM {_PAGES} WHERE {self._live}")

    def want_oldest(self, share: int, overdue_before: float) -> None:
        """Want `share` of the longest-unread pages, and all that would otherwise be overdue."""
        # A page that is wanted just to check on something is a reread as well.
        share -= self._count(f"due >= {Due.CHECK}")
        idle = f"SELECT topic, tab, page FROM {_PAGES} WHERE {self._live} AND NOT (due OR failed)"
        self._want_rereads(f"{idle} ORDER BY read_at LIMIT ?", max(0, share))
        self._want_rereads(f"{idle} AND read_at < ?", overdue_before)

    def _want_rereads(self, pages: str, *parameters: float) -> None:
        self._state.run(
            f"UPDATE pages SET due = {Due.REREAD} "
            f"WHERE NOT due AND (topic, tab, page) IN ({pages})",
            parameters,
        )

    def want_odd(self, *, failed_before: float) -> None:
        odd = f"SELECT topic, tab, page FROM {_PAGES} WHERE {self._live} AND failed"
        self._want_rereads(f"{odd} AND failed_at < ?", failed_before)

    def due_topics(self, with_failed: bool) -> list[int]:
        return self._state.column(
            f"SELECT topic FROM {_PAGES} WHERE due AND (? OR NOT failed) AND {self._in_scope} "
            "GROUP BY topic ORDER BY min(failed), min(due), topic DESC",
            with_failed,
        )

    def due_in(self, topic: int, with_failed: bool = True) -> list[PageKey]:
        rows = self._state.run(
            f"SELECT topic, tab, page FROM {_PAGES} WHERE topic = ? AND due AND (? OR NOT failed) "
            f"AND {self._in_scope} ORDER BY failed, tab != 'ooc', tab, page",
            (topic, with_failed),
        )
        return [PageKey(*row) for row in rows]

    def failures(self, key: PageKey) -> int:
        """In how many runs the page has failed since it was last read without a flaw."""
        return int(self._state.value(f"SELECT failed FROM pages WHERE {ONE_PAGE}", *key) or 0)

    def fail(self, key: PageKey, runs: int, error: Exception, at: float) -> None:
        self._state.run(
            "UPDATE pages SET failed = ?, due = ?, fault = ?, reason = ?, failed_at = ? "
            f"WHERE {ONE_PAGE}",
            (runs, runs < ODD_AFTER, type(error).__name__, reason(error), at, *key),
        )

    def pages_due(self) -> int:
        return self._count("due")

    def pages_read(self) -> int:
        return self._count("read_at IS NOT NULL AND topics.removed_at IS NULL")

    def pages_overdue(self, before: float) -> int:
        idle = "NOT (due OR failed) AND topics.removed_at IS NULL"
        return self._count(f"{idle} AND read_at < {float(before)}")

    def _count(self, condition: str) -> int:
        query = f"SELECT count(*) FROM {_PAGES} WHERE {condition} AND {self._in_scope}"
        return int(self._state.value(query))


def odd_pages(state: State) -> list[str]:
    """Each as "URL: reason"."""
    if state.version < 2:
        return []
    pages = state.run(
        "SELECT root, topic, tab, page, reason FROM pages JOIN topics ON topics.id = topic "
        "WHERE failed >= ? AND removed_at IS NULL",
        (ODD_AFTER,),
    )
    odd = {PageKey(*key).path(root): why for root, *key, why in pages}
    listings = state.get("failing_listings", {}).items()
    odd |= {path: why for path, (runs, why) in listings if runs >= ODD_AFTER}
    return [f"{state.get('site')}{path}: {why}" for path, why in odd.items()]
