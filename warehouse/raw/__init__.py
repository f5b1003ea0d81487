"""Raw data: what the crawler and the importers store, before any rule has read it."""

from warehouse.raw.delta import DamagedTableError, RawTable, conform
from warehouse.raw.tables import (
    CRAWL_SOURCE,
    HISTORY,
    POST_CONTENT,
    POSTS,
    REACTIONS,
    SPAN,
    STORIES,
    STORY_CONTENT,
    TIME,
    Snapshot,
    posts_table,
    record_terms,
    snapshot,
    sources,
    stories_table,
)

__all__ = [
    "CRAWL_SOURCE",
    "HISTORY",
    "POSTS",
    "POST_CONTENT",
    "REACTIONS",
    "SPAN",
    "STORIES",
    "STORY_CONTENT",
    "TIME",
    "DamagedTableError",
    "RawTable",
    "Snapshot",
    "conform",
    "posts_table",
    "record_terms",
    "snapshot",
    "sources",
    "stories_table",
]
