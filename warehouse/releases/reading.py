"""The read API: a lazy, read-only view of one corpus release."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from warehouse.artifacts import MANIFEST, Artifact, Store
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.releases.ids import meanings
from warehouse.releases.layout import RELEASE_KIND
from warehouse.releases.row_groups import RowGroups
from warehouse.releases.versions import find_release
from warehouse.urls import is_url, reaching, url_path

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from warehouse.releases.by_story import StoryTables
    from warehouse.releases.search import Hit

Split = Literal["train", "dev", "test"]
Tab = Literal["ic", "char", "ooc"]
SegmentKind = Literal["action", "speech", "thought", "narration", "ooc", "quote"]
Evidence = Literal["correction", "import", "sheet", "play"]
Sentences = list[list[str]]


class Post(NamedTuple):
    post_id: str
    story_id: str
    tab: Tab
    position: int
    author_id: str | None
    posted_at: datetime | None
    text: str
    url: str | None


class Action(NamedTuple):
    """One character's kept sentences in one post."""

    post_id: str
    character_id: str
    story_id: str
    position: int
    split: Split
    tokens: Sentences


class Segment(NamedTuple):
    """A stretch of a story post, of one kind. `text` is the post's text from `start` to `end`."""

    post_id: str
    story_id: str
    start: int
    end: int
    kind: SegmentKind
    character_id: str | None
    text: str


@dataclass(frozen=True)
class Character:
    character_id: str
    story_id: str
    post_id: str | None  # of its sheet
    author_id: str | None
    name: str
    aliases: list[str] = field(compare=False)
    evidence: Evidence
    release: Release = field(repr=False, compare=False)

    @property
    def story(self) -> Story:
        return self.release.story(self.story_id)

    def sheet(self) -> Post | None:
        """The post that holds the character's sheet, unfiltered; None if it has no sheet."""
        return self.story.post(self.post_id) if self.post_id else None

    def fields(self) -> dict[str, str]:
        """The sheet's answers by their common names, such as `age`. A repeat adds a line."""
        found: dict[str, str] = {}
        for owner, _, name, value in self.release._rows("fields").of_story(self.story_id):
            if owner == self.character_id:
                found[name] = f"{found[name]}\n{value}" if name in found else value
        return found

    def description(self) -> Sentences:
        """The sheet's kept sentences; empty if there is none, or the filters left none."""
        rows = self.release._rows("descriptions").of_story(self.story_id)
        return next((tokens for owner, _, tokens in rows if owner == self.character_id), [])

    def actions(self) -> list[Action]:
        return [each for each in self.story.actions() if each.character_id == self.character_id]

    def segments(self, kind: SegmentKind | None = None) -> list[Segment]:
        """What the character does, says and thinks, as it was written, in order."""
        return [s for s in self.story.segments(kind) if s.character_id == self.character_id]


@dataclass(frozen=True)
class Story:
    story_id: str
    title: str | None
    tags: list[str] = field(compare=False)
    split: Split
    url: str | None
    release: Release = field(repr=False, compare=False)

    def posts(self, tab: Tab | None = None) -> list[Post]:
        """The posts in the order of their tab and position."""
        _check_choice("tab", tab, ("ic", "char", "ooc"))
        posts = self.release._posts_of(self.story_id).values()
        return [post for post in posts if tab in (None, post.tab)]

    def post(self, post_id: str) -> Post:
        if post := self.release._posts_of(self.story_id).get(post_id):
            return post
        raise KeyError(f"Story {self.story_id} has no post {post_id!r}.")

    def characters(self) -> list[Character]:
        rows = self.release._rows("characters").of_story(self.story_id)
        return [Character(*row, release=self.release) for row in rows]  # type: ignore[misc]

    def actions(self) -> list[Action]:
        """The story line: every character's actions, in order."""
        return list(map(Action._make, self.release._rows("actions").of_story(self.story_id)))

    def segments(self, kind: SegmentKind | None = None) -> list[Segment]:
        """Every stretch of the story posts, in order."""
        _check_choice("kind", kind, get_args(SegmentKind))
        rows = self.release._rows("segments").of_story(self.story_id)
        posts = self.release._posts_of(self.story_id)
        return [
            Segment(post_id, story_id, start, end, its_kind, who, posts[post_id].text[start:end])
            for post_id, story_id, start, end, its_kind, who in rows
            if kind in (None, its_kind)
        ]


_COLUMNS = {
    "stories": ("story_id", "title", "tags", "split", "url"),
    "posts": Post._fields,
    "characters": (
        "character_id",
        "story_id",
        "post_id",
        "author_id",
        "name",
        "aliases",
        "evidence",
    ),
    "fields": ("character_id", "story_id", "field", "value"),
    "segments": Segment._fields[:-1],
    "descriptions": ("character_id", "story_id", "tokens"),
    "actions": Action._fields,
}
# The first releases knew a character only by its sheet, and lack these tables.
_ADDED_COLUMNS = {"evidence": "sheet"}
_ADDED_TABLES = ("fields", "segments", "next_post", "who_acted")


