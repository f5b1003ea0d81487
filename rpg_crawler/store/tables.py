"""Moves what the state has gathered into the raw tables.

Rows stay dirty until the tables have committed them, so a kill repeats a step at most.
"""

import json
import shutil
from collections.abc import Iterable, Mapping, Sequence

import polars as pl
import pyarrow.parquet as pq

from rpg_crawler.items import PostItem
from rpg_crawler.layout import post_id
from rpg_crawler.parsing.topic import PARSER_VERSION
from rpg_crawler.store.state import ADDED, EDITED, State
from warehouse import raw
from warehouse.files import replacing
from warehouse.home import Home

_BATCH_ROWS = 50_000
_PREFIX = f"{raw.CRAWL_SOURCE}:"
_HISTORY = dict.fromkeys(("first_seen", "changed_at", "removed_at"), pl.Float64)
_MEMBER = {"author_key": pl.String, "author": pl.String}
_STORY = {"story_id": pl.String, "title": pl.String, "tags": pl.String, "url": pl.String}
_STORY_COLUMNS = pl.Schema({**_STORY, "forum_id": pl.Int64, **_MEMBER, **_HISTORY})
_PLACE = {"post_id": pl.String, "story_id": pl.String, "tab": pl.String, "position": pl.Int32}
_REACTIONS = {"reactions": pl.String}
_POST_COLUMNS = pl.Schema({**_PLACE, "page": pl.Int32, **_MEMBER, **_HISTORY, **_REACTIONS})
_TEXTS = dict.fromkeys(("text", "spans", "html"), pl.String)
_DATES = dict.fromkeys(("posted_at", "edited_at"), pl.Float64)
_CONTENT = pl.Schema({**_DATES, **_TEXTS})
_WAITING = pl.Schema({"number": pl.Int64, "dirty": pl.Int8})
_TIMES = pl.selectors.by_name(*_HISTORY, *_DATES, "last_seen", require_all=False)
_POST_FIELDS = f"""'{_PREFIX}' || p.id, '{_PREFIX}' || topic, tab, position, page,
    '{_PREFIX}' || key, name, p.first_seen, changed_at, removed_at, reactions"""
_WITH_AUTHOR = "LEFT JOIN members ON members.id = member"


def both(home: Home) -> tuple[raw.RawTable, raw.RawTable]:
    return raw.stories_table(home, raw.CRAWL_SOURCE), raw.posts_table(home, raw.CRAWL_SOURCE)


def note_published(home: Home, state: State) -> None:
    """Record that the tables, as they now are, hold all that is not dirty."""
    state.set("tables", [table.latest_commit() for table in both(home)])


def are_as_published(home: Home, state: State) -> bool:
    noted = [commit and commit[-1] for commit in state.get("tables", [])]
    try:
        for table in both(home):
            table.files()
        return noted == [(now := table.latest_commit()) and now.files for table in both(home)]
    except raw.DamagedTableError:
        return False


def publish(home: Home, state: State, texts: Iterable[Mapping[int, PostItem]]) -> None:
    """`texts` come in batches, and between them cover every post that is added or edited."""
    if not state.value(
        "SELECT 1 FROM topics WHERE dirty UNION ALL SELECT 1 FROM posts WHERE dirty"
    ):
        return
    stories, posts = both(home)
    _publish_stories(stories, state)
    for batch in texts:
        _publish_texts(posts, state, batch)
    changed = state.run(
        f"SELECT {_POST_FIELDS} FROM posts p {_WITH_AUTHOR} "
        "WHERE dirty AND dirty = 1 AND NOT p.forgotten"
    )
    while rows := changed.fetchmany(_BATCH_ROWS):
        posts.update(_frame(rows, _POST_COLUMNS))
    posts.delete(
        [post_id(n) for n in state.column("SELECT id FROM posts WHERE dirty AND forgotten")]
    )
    state.run("UPDATE topics SET dirty = 0 WHERE dirty")
    state.run("UPDATE posts SET dirty = 0 WHERE dirty")
    note_published(home, state)
    state.commit()


def publish_last_seen(home: Home, state: State) -> None:
    """Kept apart from the posts, so that seeing a post again does not rewrite its text."""
    columns = pl.Schema({"post_id": pl.String, "last_seen": pl.Float64})
    seen = state.run(f"SELECT '{_PREFIX}' || id, last_seen FROM posts WHERE NOT forgotten")
    if not (rows := seen.fetchmany(_BATCH_ROWS)):
        return
    folder = home.raw / raw.CRAWL_SOURCE
    for abandoned in folder.glob(".draft-*"):
        shutil.rmtree(abandoned)
    with (
        replacing(folder / "last_seen.parquet") as draft,
        pq.ParquetWriter(draft, _frame([], columns).to_arrow().schema) as writer,
    ):
        while rows:
            writer.write_table(_frame(rows, columns).to_arrow())
            rows = seen.fetchmany(_BATCH_ROWS)


def vacuum(home: Home, *, keep_hours: int) -> None:
    for table in both(home):
        table.vacuum(keep_hours)


def _publish_stories(table: raw.RawTable, state: State) -> None:
    changed = state.run(
        f"""SELECT '{_PREFIX}' || t.id, title, tags, ? || root, forum, '{_PREFIX}' || key, name,
            t.first_seen, changed_at, removed_at
        FROM topics t LEFT JOIN members ON members.id = game_master WHERE dirty AND is_game""",
        (state.get("first_site"),),
    )
    stories = _frame(changed, _STORY_COLUMNS)
    table.upsert(stories.with_columns(pl.col("tags").str.json_decode(pl.List(pl.String))))


def _publish_texts(table: raw.RawTable, state: State, texts: Mapping[int, PostItem]) -> None:
    waiting = state.run(
        f"SELECT {_POST_FIELDS}, p.id, dirty FROM posts p {_WITH_AUTHOR} "
        f"WHERE p.id IN (SELECT value FROM json_each(?)) AND dirty >= {EDITED}",
        (str(list(texts)),),
    )
    rows = _frame(waiting, pl.Schema({**_POST_COLUMNS, **_WAITING}))
    content = (
        (
            p.posted_at.timestamp(),
            p.edited_at and p.edited_at.timestamp(),
            p.text,
            json.dumps(p.spans),
            p.html,
        )
        for p in (texts[number] for number in rows["number"])
    )
    rows = rows.hstack(_frame(content, _CONTENT)).with_columns(
        pl.col("spans").str.json_decode(pl.List(raw.SPAN)),
        web_id=pl.col("number"),
        url=pl.format("{}/posts/{}", pl.lit(state.get("first_site", "")), "number"),
        parser_version=PARSER_VERSION,
    )
    # A merge reads the whole table, and an append reads nothing.
    is_new = pl.col("dirty") == ADDED
    table.append(rows.filter(is_new))
    table.upsert(rows.filter(~is_new))
    state.db.executemany("UPDATE posts SET dirty = 0 WHERE id = ?", rows.select("number").rows())


def _frame(rows: Iterable[Sequence[object]], columns: pl.Schema) -> pl.DataFrame:
    values: Sequence[Sequence[object]] = list(zip(*rows, strict=True)) or [[] for _ in columns]
    frame = pl.DataFrame(dict(zip(columns, values, strict=True)), schema=columns, strict=False)
    reactions = pl.selectors.by_name(*_REACTIONS, require_all=False).str.json_decode(raw.REACTIONS)
    return frame.with_columns((_TIMES * 1e6).cast(pl.Int64).cast(raw.TIME), reactions)
