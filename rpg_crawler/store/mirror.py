"""Applies what a page shows to our copy."""

import hashlib
import json
import sqlite3
from collections import Counter

from rpg_crawler import layout
from rpg_crawler.layout import PageKey
from rpg_crawler.parsing.elements import Member
from rpg_crawler.parsing.topic import ShownPost, TopicPage
from rpg_crawler.store.frontier import Due, Frontier
from rpg_crawler.store.members import Members
from rpg_crawler.store.state import ADDED, EDITED, ONE_PAGE, State

_AMONG = "IN (SELECT value FROM json_each(?))"


class Mirror:
    def __init__(self, state: State, frontier: Frontier, counts: Counter[str], now: float) -> None:
        self._state, self._frontier, self._counts = state, frontier, counts
        self._run_start = now
        self.members = Members(state, counts)
        # The texts that the raw tables lack. After a kill they are read back from the archive.
        self.unpublished: dict[int, ShownPost] = {}

    def topic(self, topic: int) -> sqlite3.Row:
        row: sqlite3.Row = self._state.run("SELECT * FROM topics WHERE id = ?", (topic,)).fetchone()
        return row

    def meet_topic(self, topic: int, root: str) -> sqlite3.Row:
        """A listing or the user names this topic, so want it if it is new or was removed."""
        known = self.topic(topic)
        if known is None:
            self._state.run("INSERT INTO topics (id, root) VALUES (?, ?)", (topic, root))
        if known is None or known["removed_at"] or known["missing"]:
            self._frontier.open_topic(topic)
        return known or self.topic(topic)

    def describe_topic(self, known: sqlite3.Row, at: float, **shown: object) -> None:
        changed = {name: value for name, value in shown.items() if known[name] != value}
        if not changed:
            return
        if known["is_game"]:
            self._counts["renamed_topics"] += "title" in changed
            self._counts["moved_topics"] += "forum" in changed
        changed |= {"dirty": 1, "changed_at": at, "last_seen": at}
        columns = ", ".join(f"{name} = :{name}" for name in changed)
        self._state.run(f"UPDATE topics SET {columns} WHERE id = {known['id']}", changed)

    def mark_plain(self, topic: int) -> None:
        self._state.run("UPDATE topics SET is_game = 0 WHERE id = ?", (topic,))
        self._state.run("DELETE FROM pages WHERE topic = ?", (topic,))

    def drop_topic(self, topic: int) -> None:
        """Forget a topic of which nothing was ever read."""
        self._state.run("DELETE FROM topics WHERE id = ?", (topic,))
        self._state.run("DELETE FROM pages WHERE topic = ?", (topic,))

    def take(self, page: TopicPage, at: float, *, archived: bool = False) -> bytes:
        """Store a game's page and return a digest of its content.

        An archived page is not news: it must not undo a later rename, move or count.
        """
        digests = [_digest(post) for post in page.posts]
        self._take_posts(page, digests, at, archived)
        known = self.topic(page.key.topic)
        if not archived or not known["is_game"] or at >= known["last_seen"]:
            self._take_header(known, page, at, archived)
        if not archived or known["is_game"] is None:
            self._take_length(page)
        placed = [(post.id, post.position, post.author) for post in page.posts]
        shown = repr((page.title, page.forum, page.tags, page.game_master, placed))
        return hashlib.sha1(shown.encode() + b"".join(digests)).digest()

    def complete(self, page: TopicPage, at: float, *, archived: bool = False) -> None:
        """The page is whole, so the posts that it no longer shows are missing."""
        topic, tab, number = key = page.key
        slots = page.counts.get(tab)
        is_last = page.last_page == number and (not slots or layout.page_count(slots) <= number)
        ends_tab = is_last and not archived
        emptied = self._state.column(
            "UPDATE posts SET missing = 1 WHERE topic = ? AND tab = ? "
            f"AND page {'>=' if ends_tab else '='} ? AND id NOT {_AMONG} "
            "AND removed_at IS NULL AND NOT forgotten RETURNING position",
            *(*key, _ids(page)),
        )
        if {post.position for post in page.posts}.intersection(emptied):
            # Another post has the slot, so this one may have moved up a page after a deletion.
            self._state.run(
                "UPDATE pages SET due = 1 WHERE topic = ? AND tab = ? AND page < ? AND read_at < ?",
                (*key, self._run_start),
            )
        if ends_tab:
            self._state.run("DELETE FROM pages WHERE topic = ? AND tab = ? AND page > ?", key)
        held = page.slots if slots is None else layout.slots_on(number, slots)
        # A page is still due if the tab is known to have grown since this copy of it was made.
        expected = layout.slots_on(number, self._frontier.slots(topic).get(tab, 0))
        due = Due.CHANGED if archived and held != expected else 0
        self._state.run(
            f"UPDATE pages SET due = ?, failed = 0, slots = ?, read_at = ? WHERE {ONE_PAGE}",
            (due, held, at, *key),
        )

    def _take_header(self, known: sqlite3.Row, page: TopicPage, at: float, archived: bool) -> None:
        master = page.game_master and self.members.find(page.game_master, at, archived=archived)
        self.describe_topic(
            known,
            at,
            root=page.root,
            title=page.title,
            tags=json.dumps(page.tags),
            forum=page.forum,
            game_master=master,
            is_game=1,
            removed_at=None,
            first_seen=known["first_seen"] or at,
        )
        query = "UPDATE topics SET missing = 0, last_seen = ? WHERE id = ?"
        self._state.run(query, (at, known["id"]))

    def _take_length(self, page: TopicPage) -> None:
        topic, tab, number = page.key
        counts = page.counts
        if not counts and number == page.last_page and page.slots is not None:
            counts = {tab: (number - 1) * layout.SLOTS_PER_PAGE + page.slots}
        self._frontier.expect(topic, counts)
        self._frontier.ensure_pages(topic, tab, page.last_page)

    def _take_posts(self, page: TopicPage, digests: list[bytes], at: float, archived: bool) -> None:
        state = self._state
        found = state.run(f"SELECT * FROM posts WHERE id {_AMONG}", (_ids(page),))
        stored = {row["id"]: row for row in found}
        # Known posts first: they say who the authors of the new ones are.
        for post in page.posts if stored and not archived else ():
            # The member is looked up anew, as confirming one author can merge another.
            query = "SELECT member FROM posts WHERE id = ?"
            if post.author and (member := state.value(query, post.id)):
                self.members.confirm(member, post.author, at)
        added = []
        for post, digest in zip(page.posts, digests, strict=True):
            old = stored.get(post.id)
            if old is None:
                author = post.author and self._author(post.author, page.key, at, archived)
                added.append((post.id, *page.key, post.position, author, digest, at))
            else:
                self._update_post(old, post, page, digest, at)
            if old is None or old["digest"] != digest:
                self.unpublished[post.id] = post
        state.db.executemany(
            "INSERT INTO posts (id, topic, tab, page, position, member, digest, first_seen, "
            "last_seen, changed_at, dirty) "
            f"VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, ?8, {ADDED})",
            added,
        )
        self._counts["added"] += len(added)

    def _author(self, shown: Member, key: PageKey, at: float, archived: bool) -> int:
        sheets = PageKey(key.topic, "char", 1)
        if not archived and key != sheets and not self.members.is_known(shown):
            # A stranger in a game that we know may be a renamed player. Their sheet would tell.
            read_at = self._state.value(f"SELECT read_at FROM pages WHERE {ONE_PAGE}", *sheets)
            if read_at is not None and read_at < self._run_start:
                self._frontier.want(sheets, Due.CHECK)
        return self.members.find(shown, at, archived=archived)

    def _update_post(
        self, old: sqlite3.Row, post: ShownPost, page: TopicPage, digest: bytes, at: float
    ) -> None:
        seen = "UPDATE posts SET missing = 0, last_seen = max(last_seen, ?) WHERE id = ?"
        self._state.run(seen, (at, post.id))
        is_edited, is_restored = old["digest"] != digest, old["removed_at"] is not None
        old_place = old["topic"], old["tab"], old["page"], old["position"]
        # Where slots are lacking, there is no telling which position a post has.
        place = old_place if page.shortfall() else (*page.key, post.position)
        if is_edited or is_restored or place != old_place:
            self._state.run(
                "UPDATE posts SET topic = ?, tab = ?, page = ?, position = ?, digest = ?, "
                "changed_at = max(changed_at, ?), removed_at = NULL, dirty = max(dirty, ?) "
                "WHERE id = ?",
                (*place, digest, at, EDITED if is_edited else 1, post.id),
            )
            self._counts["edited"] += is_edited
            self._counts["restored"] += is_restored


def _ids(page: TopicPage) -> str:
    return str([post.id for post in page.posts])


def _digest(post: ShownPost) -> bytes:
    content = f"{post.posted_at} {post.edited_at} {post.spans} {post.text} {post.html}"
    return hashlib.sha1(content.encode()).digest()[:12]
