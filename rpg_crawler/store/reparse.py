"""Applies today's parser to archived pages."""

from rpg_crawler.faults import reason
from rpg_crawler.layout import PageKey
from rpg_crawler.store.local_copy import STORAGE_ERRORS, LocalCopy
from rpg_crawler.store.state import ONE_PAGE

_ARCHIVED = """FROM pages JOIN topics ON topics.id = topic
    WHERE removed_at IS NULL AND NOT missing AND coalesce(file, bad_file) IS NOT NULL"""


def archived_pages(copy: LocalCopy) -> list[PageKey]:
    """The pages of visible topics that have a copy."""
    return [PageKey(*row) for row in copy.state.run(f"SELECT topic, tab, page {_ARCHIVED}")]


def reparse_page(copy: LocalCopy, key: PageKey) -> None:
    """Try the copy that the parser once refused, since it is the later one, then the usable one."""
    query = f"SELECT * FROM pages WHERE {ONE_PAGE}"
    page = copy.state.run(query, key).fetchone()
    for file, offset, at in (
        (
            (page["bad_file"], page["bad_offset"], page["bad_at"]),
            (page["file"], page["offset"], page["read_at"]),
        )
        if page
        else ()
    ):
        if file is None:
            continue
        try:
            capture = copy.archive.read(file, offset)
            # A page that was found unchanged later was not archived again, but held as true then.
            copy.take(key, capture._replace(at=max(at or 0, capture.at)), stored=(file, offset))
            break
        except STORAGE_ERRORS:
            raise
        except Exception as error:
            path = key.path(copy.mirror.topic(key.topic)["root"])
            copy.problem(copy.state.get("site") + path, reason(error))
    copy.counts["pages"] += 1
    copy.checkpoint()
