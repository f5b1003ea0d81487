"""Raw tables: what the crawler and the importers store, as Delta Lake, one folder a source."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import polars as pl
from deltalake import DeltaTable, write_deltalake

from warehouse.artifacts import digest, require_known_format
from warehouse.errors import InputError
from warehouse.files import read_json, write_json
from warehouse.home import Home
from warehouse.raw.overlap import doubled_posts

FORMAT_VERSION = 1
CRAWL_SOURCE = "guild"

TIME = pl.Datetime("us", "UTC")
SPAN = pl.Struct({"kind": pl.String, "start": pl.Int32, "end": pl.Int32, "member": pl.String})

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
STORIES = pl.Schema({**STORY_CONTENT, "forum_id": pl.Int64(), **HISTORY})
POSTS = pl.Schema({**POST_CONTENT, **CRAWLED, **HISTORY})


@dataclass(frozen=True)
class RawTable:
    """One Delta table with a unique key. Each write is one atomic commit."""

    path: Path
    schema: pl.Schema
    key: str

    def files(self) -> list[str]:
        """The Parquet files of the latest commit."""
        table = self._open()
        if table is None:
            return []
        names = table.get_add_actions(flatten=True).column("path").to_pylist()
        return sorted(str(self.path / unquote(name)) for name in names)

    def scan(self) -> pl.LazyFrame:
        return _scan(self.files(), self.schema)

    def append(self, rows: pl.DataFrame) -> None:
        """Add rows whose keys are known to be new."""
        if rows.is_empty():
            return
        uri = self._uri()
        write_json(self.path.parent / "format.json", {"format_version": FORMAT_VERSION})
        # The log keeps each file's least and greatest values for good, so none may be a text.
        statistics = {"delta.dataSkippingStatsColumns": self.key}
        write_deltalake(uri, self.conform(rows), mode="append", configuration=statistics)

    def upsert(self, rows: pl.DataFrame) -> None:
        """Add rows, replacing those with the same key. Of rows that share a key, the last wins."""
        rows = rows.unique(self.key, keep="last", maintain_order=True)
        table = self._open()
        if table is None or rows.is_empty():
            self.append(rows)
            return
        merge = table.merge(self.conform(rows), f"new.{self.key} = old.{self.key}", "new", "old")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()

    def update(self, rows: pl.DataFrame) -> None:
        """Set the columns that `rows` has, in the stored rows with the same keys."""
        if not rows.is_empty() and (table := self._open()):
            merge = table.merge(rows, f"new.{self.key} = old.{self.key}", "new", "old")
            merge.when_matched_update({name: f"new.{name}" for name in rows.columns}).execute()

    def delete(self, keys: Sequence[str]) -> None:
        if keys and (table := self._open()):
            doomed = pl.DataFrame({self.key: list(set(keys))})
            merge = table.merge(doomed, f"new.{self.key} = old.{self.key}", "new", "old")
            merge.when_matched_delete().execute()

    def vacuum(self, keep_hours: int = 0) -> None:
        """Delete the files of earlier commits, and those that a killed writer left."""
        if table := self._open():
            table.vacuum(keep_hours, dry_run=False, enforce_retention_duration=False, full=True)

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`rows` with exactly this table's columns; those it lacks are null."""
        return rows.select(
            (pl.col(name) if name in rows.columns else pl.lit(None)).cast(dtype).alias(name)
            for name, dtype in self.schema.items()
        )

    def _open(self) -> DeltaTable | None:
        marker = self.path.parent / "format.json"
        stored = read_json(marker, {"format_version": FORMAT_VERSION})
        require_known_format(stored["format_version"], FORMAT_VERSION, self.path)
        uri = self._uri()
        return DeltaTable(uri) if self.path.exists() and DeltaTable.is_deltatable(uri) else None

    def _uri(self) -> str:
        if set("[]|") & set(str(self.path.resolve())):
            raise InputError(
                f"Delta Lake cannot store {self.path}, whose path has a [, ] or |. "
                "Use a --home without these characters."
            )
        return self.path.resolve().as_uri()


def stories_table(home: Home, source: str) -> RawTable:
    return RawTable(home.raw / source / "stories", STORIES, "story_id")


def posts_table(home: Home, source: str) -> RawTable:
    return RawTable(home.raw / source / "posts", POSTS, "post_id")


def sources(home: Home) -> list[str]:
    return sorted(path.name for path in home.raw.glob("*/"))


@dataclass(frozen=True)
class Snapshot:
    """The visible content at one moment, unmoved by later commits. It can be sent to a worker."""

    home: Home
    story_files: tuple[str, ...]
    post_files: tuple[str, ...]

    def stories(self) -> pl.LazyFrame:
        visible = _scan(self.story_files, STORIES).filter(pl.col("removed_at").is_null())
        if self._sources() - {CRAWL_SOURCE}:
            # An import commits its stories first, and may lose every post to the crawl's copy.
            is_crawled = pl.col("story_id").str.starts_with(f"{CRAWL_SOURCE}:")
            with_posts = visible.filter(~is_crawled).join(self._posts(), on="story_id", how="semi")
            visible = pl.concat([visible.filter(is_crawled), with_posts])
        return visible.select(STORY_CONTENT.names())

    def posts(self) -> pl.LazyFrame:
        stories = _scan(self.story_files, STORIES).filter(pl.col("removed_at").is_null())
        return self._posts().select(POST_CONTENT.names()).join(stories, on="story_id", how="semi")

    def _posts(self) -> pl.LazyFrame:
        stored = _scan(self.post_files, POSTS)
        visible = stored.filter(pl.col("removed_at").is_null())
        if len(self._sources()) > 1:
            return visible.join(doubled_posts(stored, CRAWL_SOURCE), on="post_id", how="anti")
        return visible

    def _sources(self) -> set[str]:
        return {Path(file).parent.parent.name for file in self.story_files}

    def fingerprint(self) -> str:
        """A hash of the content, whatever the order of its rows and the times of its crawls."""
        files = digest([self.story_files, self.post_files])
        cached = self.home.cache / "fingerprints" / f"{files}.json"
        if known := read_json(cached):
            return str(known)
        fingerprint = digest([_sum_of_row_hashes(self.stories()), _sum_of_row_hashes(self.posts())])
        if self.post_files:
            with suppress(OSError):  # A read-only home can still be inspected.
                write_json(cached, fingerprint)
        return fingerprint


def snapshot(home: Home, only: Sequence[str] | None = None) -> Snapshot:
    """What all sources, or `only` some, hold now."""
    chosen = sources(home) if only is None else only
    # Posts first: writers commit a story before its posts, so every post read has its story.
    posts = tuple(file for source in chosen for file in posts_table(home, source).files())
    stories = tuple(file for source in chosen for file in stories_table(home, source).files())
    return Snapshot(home, stories, posts)


def _scan(files: Sequence[str], schema: pl.Schema) -> pl.LazyFrame:
    if not files:
        return pl.LazyFrame(schema=schema)
    return pl.scan_parquet(list(files), glob=False, hive_partitioning=False)


def _sum_of_row_hashes(rows: pl.LazyFrame) -> int:
    # Polars' own hash may change with its version, and artifact versions must not.
    total = 0
    for batch in rows.collect_batches(chunk_size=5_000, maintain_order=False):
        for row in batch.select(pl.struct(pl.all()).struct.json_encode().cast(pl.Binary))[:, 0]:
            total += int.from_bytes(hashlib.sha256(row).digest())
    return total % 2**256
