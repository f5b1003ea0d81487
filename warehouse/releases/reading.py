"""The read API: a lazy, read-only view of one corpus release."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from warehouse.artifacts import MANIFEST, Artifact, Store
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.releases.layout import RELEASE_KIND, table_files, table_names
from warehouse.releases.row_groups import RowGroups
from warehouse.releases.versions import find_release

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Split = Literal["train", "dev", "test"]
Tab = Literal["ic", "char", "ooc"]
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


@dataclass(frozen=True)
class Character:
    character_id: str
    story_id: str
    post_id: str
    author_id: str | None
    name: str
    aliases: list[str] = field(compare=False)
    release: Release = field(repr=False, compare=False)

    @property
    def story(self) -> Story:
        return self.release.story(self.story_id)

    def sheet(self) -> Post:
        """The post that introduces the character, unfiltered."""
        return self.story.post(self.post_id)

    def description(self) -> Sentences:
        """The sheet's kept sentences; empty if the filters left none."""
        rows = self.release._rows("descriptions").of_story(self.story_id)
        return next((tokens for owner, _, tokens in rows if owner == self.character_id), [])

    def actions(self) -> list[Action]:
        return [each for each in self.story.actions() if each.character_id == self.character_id]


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
        posts = map(Post._make, self.release._rows("posts").of_story(self.story_id))
        return [post for post in posts if tab in (None, post.tab)]

    def post(self, post_id: str) -> Post:
        for post in self.posts():
            if post.post_id == post_id:
                return post
        raise KeyError(f"Story {self.story_id} has no post {post_id!r}.")

    def characters(self) -> list[Character]:
        rows = self.release._rows("characters").of_story(self.story_id)
        return [Character(*row, release=self.release) for row in rows]  # type: ignore[misc]

    def actions(self) -> list[Action]:
        """The story line: every character's actions, in order."""
        return list(map(Action._make, self.release._rows("actions").of_story(self.story_id)))


_COLUMNS = {
    "stories": ("story_id", "title", "tags", "split", "url"),
    "posts": Post._fields,
    "characters": ("character_id", "story_id", "post_id", "author_id", "name", "aliases"),
    "descriptions": ("character_id", "story_id", "tokens"),
    "actions": Action._fields,
}


class Release:
    """Opening reads only the manifest. Everything else is read when it is asked for."""

    def __init__(self, artifact: Artifact) -> None:
        self.path = artifact.path
        self.version = artifact.version
        self.counts = artifact.counts
        self._tables: dict[str, RowGroups] = {}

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

    @property
    def tables(self) -> list[str]:
        return table_names(self.path)

    def scan(self, table: str) -> pl.LazyFrame:
        """A table as a lazy Polars frame: filters and selections read only what they need."""
        import polars as pl

        return pl.scan_parquet(self._files(table), glob=False, hive_partitioning=False)

    def table(self, table: str) -> pl.DataFrame:
        return self.scan(table).collect()

    def to_pandas(self, table: str) -> pd.DataFrame:
        return self.table(table).to_pandas()

    @cached_property
    def _full_ids(self) -> dict[str, list[str]]:
        ids: dict[str, list[str]] = {}
        for story in self.stories():
            ids.setdefault(story.story_id.partition(":")[2], []).append(story.story_id)
        return ids

    def _files(self, table: str) -> list[Path]:
        if not self.path.exists():
            raise InputError(f"Release {self.version} has been withdrawn or pruned. Open another.")
        _check_choice("table", table, tuple(self.tables))
        return table_files(self.path, table)

    def _rows(self, table: str) -> RowGroups:
        if table not in self._tables:
            self._tables[table] = RowGroups(self._files(table), _COLUMNS[table])
        return self._tables[table]


def open_release(path: str | os.PathLike[str] | None = None, version: str = "current") -> Release:
    """The release in the folder `path`, or one of the home at `path`.

    With no path, the home is RPG_HOME, else ./rpg-data. `version` is `current`, `previous`, or the
    start of a version.
    """
    home = Home.resolve(path)
    name = str(home.root) if (home.root / MANIFEST).exists() else version
    release = find_release(Store(home), name)
    if name != version != "current" and not release.version.startswith(version):
        raise InputError(f"{home.root} holds {RELEASE_KIND} {release.version}, not {version}.")
    return Release(release)


def _check_choice(what: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise ValueError(f"There is no {what} {value!r}. The choices are {', '.join(choices)}.")
