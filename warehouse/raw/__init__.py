"""Raw data: what the crawler and the importers store, before any rule has read it."""

from warehouse.raw.tables import (
    CRAWL_SOURCE,
    POST_CONTENT,
    POSTS,
    SPAN,
    STORIES,
    STORY_CONTENT,
    TIME,
    RawTable,
    Snapshot,
    posts_table,
    snapshot,
    sources,
    stories_table,
)

__all__ = [
    "CRAWL_SOURCE",
    "POSTS",
    "POST_CONTENT",
    "SPAN",
    "STORIES",
    "STORY_CONTENT",
    "TIME",
    "RawTable",
    "Snapshot",
    "posts_table",
    "snapshot",
    "sources",
    "stories_table",
]
