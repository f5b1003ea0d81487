"""What a home holds at the moment of a request. What is read from a version is remembered."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import polars as pl

from pipeline.corpus.corrections import Correction, read_corrections
from warehouse.artifacts import Artifact, Store, digest
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.releases.by_story import StoryTables
from warehouse.releases.layout import RELEASE_KIND
from warehouse.releases.reading import Release


class NotFoundError(InputError):
    """An address that names nothing in the current release."""


class NoReleaseError(InputError):
    pass


class Catalogue:
    """A release's games and characters, without their text."""

    def __init__(self, folder: Path) -> None:
        self.release = Release(Artifact.read(folder))
        self.tables = self.release.by_story

    @cached_property
    def characters(self) -> pl.DataFrame:
        return self.tables.scan("characters").select("character_id", "story_id", "name").collect()

    @cached_property
    def stories(self) -> pl.DataFrame:
        return self.tables.scan("stories").collect()

    @cached_property
    def games(self) -> pl.DataFrame:
        told = (pl.col("tab") == "ic").sum().alias("posts")
        sizes = self.tables.scan("posts").group_by("story_id").agg(told).collect(engine="streaming")
        casts = self.characters.group_by("story_id").agg(characters=pl.len(), cast="name")
        games = self.stories.join(sizes, "story_id", "left").join(casts, "story_id", "left")
        return games.with_columns(
            pl.col("posts", "characters").fill_null(0),
            pl.col("cast", "tags").fill_null([]),
            title=pl.coalesce("title", "story_id"),
        )


class Derived:
    """The scores or the events, which may be of another release than the current one."""

    def __init__(self, folder: Path) -> None:
        self.artifact = Artifact.read(folder)
        self.tables = StoryTables(folder)

    @cached_property
    def ranking(self) -> pl.DataFrame:
        return self.tables.scan("stories").select("story_id", "score", "words").collect()


_catalogue, _derived = lru_cache(maxsize=1)(Catalogue), lru_cache(maxsize=2)(Derived)


@dataclass(frozen=True)
class Library:
    home: Home
    catalogue: Catalogue
    scores: Derived | None
    events: Derived | None

    @classmethod
    def open(cls, home: Home) -> Self:
        """Asks the store each time, so that a new release shows and a withdrawn one does not."""
        release, *others = map(Store(home).current, (RELEASE_KIND, "interest_scores", "events"))
        if release is None:
            raise NoReleaseError(f"There is no corpus release in {home.root} yet.")
        scores, events = (_derived(it.path) if it else None for it in others)
        return cls(home, _catalogue(release.path), scores, events)

    @property
    def release(self) -> Release:
        return self.catalogue.release

    @property
    def tables(self) -> StoryTables:
        return self.catalogue.tables

    def is_current(self, derived: Derived) -> bool:
        return derived.artifact.spec.inputs.get(RELEASE_KIND) == self.release.version

    @property
    def report(self) -> Artifact | None:
        """The current report, unless something that it shows has been built anew."""
        store = Store(self.home)
        if report := store.current("report"):
            shown = report.spec.inputs
            for kind in {*shown, RELEASE_KIND, "interest_scores"}:
                if (current := store.current(kind)) and current.version != shown.get(kind):
                    return None
        return report

    @cached_property
    def pending(self) -> list[Correction] | None:
        """The corrections that the release lacks, or None if it has all that there are.

        The list is empty where corrections have been edited or deleted, and not just added.
        """
        kind, corrections = "filtered_sentences", read_corrections(self.home)
        stage = Store(self.home).get(kind, self.release.artifact.spec.inputs[kind])
        built_with = stage.spec.inputs.get("corrections", digest([])) if stage else digest([])
        keys = [correction.key for correction in corrections]
        for applied in range(len(keys), -1, -1):
            if digest(keys[:applied]) == built_with:
                return corrections[applied:] or None
        return []
