"""Applies what a page shows to our copy."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from rpg_crawler import layout
from rpg_crawler.items import PostItem
from rpg_crawler.layout import PageKey
from rpg_crawler.parsing.elements import Member
from rpg_crawler.parsing.topic import ShownPost, TopicPage
from rpg_crawler.store.frontier import Due, Frontier
from rpg_crawler.store.members import Members
from rpg_crawler.store.state import ADDED, EDITED, ONE_PAGE, State
from warehouse.members.forgotten import ForgetList
from warehouse.members.spans import Span

_AMONG = "IN (SELECT value FROM json_each(?))"


class Mirror:
    def __init__(
        self, state: State, frontier: Frontier, counts: Counter[str], now: float, gone: ForgetList
    ) -> None:
        self._state, self._frontier, self._counts = state, frontier, counts
        self._run_start = now
        self.members = Members(state, counts, gone)
        # New and changed posts, until the spider yields them.
        self.items: list[PostItem] = []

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

    def recover_topic(self, topic: int, root: str | None = None) -> sqlite3.Row:
        """Meet it as if a listing had shown it, so that it is checked if none does now."""
        self.meet_topic(topic, root or f"/topics/{topic}")
        self._state.run("UPDATE topics SET in_forum = max(in_forum, 1) WHERE id = ?", (topic,))
        return self.topic(topic)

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
        self._take_posts(page, at, archived)
        known = self.topic(page.key.topic)
        if not archived or not known["is_game"] or at >= known["last_seen"]:
            self._take_header(known, page, at, archived)
        if not archived or known["is_game"] is None:
            self._take_length(page)
        return page_digest(page)

    def complete(self, page: TopicPage, at: float, *, archived: bool = False) -> None:
        """The page is whole, so the posts that it no longer shows are missing."""
        topic, tab, number = key = page.key
        slots = page.counts.get(tab)
        is_last = page.last_page == number and (not slots or layout.page_count(slots) <= number)
        ends_tab = is_last and not archived
        self._state.run(
            "UPDATE posts SET missing = 1 WHERE topic = ? AND tab = ? "
            f"AND page {'>=' if ends_tab else '='} ? AND id NOT {_AMONG} "
            "AND removed_at IS NULL AND NOT forgotten",
            (*key, str([*(post.id for post in page.posts), *page.unread])),
        )
        if ends_tab:
            self._state.run("DELETE FROM pages WHERE topic = ? AND tab = ? AND page > ?", key)
        held = page.slots if slots is None or page.shortfall() else layout.slots_on(number, slots)
        # A page is still due if the tab is known to have grown since this copy of it was made.
        expected = layout.slots_on(number, self._frontier.slots(topic).get(tab, 0))
        due = Due.CHANGED if archived and held != expected else 0
        self._state.run(
            f"UPDATE pages SET due = ?, slots = ?, read_at = ? WHERE {ONE_PAGE}",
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

    def _take_posts(self, page: TopicPage, at: float, archived: bool) -> None:
        state = self._state
        numbers = str([post.id for post in page.posts])
        found = state.run(f"SELECT * FROM posts WHERE id {_AMONG}", (numbers,))
        stored = {row["id"]: row for row in found}
        # Known posts first: they say who the authors of the new ones are.
        for post in page.posts if stored and not archived else ():
            # The member is looked up anew, as confirming one author can merge another.
            query = "SELECT member FROM posts WHERE id = ?"
            if post.author and (member := state.value(query, post.id)):
                self.members.confirm(member, post.author, at)
        added = []
        for post in _in_their_slots(page, stored) if page.shortfall() else page.posts:
            old, digest = stored.get(post.id), post_digest(post)
            author = old["member"] if old else None
            if author is None and post.author:
                author = self._author(post.author, page.key, at, archived)
            if old is None:
                reactions = json.dumps(post.reactions)
                added.append((post.id, *page.key, post.position, author, digest, at, reactions))
            else:
                self._update_post(old, post, page.key, author, digest, at)
            if old is None or old["digest"] != digest:
                self.items.append(item_of(page, post))
        state.db.executemany(
            "INSERT INTO posts (id, topic, tab, page, position, member, digest, first_seen, "
            "last_seen, changed_at, reactions, dirty) "
            f"VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, ?8, ?9, {ADDED})",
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
        self,
        old: sqlite3.Row,
        post: ShownPost,
        key: PageKey,
        author: int | None,
        digest: bytes,
        at: float,
    ) -> None:
        state, reactions = self._state, json.dumps(post.reactions)
        seen = "UPDATE posts SET missing = 0, last_seen = max(last_seen, ?) WHERE id = ?"
        state.run(seen, (at, post.id))
        if (old["reactions"], old["member"]) != (reactions, author):
            # Neither is an edit.
            state.run(
                "UPDATE posts SET reactions = ?, member = coalesce(member, ?), "
                "dirty = max(dirty, 1) WHERE id = ?",
                (reactions, author, post.id),
            )
        is_edited, is_restored = old["digest"] != digest, old["removed_at"] is not None
        place = *key, post.position
        is_moved = place != (old["topic"], old["tab"], old["page"], old["position"])
        if is_edited or is_restored or is_moved:
            state.run(
                "UPDATE posts SET topic = ?, tab = ?, page = ?, position = ?, digest = ?, "
                "changed_at = max(changed_at, ?), removed_at = NULL, dirty = max(dirty, ?) "
                "WHERE id = ?",
                (*place, digest, at, EDITED if is_edited else 1, post.id),
            )
            # A post without a digest is one whose text had been lost.
            self._counts["edited" if old["digest"] else "repaired"] += is_edited
            self._counts["restored"] += is_restored


def _in_their_slots(page: TopicPage, stored: dict[int, sqlite3.Row]) -> Iterator[ShownPost]:
    """A short page does not show which slot is empty, so known posts keep theirs."""
    last = -2
    for post in page.posts:
        old = stored.get(post.id)
        last = max(old["position"] if old else post.position, last + 1)
        yield post._replace(position=last)


def item_of(page: TopicPage, post: ShownPost) -> PostItem:
    return PostItem(
        post_id=layout.post_id(post.id),
        story_id=layout.post_id(page.key.topic),
        tab=page.key.tab,
        position=post.position,
        author=post.author.name if post.author else None,
        posted_at=datetime.fromtimestamp(post.posted_at, UTC),
        edited_at=datetime.fromtimestamp(post.edited_at, UTC) if post.edited_at else None,
        text=post.text,
        spans=post.spans,
        html=post.html,
        reactions=post.reactions,
    )


def content_digest(
    posted_at: int, edited_at: int | None, spans: list[Span], text: str, html: str
) -> bytes:
    return hashlib.sha1(f"{posted_at} {edited_at} {spans} {text} {html}".encode()).digest()[:12]


def post_digest(post: ShownPost) -> bytes:
    return content_digest(post.posted_at, post.edited_at, post.spans, post.text, post.html)


def page_digest(page: TopicPage) -> bytes:
    """A page is archived again only when this changes."""
    placed = [(post.id, post.position, post.author) for post in page.posts]
    shown = repr((page.title, page.forum, page.tags, page.game_master, placed))
    shown += "".join(f"{post.id}{post.reactions}" for post in page.posts if post.reactions)
    return hashlib.sha1(shown.encode() + b"".join(map(post_digest, page.posts))).digest()