class Release:
    """Opening reads only the manifest. Everything else is read when it is asked for."""

    def __init__(self, artifact: Artifact) -> None:
        self.artifact = artifact
        self.path = artifact.path
        self.version = artifact.version
        self.counts = artifact.counts
        self._tables: dict[str, RowGroups] = {}
        self._posts_of = lru_cache(maxsize=2)(self._read_posts)

    def __repr__(self) -> str:
        return f"Release({self.version}, {self.path})"

    def story(self, story_id: str | int) -> Story:
        """A story by its full id, or by the source's own id where only one source has that."""
        wanted = str(story_id)
        for row in self._rows("stories").of_story(wanted):
            return Story(*row, release=self)  # type: ignore[misc]
        matches = self._full_ids.get(wanted, [])
        if len(matches) != 1:
            choices = f" Say which: {', '.join(matches)}." if matches else ""
            raise KeyError(f"Release {self.version} has no story {wanted!r}.{choices}")
        return self.story(matches[0])

    def stories(self, split: Split | None = None) -> Iterator[Story]:
        _check_choice("split", split, ("train", "dev", "test"))
        stories = (Story(*row, release=self) for row in self._rows("stories"))  # type: ignore[misc]
        return (story for story in stories if split in (None, story.split))

    def posts(self, tab: Tab | None = None) -> Iterator[Post]:
        _check_choice("tab", tab, ("ic", "char", "ooc"))
        posts = map(Post._make, self._rows("posts"))
        return posts if tab is None else (post for post in posts if post.tab == tab)

    def characters(self) -> Iterator[Character]:
        rows = self._rows("characters")
        return (Character(*row, release=self) for row in rows)  # type: ignore[misc]

    def actions(self, split: Split | None = None) -> Iterator[Action]:
        _check_choice("split", split, ("train", "dev", "test"))
        actions = map(Action._make, self._rows("actions"))
        return (action for action in actions if split in (None, action.split))

    def segments(self, kind: SegmentKind | None = None) -> Iterator[Segment]:
        _check_choice("kind", kind, get_args(SegmentKind))
        return (segment for story in self.stories() for segment in story.segments(kind))

    def search(
        self,
        phrase: str,
        *,
        kind: SegmentKind | None = None,
        character: str | None = None,
        story: str | int | None = None,
        split: Split | None = None,
        tab: Tab | None = None,
    ) -> Iterator[Hit]:
        """The posts that have the phrase, as whole words in any letter case.

        With a `kind` or a `character` (a name or an id), it must start in such a segment.
        """
        from warehouse.releases.search import Phrase, SearchScope, characters_called, find_phrase

        _check_choice("kind", kind, get_args(SegmentKind))
        _check_choice("split", split, get_args(Split))
        _check_choice("tab", tab, get_args(Tab))
        self._files("segments" if kind or character else "posts")
        characters = characters_called(self.by_story, character) if character else None
        story_id = None if story is None else self.story(story).story_id
        return find_phrase(
            self.by_story, Phrase(phrase), SearchScope(kind, characters, story_id, split, tab)
        )

    @cached_property
    def by_story(self) -> StoryTables:
        """The tables, for reading one story's rows as Polars frames."""
        from warehouse.releases.by_story import StoryTables

        if is_url(self.path):
            raise InputError(f"That needs the release on a disk. Download {self.path} first.")
        return StoryTables(self.path)

    @property
    def tables(self) -> list[str]:
        return sorted(self._table_files)

    def scan(self, table: str) -> pl.LazyFrame:
        """A table as a lazy Polars frame: filters and selections read only what they need.

        A table at a URL is fetched whole, through fsspec, so that it needs no other credentials.
        """
        import polars as pl

        files = self._files(table)
        sources = [file.read_bytes() for file in files] if is_url(self.path) else files
        return pl.scan_parquet(sources, glob=False, hive_partitioning=False)

    def table(self, table: str) -> pl.DataFrame:
        return self.scan(table).collect()

    def to_pandas(self, table: str) -> pd.DataFrame:
        return self.table(table).to_pandas()

    @cached_property
    def _full_ids(self) -> dict[str, list[str]]:
        return meanings(story.story_id for story in self.stories())

    @cached_property
    def _table_files(self) -> dict[str, list[Path]]:
        """From the manifest, because a web server does not list its folders."""
        files: dict[str, list[Path]] = {}
        for name in sorted(self.artifact.checksums):
            if name.endswith(".parquet"):
                files.setdefault(name.partition(".")[0], []).append(self.path / name)
        return files

    def _read_posts(self, story_id: str) -> dict[str, Post]:
        posts = map(Post._make, self._rows("posts").of_story(story_id))
        return {post.post_id: post for post in posts}

    def _files(self, table: str) -> list[Path]:
        if not (self.path / MANIFEST).exists():
            raise InputError(f"Release {self.version} has been withdrawn or pruned. Open another.")
        if table in _ADDED_TABLES and table not in self.tables:
            raise InputError(
                f"Release {self.version} is from before there were {table}. `rpg build` makes one "
                "that has them."
            )
        _check_choice("table", table, tuple(self.tables))
        return self._table_files[table]

    def _rows(self, table: str) -> RowGroups:
        if table not in self._tables:
            stories = None if table == "stories" else self._rows("stories")
            self._tables[table] = RowGroups(
                self._files(table), _COLUMNS[table], _ADDED_COLUMNS, stories
            )
        return self._tables[table]


def open_release(path: str | os.PathLike[str] | None = None, version: str = "current") -> Release:
    """The release in the folder or at the URL `path`, or one of the home at `path`.

    With no path, the home is RPG_HOME, else ./rpg-data. `version` is `current`, `previous`, or the
    start of a version.
    """
    if is_url(path):
        with reaching(path):
            release = Artifact.read(url_path(str(path)))
    else:
        home = Home.resolve(path)
        if not (home.root / MANIFEST).exists():
            return Release(find_release(Store(home), version))
        release = Artifact.open(home.root)
    if release.kind != RELEASE_KIND:
        raise InputError(f"{path} holds {release.kind}, not a corpus release.")
    if version != "current" and not release.version.startswith(version):
        raise InputError(f"{path} holds {RELEASE_KIND} {release.version}, not {version}.")
    return Release(release)


def _check_choice(what: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise ValueError(f"There is no {what} {value!r}. The choices are {', '.join(choices)}.")
