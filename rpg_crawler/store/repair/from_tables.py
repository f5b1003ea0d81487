"""Takes into the state what only the raw tables know, and marks what only the state knows."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from rpg_crawler.layout import SOURCE, PageKey, post_number
from rpg_crawler.settings import origin_of
from rpg_crawler.store import tables
from rpg_crawler.store.frontier import Due
from rpg_crawler.store.local_copy import LocalCopy
from rpg_crawler.store.mirror import content_digest
from rpg_crawler.store.state import ADDED, EDITED, ONE_PAGE
from warehouse import raw

Row = dict[str, Any]

# The tables keep times to the microsecond, and the state a little more finely.
_ROUNDING = 1e-5
_SECONDS = pl.selectors.datetime().dt.epoch("us") / 1e6
_COMPARED = ("digest", "author_key", "author", "page", "position", "reactions")
_KNOWN_POST = f"""SELECT p.*, '{SOURCE}:' || key AS author_key, name AS author
    FROM posts p LEFT JOIN members ON members.id = member WHERE p.id = ?"""


def check_tables(copy: LocalCopy) -> None:
    for table in tables.both(copy.home):
        if not _is_sound(table):
            table.salvage()
    _Comparison(copy).run()
    tables.note_published(copy.home, copy.state)


def _is_sound(table: raw.RawTable) -> bool:
    """Whether every row can be read, and none is doubled."""
    with suppress(raw.DamagedTableError, pl.exceptions.PolarsError, OSError):
        rows = sum(batch.height for batch in table.scan().collect_batches())
        return bool(rows == table.scan().select(pl.col(table.key).n_unique()).collect().item())
    return False


def _rows(table: raw.RawTable) -> Iterator[Row]:
    for batch in table.scan().with_columns(_SECONDS).collect_batches(chunk_size=5_000):
        yield from batch.iter_rows(named=True)


class _Comparison:
    def __init__(self, copy: LocalCopy) -> None:
        self._copy, self._state = copy, copy.state
        self._stories, self._posts = tables.both(copy.home)
        # A new name or count changes no row's time, so for those the later side wins as a whole.
        self._tables_are_later = self._are_tables_later()

    def run(self) -> None:
        state = self._state
        for row in _rows(self._stories):
            self._check_story(row)
        state.run("UPDATE topics SET dirty = 1 WHERE is_game")
        state.run("CREATE TEMP TABLE published (id INTEGER PRIMARY KEY)")
        for row in _rows(self._posts):
            self._check_post(row)
        lost = "NOT forgotten AND id NOT IN published"
        query = f"SELECT count(*) FROM posts WHERE {lost} AND NOT dirty AND digest NOT NULL"
        self._copy.counts["repaired"] += state.value(query)
        state.run(f"UPDATE posts SET dirty = {ADDED} WHERE {lost}")
        state.run("DROP TABLE published")
        # Stories are published first, so a kill can leave a removed one's posts behind.
        state.run(
            "UPDATE posts SET (removed_at, changed_at, dirty) = (SELECT removed_at, removed_at, "
            "max(posts.dirty, 1) FROM topics WHERE topics.id = topic) WHERE removed_at IS NULL "
            "AND NOT forgotten AND topic IN (SELECT id FROM topics WHERE removed_at)"
        )
        self._copy.mirror.members.forget_lookups()

    def _are_tables_later(self) -> bool:
        latest = self._posts.scan().select(pl.max("changed_at")).select(_SECONDS).collect().item()
        lead = (latest or 0) - (self._state.value("SELECT max(changed_at) FROM posts") or 0)
        if abs(lead) > _ROUNDING:
            return bool(lead > 0)
        then, now = self._state.get("tables", [None, None])[1], self._posts.latest_commit()
        return bool(then and now and now[:2] > tuple(then[:2]))

    def _table_wins(self, row: Row, known: sqlite3.Row) -> bool:
        lead = row["changed_at"] - known["changed_at"]
        if abs(lead) > _ROUNDING:
            return bool(lead > 0)
        return self._tables_are_later and not known["dirty"]

    def _check_story(self, row: Row) -> None:
        state, topic, root = self._state, post_number(row["story_id"]), urlsplit(row["url"]).path
        for note in ("site", "first_site"):
            state.set(note, state.get(note) or origin_of(row["url"]))
        known = self._copy.mirror.topic(topic)
        if known and known["is_game"] and not self._table_wins(row, known):
            return
        self._copy.mirror.recover_topic(topic, root)
        state.run(
            "UPDATE topics SET root = :root, title = :title, tags = :tags, forum = :forum_id, "
            "game_master = :member, is_game = 1, first_seen = :first_seen, "
            "last_seen = max(coalesce(last_seen, 0), :changed_at), changed_at = :changed_at, "
            f"removed_at = :removed_at WHERE id = {topic}",
            row | {"root": root, "tags": json.dumps(row["tags"]), "member": self._member(row)},
        )
        if row["removed_at"]:
            state.run("UPDATE pages SET due = 0 WHERE topic = ?", (topic,))

    def _check_post(self, row: Row) -> None:
        state, number = self._state, post_number(row["post_id"])
        state.run("INSERT INTO published VALUES (?)", (number,))
        posted, edited = (row[name] and int(row[name]) for name in ("posted_at", "edited_at"))
        row["digest"] = content_digest(posted, edited, row["spans"], row["text"], row["html"])
        row["reactions"] = None if row["reactions"] is None else json.dumps(row["reactions"])
        known = state.run(_KNOWN_POST, (number,)).fetchone()
        is_equal = known and all(known[name] == row[name] for name in _COMPARED)
        if is_equal and bool(known["removed_at"]) == bool(row["removed_at"]):
            state.run("UPDATE posts SET dirty = 0 WHERE id = ?", (number,))
            return
        self._copy.counts["repaired"] += not (known and known["dirty"])
        if known is None or (self._table_wins(row, known) and not known["forgotten"]):
            self._take_post(number, row)
        else:
            has_other_text = known["digest"] not in (row["digest"], None)
            query = "UPDATE posts SET dirty = ? WHERE id = ?"
            state.run(query, (EDITED if has_other_text else 1, number))

    def _take_post(self, number: int, row: Row) -> None:
        state, frontier = self._state, self._copy.frontier
        key = PageKey(post_number(row["story_id"]), row["tab"], row["page"])
        # The stories may be lost where the posts are not.
        topic = self._copy.mirror.topic(key.topic) or self._copy.mirror.recover_topic(key.topic)
        state.run(
            "REPLACE INTO posts (id, topic, tab, page, position, member, digest, reactions, "
            "first_seen, last_seen, changed_at, removed_at) VALUES (:id, :topic, :tab, :page, "
            ":position, :member, :digest, :reactions, :first_seen, :changed_at, :changed_at, "
            ":removed_at)",
            row | {"id": number, "topic": key.topic, "member": self._member(row)},
        )
        if not topic["removed_at"]:
            # Its page is due, unless the archive turns out to hold it as the tables do.
            frontier.ensure_pages(*key)
            frontier.want(key, Due.CHANGED)
            state.run(f"UPDATE pages SET file = NULL, digest = NULL WHERE {ONE_PAGE}", key)
            state.run("DELETE FROM tabs WHERE topic = ?", (key.topic,))

    def _member(self, row: Row) -> int | None:
        if row["author_key"] is None:
            return None
        key, members = row["author_key"].removeprefix(f"{SOURCE}:"), self._copy.mirror.members
        return members.restore(key, row["author"], row["changed_at"], rename=self._tables_are_later)
