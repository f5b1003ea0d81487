"""The crawl's memory, in SQLite: what the site is known to hold, and what is left to do."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from rpg_crawler.layout import SOURCE
from warehouse.artifacts import require_known_format
from warehouse.errors import RpgError
from warehouse.home import Home

# The first with `ON CONFLICT DO UPDATE`.
_OLDEST_SQLITE = (3, 24)

# `dirty` says what of a row has yet to reach the raw tables: 1 for anything but a post's text, or:
EDITED, ADDED = 2, 3
ONE_PAGE = "topic = ? AND tab = ? AND page = ?"

# Times are seconds since 1970. `missing` rows were not on the site, and are removed when the run
# ends, if their number is plausible.
_FORMAT_1 = """
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE problems (url TEXT NOT NULL, reason TEXT NOT NULL);
CREATE TABLE warc_files (number INTEGER PRIMARY KEY, size INTEGER NOT NULL);
CREATE TABLE members (
    id INTEGER PRIMARY KEY, key TEXT UNIQUE, slug TEXT UNIQUE, name TEXT,
    first_seen REAL, last_seen REAL, forgotten INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE names (
    slug TEXT, name TEXT, member INTEGER, PRIMARY KEY (slug, name, member)
) WITHOUT ROWID;
CREATE TABLE topics (
    id INTEGER PRIMARY KEY, root TEXT NOT NULL, title TEXT, tags TEXT, forum INTEGER,
    game_master INTEGER,
    is_game INTEGER,  -- null until a page of it has been read
    in_forum INTEGER NOT NULL DEFAULT 0, in_index INTEGER NOT NULL DEFAULT 0,  -- the last round
    first_seen REAL, last_seen REAL, changed_at REAL, removed_at REAL,
    missing INTEGER NOT NULL DEFAULT 0, dirty INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE tabs (
    topic INTEGER, tab TEXT, slots INTEGER, listed_slots INTEGER, listed_latest INTEGER,
    PRIMARY KEY (topic, tab)
) WITHOUT ROWID;
CREATE TABLE pages (
    topic INTEGER, tab TEXT, page INTEGER,
    due INTEGER NOT NULL, failed INTEGER NOT NULL DEFAULT 0,
    slots INTEGER, read_at REAL, digest BLOB,
    file INTEGER, offset INTEGER,  -- its latest usable copy in the archive
    bad_file INTEGER, bad_offset INTEGER, bad_at REAL,  -- a later copy that the parser refused
    PRIMARY KEY (topic, tab, page)
) WITHOUT ROWID;
CREATE TABLE posts (
    id INTEGER PRIMARY KEY, topic INTEGER, tab TEXT, page INTEGER, position INTEGER,
    member INTEGER, digest BLOB,
    first_seen REAL, last_seen REAL, changed_at REAL, removed_at REAL,
    missing INTEGER NOT NULL DEFAULT 0, dirty INTEGER NOT NULL DEFAULT 0,
    forgotten INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX posts_by_page ON posts (topic, tab, page);
CREATE INDEX posts_by_member ON posts (member);
CREATE INDEX missing_posts ON posts (id) WHERE missing;
CREATE INDEX dirty_posts ON posts (id) WHERE dirty;
"""
_FORMAT_2 = """
ALTER TABLE warc_files ADD trailer BLOB;
ALTER TABLE posts ADD reactions TEXT;
-- `failed` now counts runs. These say how and when the page last failed.
ALTER TABLE pages ADD fault TEXT;
ALTER TABLE pages ADD reason TEXT;
ALTER TABLE pages ADD failed_at REAL;
"""
# Each takes a state from the format before it to its own. A new state goes through them all.
_MIGRATIONS = (_FORMAT_1, _FORMAT_2)
FORMAT_VERSION = len(_MIGRATIONS)


def state_file(home: Home) -> Path:
    return home.state / "crawl.sqlite"


def crawl_lock(home: Home) -> AbstractContextManager[None]:
    return home.lock(f"raw-{SOURCE}", wait=False)


def holds_crawl(home: Home) -> bool:
    """Whether anything is left of a crawl."""
    return bool(home_site(home) or (home.raw / SOURCE).exists() or any(home.archive.glob("*.gz")))


class DamagedStateError(RpgError):
    """The state cannot be read, and the next crawl will make it anew."""


class State:
    """One connection. A writer holds the crawl lock, and its changes last from `commit` on."""

    def __init__(self, home: Home, *, write: bool) -> None:
        path = state_file(home)
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise RpgError(
                f"The crawler needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, and this "
                f"Python has {sqlite3.sqlite_version}. Use a newer Python, such as conda-forge's."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        # In a read-only home SQLite cannot make the files through which readers and writers agree.
        is_frozen = not write and not os.access(path.parent, os.W_OK)
        uri = path.resolve().as_uri() + "?immutable=1" * is_frozen
        self.db = sqlite3.connect(uri, uri=True, timeout=60, isolation_level=None)
        self.db.row_factory = sqlite3.Row
        self.run = self.db.execute
        try:
            self.version: int = self.value("PRAGMA user_version")
            if write and self.value("PRAGMA quick_check(1)") != "ok":
                raise sqlite3.DatabaseError("it fails SQLite's check")
        except sqlite3.DatabaseError as error:
            self.close()
            raise _explained(error, path) from None
        require_known_format(self.version, FORMAT_VERSION, path)
        if write:
            self._migrate()
            self.run("PRAGMA journal_mode = WAL")
            self.run("BEGIN")

    def _migrate(self) -> None:
        if self.version < FORMAT_VERSION:
            steps = "".join(_MIGRATIONS[self.version :])
            self.db.executescript(
                f"PRAGMA auto_vacuum = FULL; BEGIN; {steps} "
                f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
            )
            self.version = FORMAT_VERSION

    def value(self, query: str, *parameters: Any) -> Any:
        row = self.run(query, parameters).fetchone()
        return row[0] if row else None

    def column(self, query: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.run(query, parameters)]

    def get(self, key: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM notes WHERE key = ?", key)
        return default if stored is None else json.loads(stored)

    def set(self, key: str, value: Any) -> None:
        self.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", (key, json.dumps(value)))

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """Undo the block's changes if it fails."""
        self.run("SAVEPOINT block")
        try:
            yield
        except BaseException:
            if self.db.in_transaction:  # A full disk has already undone everything.
                self.run("ROLLBACK TO block")
                self.run("RELEASE block")
            raise
        self.run("RELEASE block")

    def commit(self) -> None:
        self.run("COMMIT")
        self.run("BEGIN")

    def wipe_free_space(self) -> None:
        """Commit, and leave no trace of deleted rows in the files."""
        self.run("COMMIT")
        self.run("VACUUM")
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")
        self.run("BEGIN")

    def problems(self) -> list[str]:
        return self.column("SELECT url || ': ' || reason FROM problems ORDER BY rowid")

    def close(self) -> None:
        self.db.close()


@contextmanager
def reading(home: Home) -> Iterator[State | None]:
    """The committed state, or None if the home has none. It needs no lock."""
    if not state_file(home).exists():
        yield None
        return
    state = State(home, write=False)
    try:
        yield state if state.version else None
    except sqlite3.DatabaseError as error:
        raise _explained(error, state_file(home)) from None
    finally:
        state.close()


def open_for_writing(home: Home) -> State:
    """A damaged state gives way to an empty one, which the tables and the archive will fill."""
    try:
        return State(home, write=True)
    except DamagedStateError:
        for suffix in ("-wal", "-shm", ""):
            Path(f"{state_file(home)}{suffix}").unlink(missing_ok=True)
        return State(home, write=True)


def home_site(home: Home) -> str | None:
    """The site that the home keeps to, as far as its state can tell."""
    with suppress(DamagedStateError), reading(home) as state:
        return state.get("site") if state else None
    return None


def _explained(error: sqlite3.DatabaseError, path: Path) -> Exception:
    if isinstance(error, sqlite3.OperationalError):
        return error
    return DamagedStateError(
        f"{path} is damaged ({error}). Run `rpg crawl --reparse`, or any crawl, which makes it "
        "anew from the raw tables and the archive."
    )
