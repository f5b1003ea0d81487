"""Erases forgotten members from all that the crawler stores. Each step is safe to repeat."""

import json

import polars as pl

from rpg_crawler.layout import SOURCE, PageKey, post_id
from rpg_crawler.parsing import cleaning
from rpg_crawler.parsing.body import plain_text
from rpg_crawler.parsing.topic import parse_topic_page
from rpg_crawler.store import tables
from rpg_crawler.store.archive import Capture
from rpg_crawler.store.local_copy import STORAGE_ERRORS, LocalCopy
from rpg_crawler.store.repair import open_copy
from rpg_crawler.store.reparse import reparse_page
from rpg_crawler.store.state import ONE_PAGE, holds_crawl
from warehouse import raw
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList


def repair(home: Home) -> None:
    """Bring the state, the tables and the archive in step. The caller holds the crawl lock."""
    if holds_crawl(home):
        with open_copy(home) as copy:
            copy.commit()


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
    state, scrubber, gone = copy.state, copy.scrubber, copy.scrubber.gone
    members = _forgotten_members(copy)
    theirs = "IN (SELECT value FROM json_each(?1))"
    ids = (json.dumps(list(members)),)
    for topic, master in state.run(
        f"SELECT id, game_master FROM topics WHERE game_master {theirs}", ids
    ):
        gone.stories.setdefault(post_id(topic), members[master])
    for post, topic, member, position in state.run("SELECT id, topic, member, position FROM posts"):
        if tag := members.get(member) or (position < 0 and gone.stories.get(post_id(topic))):
            gone.posts.setdefault(post_id(post), tag)
    for key in state.column(f"SELECT key FROM members WHERE id {theirs} AND key NOT NULL", *ids):
        gone.include_author(f"{SOURCE}:{key}")
    for names in state.run(f"SELECT slug, name FROM names WHERE member {theirs}", ids):
        gone.include_names(names, present=False)
    for names in state.run(f"SELECT slug, name FROM names WHERE member NOT {theirs}", ids):
        for name in names:
            gone.note_stranger(SOURCE, name)
    # Saved before the state forgets them, or a kill would lose the names.
    gone.save()
    state.db.create_function("is_listed", 1, lambda number: post_id(number) in gone.posts)
    state.run(
        "UPDATE posts SET forgotten = 1, dirty = 1, missing = 0, digest = NULL "
        "WHERE NOT forgotten AND is_listed(id)"
    )
    for query in (
        f"UPDATE topics SET game_master = NULL, dirty = 1 WHERE game_master {theirs}",
        f"UPDATE members SET forgotten = 1, key = NULL, slug = NULL, name = NULL WHERE id {theirs}",
        f"DELETE FROM names WHERE member {theirs}",
    ):
        state.run(query, ids)
    copy.mirror.members.forget_lookups()
    for topic, *stored in state.run("SELECT id, root, title, tags FROM topics").fetchall():
        root, title, tags = stored
        tags = tags and json.dumps(
            [scrubber.scrub_text(tag, topic) for tag in json.loads(tags) or ()]
        )
        clean = [scrubber.scrub_link(root), title and scrubber.scrub_text(title, topic), tags]
        if clean != stored:
            query = "UPDATE topics SET root = ?, title = ?, tags = ?, dirty = 1 WHERE id = ?"
            state.run(query, (*clean, topic))
    copy.commit()


def _forgotten_members(copy: LocalCopy) -> dict[int, str]:
    """The tag of each member who wrote a listed post, or is shown under a listed name now."""
    state, gone, found = copy.state, copy.scrubber.gone, {}
    for member, key, slug, name in state.run(
        "SELECT id, key, slug, name FROM members WHERE key NOT NULL"
    ):
        tag = slug and (gone.member_shown_as(slug) or gone.member_shown_as(name))
        if tag or gone.has_author(f"{SOURCE}:{key}"):
            found[member] = tag or f"{SOURCE} {member}"
    for post, member in state.run("SELECT id, member FROM posts WHERE member NOT NULL"):
        if tag := gone.posts.get(post_id(post)):
            found[member] = tag
    return found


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
        html = copy.scrubber.scrub(cleaning.clean(capture.html), is_news=False)
        parse_topic_page(html, copy.zone)
    except STORAGE_ERRORS:
        raise
    except Exception:
        return None
    return capture._replace(url=copy.scrubber.scrub_link(capture.url), html=html)


def _redact_removed_posts(copy: LocalCopy) -> None:
    """Removed posts are on no current page, so their rows are made again from their own HTML."""
    table = raw.posts_table(copy.home, raw.CRAWL_SOURCE)
    removed = (
        table.scan()
        .filter(pl.col("removed_at").is_not_null())
        .select("post_id", "story_id", "html")
    )
    changed = [
        (post, *plain_text(body), body.inner_html)
        for post, story_id, html in removed.drop_nulls().collect().iter_rows()
        if (body := copy.scrubber.scrub_body(html, story_id))
    ]
    columns = {name: raw.POSTS[name] for name in ("post_id", "text", "spans", "html")}
    table.update(pl.DataFrame(changed, schema=columns, orient="row"))
