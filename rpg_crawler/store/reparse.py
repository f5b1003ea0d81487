"""Applies today's parser to archived pages."""

from rpg_crawler.faults import reason
from rpg_crawler.layout import PageKey
from rpg_crawler.store.archive import Place
from rpg_crawler.store.frontier import ODD_AFTER
from rpg_crawler.store.local_copy import STORAGE_ERRORS, LocalCopy
from rpg_crawler.store.state import ONE_PAGE

_ARCHIVED = """FROM pages JOIN topics ON topics.id = topic
    WHERE removed_at IS NULL AND NOT missing AND coalesce(file, bad_file) IS NOT NULL"""


def archived_pages(copy: LocalCopy) -> list[PageKey]:
    """The pages of visible topics that have a copy."""
    return [PageKey(*row) for row in copy.state.run(f"SELECT topic, tab, page {_ARCHIVED}")]


def reparse_page(copy: LocalCopy, key: PageKey) -> None:
    """Try the copy that the parser once refused, since it is the later one, then the usable one."""
    page = copy.state.run(f"SELECT * FROM pages WHERE {ONE_PAGE}", key).fetchone()
    for columns in (("bad_file", "bad_offset", "bad_at"), ("file", "offset", "read_at")):
        if not page or page[columns[0]] is None:
            continue
        file, offset, at = (page[column] for column in columns)
        was_taken, fault = False, None
        try:
            capture = copy.archive.read(file, offset)
            # A page that was found unchanged later was not archived again, but held as true then.
            capture = capture._replace(at=max(at or 0, capture.at))
            fault = copy.take(key, capture, stored=Place(file, offset), is_news=False)
            was_taken = True
        except STORAGE_ERRORS:
            raise
        except Exception as error:
            fault = reason(error)
        if fault and page["failed"] < ODD_AFTER:
            path = key.path(copy.mirror.topic(key.topic)["root"])
            copy.problem(copy.state.get("site") + path, fault)
        if was_taken:
            break
    for item in copy.take_items():
        copy.store_post(item)
    copy.counts["pages"] += 1
    copy.checkpoint()
