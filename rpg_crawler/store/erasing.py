"""Erases forgotten members from all that the crawler stores. Each step is safe to repeat."""

import json

import polars as pl

from rpg_crawler.layout import PageKey, post_id
from rpg_crawler.parsing import cleaning
from rpg_crawler.parsing.body import plain_text
from rpg_crawler.parsing.topic import parse_topic_page
from rpg_crawler.store import tables
from rpg_crawler.store.archive import Capture
from rpg_crawler.store.local_copy import STORAGE_ERRORS, LocalCopy
from rpg_crawler.store.repair import open_copy
from rpg_crawler.store.reparse import reparse_page
from rpg_crawler.store.state import ONE_PAGE, holds_crawl, reading
from warehouse import raw
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList
from warehouse.members.names import plain_name


def known_names(home: Home, name: str) -> set[str]:
    """Every handle and slug of the member who has this name or, if nobody does now, had it."""
    wanted = plain_name(name)
    with reading(home) as state:
        if state is None:
            return set()
        names = state.run("SELECT member, slug, name FROM names").fetchall()
        current = state.run("SELECT id, slug, name FROM members WHERE slug NOT NULL").fetchall()
    for candidates in (current, names):
        if members := {row[0] for row in candidates if wanted in map(plain_name, row[1:])}:
            return {known for row in names if row[0] in members for known in row[1:]}
    return set()


def erase(home: Home, gone: ForgetList) -> None:
    """Erase everyone on the list. The caller holds the crawl lock."""
    if gone and holds_crawl(home):
        with open_copy(home, gone=gone) as copy:
            erase_from(copy)


def erase_from(copy: LocalCopy) -> None:
    state = copy.state
    state.set("erase_pending", True)
    copy.publish()
    _forget_rows(copy)
    for number in copy.archive.numbers():
        _rewrite_file(copy, number)
    stale = state.run(
        "SELECT topic, tab, page FROM pages JOIN topics ON topics.id = topic "
        "WHERE digest IS NULL AND file IS NOT NULL AND removed_at IS NULL AND NOT missing"
    )
    for key in stale.fetchall():
        reparse_page(copy, PageKey(*key))
    state.run("DELETE FROM problems")
    copy.publish()
    _redact_removed_posts(copy)
    tables.note_published(copy.home, state)
    tables.publish_last_seen(copy.home, state)
    tables.vacuum(copy.home, keep_hours=0)
    state.wipe_free_space()
    state.set("erase_pending", False)
    copy.commit()


def _forget_rows(copy: LocalCopy) -> None:
    """Keep only the ids and places of their posts, where a later crawl can see a new name."""
    state, gone = copy.state, copy.scrubber.gone
    state.db.create_function("has_name", 1, gone.has_name)
    state.db.create_function("has_post", 1, lambda number: gone.has_post(post_id(number)))
    state.db.create_function("runs", 1, lambda number: gone.runs(post_id(number)))
    state.db.create_function("redacted", 1, lambda text: text and copy.scrubber.scrub_text(text))
    members = state.column(
        "SELECT id FROM members WHERE has_name(slug) OR has_name(name) "
        "UNION SELECT member FROM posts WHERE member IS NOT NULL AND has_post(id)"
    )
    theirs = "IN (SELECT value FROM json_each(?1))"
    ids = (json.dumps(members),)
    games = f"SELECT id FROM topics WHERE game_master {theirs} OR runs(id)"
    posts = f"(member {theirs} OR has_post(id) OR position < 0 AND topic IN ({games}))"
    names = state.run(f"SELECT slug, name FROM names WHERE member {theirs}", ids).fetchall()
    # Saved before the state forgets them, or a kill would lose the names.
    gone.add(
        names=[name for row in names for name in row],
        posts=map(post_id, state.column(f"SELECT id FROM posts WHERE {posts}", *ids)),
        stories=map(post_id, state.column(games, *ids)),
    )
    for query in (
        "UPDATE posts SET forgotten = 1, dirty = 1, missing = 0, digest = NULL "
        f"WHERE NOT forgotten AND {posts}",
        f"UPDATE topics SET game_master = NULL, dirty = 1 WHERE game_master {theirs}",
        f"UPDATE members SET forgotten = 1, key = NULL, slug = NULL, name = NULL WHERE id {theirs}",
        f"DELETE FROM names WHERE member {theirs}",
    ):
        state.run(query, ids)
    copy.mirror.members.forget_lookups()
    state.run("UPDATE topics SET title = redacted(title), dirty = 1 WHERE title != redacted(title)")
    copy.commit()


def _rewrite_file(copy: LocalCopy, number: int) -> None:
    """Copy a file's pages, scrubbed, to a new file, and swap the two in one commit."""
    archive, state = copy.archive, copy.state
    if all(_scrubbed(copy, capture) == capture for _, capture in archive.captures(number)):
        return
    pointers = "SELECT offset, topic, tab, page FROM pages WHERE file = ?"
    pages = {offset: key for offset, *key in state.run(pointers, (number,))}
    with archive.replacing(number):
        for offset, capture in archive.captures(number):
            clean = _scrubbed(copy, capture)
            place = archive.add(clean) if clean else (None, None)
            if offset in pages:
                # A page without a digest is one whose rows must be made again.
                state.run(
                    "UPDATE pages SET file = ?, offset = ?, digest = CASE WHEN ? THEN digest END "
                    f"WHERE {ONE_PAGE}",
                    (*place, clean == capture, *pages[offset]),
                )


def _scrubbed(copy: LocalCopy, capture: Capture) -> Capture | None:
    """None for a page that cannot be parsed, since there is no telling whose words it holds."""
    try:
        html = copy.scrubber.scrub(cleaning.clean(capture.html))
        parse_topic_page(html, copy.zone)
    except STORAGE_ERRORS:
        raise
    except Exception:
        return None
    return capture._replace(html=html)


def _redact_removed_posts(copy: LocalCopy) -> None:
    """Removed posts are on no current page, so their rows are made again from their own HTML."""
    table = raw.posts_table(copy.home, raw.CRAWL_SOURCE)
    removed = table.scan().filter(pl.col("removed_at").is_not_null()).select("post_id", "html")
    changed = [
        (post, *plain_text(body), body.inner_html)
        for post, html in removed.drop_nulls().collect().iter_rows()
        if (body := copy.scrubber.scrub_body(html))
    ]
    columns = {name: raw.POSTS[name] for name in ("post_id", "text", "spans", "html")}
    table.update(pl.DataFrame(changed, schema=columns, orient="row"))
