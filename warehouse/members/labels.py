"""Take handles out of the short strings of raw rows: titles, tags, characters, URLs and ids."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

import polars as pl

from warehouse.members.in_text import Knows, bare_handles
from warehouse.members.secret import keyed_digest
from warehouse.members.spans import joined, rewrite

NAME_FIELD = r"(?im)^\W*(?:character(?:'s)? |full )?name\W+([^\n]{1,80})"
SLUG = re.compile(r"(/topics/[0-9]+)-[^/?#]*")
# What differs from post to post in an id or a URL, and is no part of a name.
_COUNTER = r"-(?:ic|ooc|char)--?[0-9]+$|[/:#=][0-9]+$"


def characters_named(posts: pl.DataFrame) -> list[tuple[str, str | None, str]]:
    """The story, writer and name of each character that a sheet or an import names."""
    sheets = posts.filter(tab="char").select(
        "story_id", "author", name=pl.col("text").str.extract(NAME_FIELD)
    )
    labelled = posts.select("story_id", "author", name="character")
    return pl.concat([sheets, labelled]).drop_nulls("name").unique(maintain_order=True).rows()


def gist(values: pl.Series) -> pl.Series:
    """Where to look for handles in a column: most rows of a story have the same."""
    values = values.cast(pl.String)
    if not values.name.endswith(("_id", "url")):
        return values
    values = values.str.replace(_COUNTER, "")
    escaped = values.filter(values.str.contains("%", literal=True)).unique()
    return values.replace({each: unquote(each) for each in escaped})


def without_handles(identifier: str, knows: Knows, key: bytes) -> str:
    """An id with a keyed stand-in for each handle, so that it stays unique and the same."""

    def anywhere(kind: str, value: str) -> bool:
        return kind != "here" and knows(kind, value)

    source, colon, own = identifier.partition(":")
    edits = [
        (start, end, "m" + keyed_digest(key, "id", own[start:end])[:12])
        for start, end, _ in joined(bare_handles(own, anywhere))
    ]
    return source + colon + rewrite(own, [], edits)[0]


@dataclass(frozen=True)
class Rewriter:
    key: bytes
    knows_in: Callable[[str], Knows]
    """The handles to look for in a story."""
    suspects: Callable[[pl.DataFrame], pl.Series]
    """Which rows of `story_id` and `text` may need a change."""
    masked: Callable[[str, str, str], str]
    """Given the story, a string and the name of its column: the string with its masks."""

    def stories(self, stories: pl.DataFrame) -> pl.DataFrame:
        masked = self.posts(stories)
        if "url" not in stories.columns:
            return masked
        # A slug repeats the title, names that are ordinary words included.
        retitled = masked["title"].ne_missing(stories["title"])
        without_slug = pl.col("url").cast(pl.String).str.replace(SLUG.pattern, "${1}")
        return masked.with_columns(url=pl.when(retitled).then(without_slug).otherwise("url"))

    def posts(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows with whichever of these columns they have rewritten."""
        changes = dict.fromkeys(("title", "character"), self.masked) | {"url": self._url}
        changes |= dict.fromkeys(("story_id", "post_id"), self._id)
        columns = [
            self._column(rows["story_id"], rows[name], change)
            for name, change in changes.items()
            if name in rows.columns
        ]
        if "tags" in rows.columns:
            columns.append(self._tags(rows))
        return rows.with_columns(columns)

    def _tags(self, rows: pl.DataFrame) -> pl.Series:
        tags = rows["tags"].cast(pl.List(pl.String)).list.drop_nulls()
        each = pl.DataFrame([rows["story_id"], tags]).explode("tags")
        masked = iter(self._column(each["story_id"], each["tags"], self.masked).drop_nulls())
        lists = [own and [next(masked) for _ in own] for own in tags.to_list()]
        return pl.Series("tags", lists, tags.dtype)

    def _column(
        self, story_ids: pl.Series, values: pl.Series, change: Callable[[str, str, str], str | None]
    ) -> pl.Series:
        rows = pl.DataFrame({"story_id": story_ids, "value": values.cast(pl.String)})
        rows = rows.with_columns(text=gist(values))
        distinct = rows.select("story_id", "text").drop_nulls().unique()
        suspects = distinct.filter(self.suspects(distinct))
        suspects = rows.join(suspects, on=("story_id", "text"), how="semi").unique()
        if suspects.is_empty():
            return values
        new = [change(story_id, value, values.name) for story_id, value, _ in suspects.iter_rows()]
        suspects = suspects.with_columns(new=pl.Series(new, dtype=pl.String), hit=True)
        rows = rows.join(suspects, on=("story_id", "value"), how="left", maintain_order="left")
        return rows.select(pl.when("hit").then("new").otherwise("value").alias(values.name))[:, 0]

    def _id(self, story_id: str, identifier: str, column: str) -> str:
        return without_handles(identifier, self.knows_in(story_id), self.key)

    def _url(self, story_id: str, url: str, column: str) -> str | None:
        """A URL with a mask in it would lead nowhere, so it loses its slug, or else it goes."""
        for attempt in (url, SLUG.sub(r"\1", url)):
            if self.masked(story_id, unquote(attempt), column) == unquote(attempt):
                return attempt
        return None
