"""What all the pages of one game need: its posts' places and its cast."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from pipeline.web.browser.library import Derived, Library, NotFoundError

TONES = 10
"""The colours of browser.css, which go to a game's most active characters first."""

Row = dict[str, Any]


@dataclass(frozen=True)
class OpenGame:
    library: Library
    story_id: str

    @cached_property
    def story(self) -> Row:
        for row in self.library.catalogue.stories.filter(story_id=self.story_id).to_dicts():
            return row | {"title": row["title"] or self.story_id}
        raise NotFoundError(f"The current release has no game {self.story_id}.")

    def rows(self, table: str) -> pl.LazyFrame:
        return self.library.tables.of_story(table, self.story_id)

    def derived(self, source: Derived | None, table: str) -> pl.LazyFrame | None:
        """Its rows of the scores or the events, if they have such a table."""
        if source is None or table not in source.tables:
            return None
        return source.tables.of_story(table, self.story_id)

    @cached_property
    def places(self) -> pl.DataFrame:
        """Each post's `tab`, and its `row` there."""
        places = self.rows("posts").select("post_id", "tab", "position").sort("tab", "position")
        return places.with_columns(row=pl.int_range(pl.len()).over("tab")).collect()

    @cached_property
    def sizes(self) -> dict[str, int]:
        return dict(self.places.group_by("tab").len().iter_rows())

    @cached_property
    def segments(self) -> pl.DataFrame:
        """Empty for a release from before there were any."""
        if "segments" in self.library.tables:
            return self.rows("segments").drop("story_id").collect()
        text, place = pl.String, pl.Int32
        return pl.DataFrame(
            schema={
                "post_id": text,
                "start": place,
                "end": place,
                "kind": text,
                "character_id": text,
            }
        )

    @cached_property
    def cast(self) -> dict[str, Row]:
        """By id, the most active first, with counts of `posts` and of each kind, and a `tone`."""
        counts = self.segments.group_by("character_id").agg(
            posts=pl.col("post_id").n_unique(),
            **{kind: (pl.col("kind") == kind).sum() for kind in ("action", "speech", "thought")},
        )
        cast = self.rows("characters").collect().join(counts, "character_id", "left")
        cast = cast.with_columns(pl.col(counts.columns[1:]).fill_null(0))
        ranked = cast.sort("posts", "name", "character_id", descending=[True, False, False])
        return {
            row["character_id"]: {"evidence": "sheet", "tone": rank % TONES} | row
            for rank, row in enumerate(ranked.to_dicts())
        }

    @cached_property
    def interactions(self) -> list[Row] | None:
        """Among the present cast, the most frequent first. None if there are no events."""
        rows = self.derived(self.library.events, "interactions")
        if rows is None:
            return None
        known = pl.all_horizontal(pl.col("character_id", "target_id").is_in(list(self.cast)))
        total = pl.sum_horizontal("addresses", "names", "acts_on").alias("total")
        ranked = (
            rows.filter(known)
            .with_columns(total)
            .sort("total", descending=True, maintain_order=True)
        )
        return ranked.collect().to_dicts()

    @cached_property
    def score(self) -> Row | None:
        rows = self.derived(self.library.scores, "stories")
        if rows is None:
            return None
        long_lists = ("curve", "keywords", "clusters", "foreshadowing_cluster", "events")
        return next(iter(rows.drop(long_lists, strict=False).collect().to_dicts()), None)

    @cached_property
    def scenes(self) -> list[Row]:
        """Those that start at a post of the release, with that post's `row`."""
        rows = self.derived(self.library.scores, "scenes")
        if rows is None:
            return []
        columns = ("scene", "first_post_id", "start", "words", "keywords", "score", "explanation")
        places = self.places.select("row", "position", first_post_id="post_id")
        return rows.select(columns).collect().join(places, "first_post_id").sort("scene").to_dicts()
