"""Raw tables: what the crawler and the importers store, as Delta Lake, one folder a source."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from warehouse.artifacts import digest
from warehouse.errors import RpgError
from warehouse.files import read_json, write_json
from warehouse.home import Home
from warehouse.raw.delta import RawTable, scan_files
from warehouse.raw.digests import HASH, post_hashes, row_hashes
from warehouse.raw.overlap import doubled_posts

CRAWL_SOURCE = "guild"

TIME = pl.Datetime("us", "UTC")
SPAN = pl.Struct({"kind": pl.String, "start": pl.Int32, "end": pl.Int32, "member": pl.String})
REACTIONS = pl.List(pl.Struct({"kind": pl.String, "count": pl.Int32}))

# Content is what a corpus is made from. The other columns never change a version.
STORY_CONTENT = pl.Schema(
    {
        "story_id": pl.String(),
        "title": pl.String(),
        "tags": pl.List(pl.String),
        "author_key": pl.String(),
        "author": pl.String(),
        "url": pl.String(),
    }
)
POST_CONTENT = pl.Schema(
    {
        "post_id": pl.String(),
        "story_id": pl.String(),
        "tab": pl.String(),
        "position": pl.Int32(),
        "author_key": pl.String(),
        "author": pl.String(),
        # The author's other names, such as a nickname on a chat server.
        "aliases": pl.List(pl.String),
        "posted_at": TIME,
        "text": pl.String(),
        "spans": pl.List(SPAN),
        "character": pl.String(),
        "web_id": pl.String(),
        "url": pl.String(),
    }
)
HISTORY = {"first_seen": TIME, "changed_at": TIME, "removed_at": TIME}
CRAWLED = {"html": pl.String(), "edited_at": TIME, "page": pl.Int32(), "parser_version": pl.Int32()}
# What a later export needs to fit its messages to the posts that an earlier one gave.
EXPORTED = {
    "thread_id": pl.String(),
    "thread_place": pl.String(),
    "first_message": pl.Int64(),
    "last_message": pl.Int64(),
    "ended_at": TIME,
}
# What an export shows of who is behind a proxy's post. `members.proxies` has its forms.
PROXIED = {"player": pl.String()}
STORIES = pl.Schema({**STORY_CONTENT, "forum_id": pl.Int64(), **HISTORY})
# `reactions` is null where the source does not tell, and empty where a post has none.
POSTS = pl.Schema(
    {**POST_CONTENT, **CRAWLED, **EXPORTED, **HISTORY, "reactions": REACTIONS, **PROXIED}
)


def stories_table(home: Home, source: str) -> RawTable:
    return _table(home, source, "stories", STORIES, "story_id")


def posts_table(home: Home, source: str) -> RawTable:
    return _table(home, source, "posts", POSTS, "post_id")


def _table(home: Home, source: str, name: str, schema: pl.Schema, key: str) -> RawTable:
    folder, receipts = home.raw / source, _receipts(home) / source
    cure = (
        "Run `rpg crawl --reparse`, or any crawl, which repairs it from the archive and the site."
        if source == CRAWL_SOURCE
        else f"Restore the newest backup of {folder}, or delete that folder and import its files "
        f"again. To go on with what is there, delete {receipts}, and repeat any `rpg forget`."
    )
    return RawTable(folder / name, schema, key, receipts / f"{name}.json", cure)


def _receipts(home: Home) -> Path:
    return home.state / "sources"


def sources(home: Home) -> list[str]:
    """Those whose tables are lost are among them, so that nothing is built without them unasked."""
    committed = {receipt.parent.name for receipt in _receipts(home).glob("*/*.json")}
    return sorted(committed | {path.name for path in home.raw.glob("*/")})


def record_terms(home: Home, objection: str, *, has_permission: bool) -> None:
    """Keep what the crawled site says against training on it, if anything, for the card."""
    path = _terms_file(home)
    if not objection:
        path.unlink(missing_ok=True)
        return
    answer = "states" if has_permission else "has not stated"
    write_json(
        path,
        f"The site's robots.txt says `{objection}`, which asks that its content not be used to "
        f"train models. Whoever crawled it {answer} that they have the owner's permission.",
    )


def _terms_file(home: Home) -> Path:
    return home.raw / CRAWL_SOURCE / "terms.json"


@dataclass(frozen=True)
class Snapshot:
    """The visible content at one moment, unmoved by later commits. It can be sent to a worker."""

    home: Home
    story_files: tuple[str, ...]
    post_files: tuple[str, ...]
    # What the crawled site asks of those who use its content, in whole sentences.
    terms: str | None = None

    def stories(self) -> pl.LazyFrame:
        visible = scan_files(self.story_files, STORIES).filter(pl.col("removed_at").is_null())
        if self._sources() - {CRAWL_SOURCE}:
            # An import commits its stories first, and may lose every post to the crawl's copy.
            is_crawled = pl.col("story_id").str.starts_with(f"{CRAWL_SOURCE}:")
            told = self._posts().select("story_id").unique()
            with_posts = visible.filter(~is_crawled).join(told, on="story_id", how="semi")
            visible = pl.concat([visible.filter(is_crawled), with_posts])
        return visible.select(STORY_CONTENT.names())

    def posts(self) -> pl.LazyFrame:
        stories = scan_files(self.story_files, STORIES).filter(pl.col("removed_at").is_null())
        return self._posts().select(POST_CONTENT.names()).join(stories, on="story_id", how="semi")

    def posts_of(self, story_ids: pl.Series) -> Iterator[pl.LazyFrame]:
        """The posts of some visible stories, file by file: one scan would read far ahead."""
        wanted = pl.col("removed_at").is_null() & pl.col("story_id").is_in(story_ids.implode())
        doubled = self._doubled().collect().lazy()
        for file in self.post_files:
            posts = scan_files([file], POSTS).filter(wanted).select(POST_CONTENT.names())
            yield posts.join(doubled, on="post_id", how="anti")

    def reactions(self) -> pl.LazyFrame:
        """`post_id`, `kind` and `count`. A post known to have none has a null kind and 0."""
        known = self._posts().select("post_id", "reactions").drop_nulls()
        rows = known.explode("reactions", empty_as_null=True).unnest("reactions")
        return rows.with_columns(pl.col("count").fill_null(0))

    def _posts(self) -> pl.LazyFrame:
        visible = scan_files(self.post_files, POSTS).filter(pl.col("removed_at").is_null())
        if len(self._sources()) > 1:
            return visible.join(self._doubled(), on="post_id", how="anti")
        return visible

    def _doubled(self) -> pl.LazyFrame:
        files = self.post_files if len(self._sources()) > 1 else ()
        return doubled_posts(scan_files(files, POSTS), CRAWL_SOURCE)

    def _sources(self) -> set[str]:
        return {Path(file).parent.parent.name for file in self.story_files}

    @cached_property
    def story_digests(self) -> pl.DataFrame:
        """For each story in order: its `posts`, their `bytes` of text, and a `digest` of it all.

        Neither the order of the rows nor the times of their crawls count.
        """
        hashes = post_hashes(self.post_files, POSTS, POST_CONTENT.names(), self._cache)
        doubled = self._doubled().collect()
        totals = pl.col("bytes", "posts", *HASH).cast(pl.Int64).sum()
        # Summed file by file, so that memory does not grow with the number of posts.
        parts = [
            rows.join(doubled, on="post_id", how="anti")
            .with_columns(posts=1)
            .group_by("story_id")
            .agg(totals)
            for rows in hashes
        ]
        sums = pl.concat(parts).group_by("story_id").agg(totals)
        stories = self.stories().collect()
        own = stories.select(
            "story_id", own=row_hashes(stories).select(pl.concat_str(HASH, separator=" "))[:, 0]
        )
        return (
            own.join(sums, on="story_id", how="left")
            .fill_null(0)
            .select("story_id", "posts", "bytes", digest=pl.concat_str("own", *HASH, separator=" "))
            .sort("story_id")
        )

    def fingerprint(self) -> str:
        """A hash of all the content, and of the terms that the card will state."""
        content = self._content_hash()
        return digest([content, self.terms]) if self.terms else content

    def _content_hash(self) -> str:
        files = digest([self.story_files, self.post_files, POST_CONTENT.names()])
        cached = self._cache / f"{digest(sorted(self._sources()))}.json"
        with suppress(OSError, RpgError, LookupError, TypeError):
            return str(read_json(cached)[files])
        fingerprint = digest(self.story_digests["digest"].to_list())
        if self.post_files:
            with suppress(OSError):  # A read-only home can still be inspected.
                write_json(cached, {files: fingerprint})
        return fingerprint

    @property
    def _cache(self) -> Path:
        return self.home.cache / "fingerprints"


def snapshot(home: Home, only: Sequence[str] | None = None) -> Snapshot:
    """What all sources, or `only` some, hold now."""
    chosen = sources(home) if only is None else only
    # Posts first: writers commit a story before its posts, so every post read has its story.
    posts = tuple(file for source in chosen for file in posts_table(home, source).checked_files())
    stories = tuple(
        file for source in chosen for file in stories_table(home, source).checked_files()
    )
    terms = read_json(_terms_file(home)) if CRAWL_SOURCE in chosen else None
    return Snapshot(home, stories, posts, terms)
