"""Check an import's spooled rows against each other and the home, and commit what is new."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.importers import identity, stories
from pipeline.importers.identity import Decisions, Fate
from pipeline.importers.markup import RULES_VERSION
from pipeline.importers.screening import Screen
from pipeline.importers.spool import Spool
from warehouse import raw
from warehouse.home import Home
from warehouse.members import former

# What every spooled row has. Ids are still without their source.
ROWS = pl.Schema(
    {name: dtype for name, dtype in raw.POSTS.items() if name not in ("html", "page", *raw.HISTORY)}
    | {"title": pl.String(), "tags": pl.List(pl.String), "story_url": pl.String()}
    | {"file": pl.Int32(), "origin": pl.String(), "line": pl.Int64()}
    # `was_read` is false for a stored post that an export only moves.
    | {"had_markup": pl.Boolean(), "was_read": pl.Boolean()}
)
# A post that replaces another keeps these where it has none.
_INHERITED = ("author_key", "author", "posted_at", "character", "web_id", "url", "first_seen")
_WRITTEN = (Fate.ADDED, Fate.REPLACED, Fate.REFRESHED)


def store(home: Home, source: str, rows: Spool, folder: Path, *, replace: bool) -> dict[str, int]:
    """Returns the counts. `folder` takes further spools."""
    numbers, screen = identity.slot_numbers(rows), Screen(home)
    for batch in rows if screen else ():
        screen.learn(identity.with_ids(batch, source, numbers))

    def posts() -> Iterator[pl.DataFrame]:
        for batch in rows:
            named = identity.with_ids(batch, source, numbers)
            yield screen.apply(named) if screen else named

    index, notes = Spool(folder / "index"), []
    for batch in posts():
        kept = ("file", "origin", "line", "had_markup", "was_read")
        index.add(batch.select(*identity.hashed(), *kept, order="posted_at"))
        notes.append(stories.story_notes(batch))
    stories_table, stored = raw.stories_table(home, source), _Stored(home, source, folder)
    decisions = identity.decide(index, stored.index, replace=replace)
    stored_stories = stories_table.scan().collect()
    found = screen.stories(stories.stories_of(pl.concat(notes), stored_stories, replace=replace))

    now = datetime.now(UTC)
    changed = stories.changed_stories(found, stored_stories)
    # The posts are one commit, and an imported story shows only once it has posts.
    stories_table.upsert(changed.with_columns(first_seen=now, changed_at=now))
    stored.commit(posts(), decisions, now)
    return _counts(rows, index, decisions)


class _Stored:
    """A source's stored posts, numbered through its files."""

    def __init__(self, home: Home, source: str, folder: Path) -> None:
        self.home, self.source = home, source
        self.table = raw.posts_table(home, source)
        self.index, self.inherited = Spool(folder / "stored"), Spool(folder / "inherited")
        self.rows_of: dict[str, range] = {}
        for file in self.table.files():
            start = len(self.index)
            for batch in self.table.batches(files=[file]):
                self.index.add(batch.select(*identity.hashed(), "parser_version"))
                self.inherited.add(batch.select(_INHERITED))
            self.rows_of[file] = range(start, len(self.index))

    def commit(self, posts: Iterator[pl.DataFrame], decisions: Decisions, now: datetime) -> None:
        is_written = np.isin(decisions.outcome, _WRITTEN)
        if not is_written.any():
            return
        stays = np.ones(len(self.index), bool)
        stays[decisions.stored_row[is_written & (decisions.stored_row >= 0)]] = False
        files = [file for file, at in self.rows_of.items() if not stays[at.start : at.stop].all()]

        def batches() -> Iterator[pl.DataFrame]:
            for file in files:
                for at, batch in _with_rows(
                    self.table.batches(files=[file]), self.rows_of[file].start
                ):
                    yield batch.filter(stays[at])
            for at, batch in _with_rows(posts, 0):
                placed = batch.with_columns(
                    position=decisions.position[at], stored_row=decisions.stored_row[at]
                )
                yield from self._raw_rows(placed.filter(is_written[at]), now)

        self.table.rewrite(files, batches())

    def _raw_rows(self, posts: pl.DataFrame, now: datetime) -> Iterator[pl.DataFrame]:
        posts = posts.with_columns(changed_at=now, parser_version=RULES_VERSION)
        is_new = pl.col("stored_row") < 0
        yield posts.filter(is_new).with_columns(first_seen=now)
        if (changed := posts.filter(~is_new).with_columns(first_seen=None)).height:
            old = self.inherited.take(changed["stored_row"])
            renamed = changed.select("author_key", old["author"]).filter(
                changed["author"] != old["author"]
            )
            former.remember(self.home, self.source, renamed.unique().iter_rows())
            yield changed.with_columns(pl.coalesce(name, old[name]) for name in _INHERITED)


def _with_rows(batches: Iterator[pl.DataFrame], start: int) -> Iterator[tuple[slice, pl.DataFrame]]:
    for batch in batches:
        yield slice(start, start + batch.height), batch
        start += batch.height


def _counts(rows: Spool, index: Spool, decisions: Decisions) -> dict[str, int]:
    read = rows.scan().filter("was_read").select(pl.len(), pl.col("story_id").n_unique())
    total, story_count = read.collect().row(0)
    outcomes = decisions.outcome
    if len(index):
        outcomes = outcomes[index.scan().select("was_read").collect().to_series().to_numpy()]
    found = np.bincount(outcomes, minlength=len(Fate)).tolist()
    return {
        "stories": story_count,
        "posts": total - found[Fate.REPEATED],
        "added": found[Fate.ADDED],
        "replaced": found[Fate.REPLACED],
        "unchanged": sum(found[Fate.UNCHANGED :]),
        "forgotten": total - sum(found),
        "outdated": found[Fate.OUTDATED],
    }
