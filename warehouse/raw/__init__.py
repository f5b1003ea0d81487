"""Raw data: what the crawler and the importers store, before any rule has read it."""

from warehouse.raw.delta import DamagedTableError, RawTable
from warehouse.raw.tables import (
    CRAWL_SOURCE,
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
    "posts_table",
    "record_terms",
    "snapshot",
    "sources",
    "stories_table",
]
