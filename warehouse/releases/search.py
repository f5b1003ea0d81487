"""Find a phrase in the posts of a release."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from warehouse.errors import InputError
from warehouse.releases.by_story import StoryTables, scan_files
from warehouse.releases.layout import table_files
from warehouse.releases.search_index import PhraseFilter

MAX_PHRASE_CHARACTERS = 500
CONTEXT_CHARACTERS = 120
# A common phrase fills a page from the first few files; a rare one is sought in many at a time.
_FILES_AT_A_TIME = (4, 8, 16)
_POSTS_AT_A_TIME = 200
_ALIKE = {mark: f"[{marks}]" for marks in ("'’‘", '"“”') for mark in marks}
_LAST_SPACED_LETTER = "\u0dff"  # Thai, Chinese and Japanese put no spaces between words.


class Hit(NamedTuple):
    """A post that has the phrase. `start` and `end` are its first match, of `matches`."""

    post_id: str
    story_id: str
    tab: str
    position: int
    start: int
    end: int
    matches: int
    kind: str | None
    character_id: str | None
    before: str
    text: str
    after: str


class Phrase:
    """Whole words in any letter case, with any spacing, and straight or curly quotation marks."""

    def __init__(self, text: str) -> None:
        if (
            not text.strip()
            or len(text) > MAX_PHRASE_CHARACTERS
            or re.search("[\ud800-\udfff]", text)
        ):
            raise InputError(f"Give a phrase of 1 to {MAX_PHRASE_CHARACTERS} UTF-8 characters.")
        words = text.split()
        spelled = ("".join(_ALIKE.get(c) or re.escape(c) for c in word) for word in words)
        body, ends = r"\s+".join(spelled), (words[0][0], words[-1][-1])
        opens, closes = (end.isalnum() and end <= _LAST_SPACED_LETTER for end in ends)
        self.pattern = re.compile("(?i)" + r"\b" * opens + body + r"\b" * closes)
        # In Polars, a word boundary is quick only if it is ASCII's.
        before, after = (r"(?-u:\b)" * (end.isalnum() and end.isascii()) for end in ends)
        self._quick = f"(?i){before}{body}{after}"
        self.filter = PhraseFilter(text)

    def is_likely_in(self, text: pl.Expr) -> pl.Expr:
        """A quick test that every match passes."""
        return text.str.contains(self._quick)


@dataclass(frozen=True)
class SearchScope:
    """Where to look. What is None does not narrow the search."""

    kind: str | None = None
    characters: pl.DataFrame | None = None
    story_id: str | None = None
    split: str | None = None
    tab: str | None = None

    @property
    def is_in_segments(self) -> bool:
        return self.kind is not None or self.characters is not None


def characters_called(tables: StoryTables, wanted: str) -> pl.DataFrame:
    """The character with this id, or else all that have these words in a name or an alias."""
    cast = tables.scan("characters").select("character_id", "story_id", "name", "aliases").collect()
    its_id = pl.col("character_id")
    found = cast.filter((its_id == wanted) | its_id.str.ends_with(f":{wanted}"))
    if found.is_empty():
        names = pl.concat_list("name", "aliases").list.join("|")
        found = cast.filter(Phrase(wanted).is_likely_in(names))
    if found.is_empty():
        raise InputError(f"No character has the name or id {wanted!r}.")
    return found


def find_phrase(tables: StoryTables, phrase: Phrase, scope: SearchScope) -> Iterator[Hit]:
    """Files are read only as far as the hits are asked for."""
    stories = _stories_in(tables, scope)
    files = (
        table_files(tables.folder, "posts") if stories is None else tables.files("posts", stories)
    )
    wanted = phrase.is_likely_in(pl.col("text"))
    if stories is not None:
        wanted = pl.col("story_id").is_in(stories) & wanted
    if tab := scope.tab or ("ic" if scope.is_in_segments else None):
        wanted = (pl.col("tab") == tab) & wanted
    for some in _in_rounds(filter(phrase.filter.may_be_in, files)):
        posts = scan_files(some).select("post_id", "story_id", "tab", "position", "text")
        for found in posts.filter(wanted).collect().iter_slices(_POSTS_AT_A_TIME):
            yield from _hits(found, _segments(tables, found, scope), phrase, scope)


def _in_rounds(files: Iterator[Path]) -> Iterator[list[Path]]:
    for count in chain(_FILES_AT_A_TIME, repeat(_FILES_AT_A_TIME[-1])):
        if not (some := list(islice(files, count))):
            return
        yield some


def _stories_in(tables: StoryTables, scope: SearchScope) -> list[str] | None:
    chosen = [{scope.story_id}] if scope.story_id else []
    if scope.characters is not None:
        chosen.append(set(scope.characters["story_id"]))
    if scope.split:
        stories = tables.scan("stories").filter(split=scope.split).select("story_id")
        chosen.append(set(stories.collect()["story_id"]))
    return list(set.intersection(*chosen)) if chosen else None


def _hits(
    posts: pl.DataFrame,
    segments: dict[str, list[tuple[Any, ...]]],
    phrase: Phrase,
    scope: SearchScope,
) -> Iterator[Hit]:
    for post_id, story_id, tab, position, text in posts.iter_rows():
        matches = []
        for match in phrase.pattern.finditer(text):
            start, end = match.span()
            # A segment ends at its last word or mark, so the start of a match decides.
            holds = (row[2:] for row in segments.get(post_id, ()) if row[0] <= start < row[1])
            if (whose := next(holds, None)) or not scope.is_in_segments:
                matches.append((start, end, whose or (None, None)))
        if matches:
            start, end, (kind, character_id) = matches[0]
            before, after = _context(text, start, end)
            place = (post_id, story_id, tab, position, start, end, len(matches))
            yield Hit(*place, kind, character_id, before, text[start:end], after)


def _segments(
    tables: StoryTables, posts: pl.DataFrame, scope: SearchScope
) -> dict[str, list[tuple[Any, ...]]]:
    if "segments" not in tables:
        return {}
    rows = tables.of_stories("segments", posts["story_id"].unique().to_list())
    rows = rows.filter(pl.col("post_id").is_in(posts["post_id"].implode()))
    if scope.kind:
        rows = rows.filter(kind=scope.kind)
    if scope.characters is not None:
        rows = rows.filter(pl.col("character_id").is_in(scope.characters["character_id"].implode()))
    columns = rows.select("post_id", "start", "end", "kind", "character_id")
    return columns.collect().rows_by_key("post_id")


def _context(text: str, start: int, end: int) -> tuple[str, str]:
    """The whole words on either side, on one line."""
    before = text[max(start - CONTEXT_CHARACTERS, 0) : start]
    after = text[end : end + CONTEXT_CHARACTERS]
    if len(before) < start:
        before = "…" + before.split(" ", 1)[-1]
    if end + len(after) < len(text):
        after = after.rsplit(" ", 1)[0] + "…"
    return re.sub(r"\s+", " ", before), re.sub(r"\s+", " ", after)
