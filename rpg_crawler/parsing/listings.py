"""The pages that list things: the home page, a forum, and the index of all tagged games."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rpg_crawler import layout
from rpg_crawler.faults import reason
from rpg_crawler.parsing import elements
from rpg_crawler.parsing.elements import MEMBER_LINK, Member, href, member_of, required, words

_TOTAL = ".col-sm-2 .text-muted"


class Forum(NamedTuple):
    path: str
    topics: int
    posts: int


class Latest(NamedTuple):
    post: int
    author: Member | None


@dataclass
class ListedTopic:
    topic: int
    root: str
    title: str
    starter: Member | None
    # Keyed by tab in the index. A forum gives one figure for all tabs, under the key "all".
    counts: dict[str, int] = field(default_factory=dict)
    latest: dict[str, Latest] = field(default_factory=dict)


class Listing(NamedTuple):
    rows: list[ListedTopic]
    next_path: str | None
    # Why a row is left out.
    flaw: str | None


def parse_home(html: str) -> dict[int, Forum]:
    tree = _whole_tree(html)
    forums: dict[int, Forum] = {}
    for title in tree.css(".forum-item-title, .subforum-item-title"):
        link = href(required(title, "a"))
        size = title.parent.css_first("small") if title.parent else None
        topics, posts, *_ = [*(elements.counts_in(size.text()) if size else []), 0, 0]
        if (number := layout.forum_id(link)) is not None:
            forums[number] = Forum(layout.path_of(link), topics, posts)
    if not forums:
        raise elements.missing(tree, ".forum-item-title")
    return forums


def parse_forum(html: str) -> Listing:
    tree = _whole_tree(html)
    items = _items(tree, "div.topic-item")
    # A topic that was moved away can leave a pointer behind, which has no count.
    topics = [item for item in items if item.css_first(_TOTAL)]
    if len(items) > 1 and not topics:
        raise elements.missing(tree, _TOTAL)
    return _listing(topics, _forum_row, _next_path(tree))


def parse_index(html: str) -> Listing:
    tree = _whole_tree(html)
    items = _items(tree, "div.topic-panel")
    # The site drops some rows after it has cut a page, so only an empty page is the last.
    return _listing(items, _index_row, _next_path(tree) if items else None)


def _listing(
    items: list[LexborNode], read: Callable[[LexborNode], ListedTopic], next_path: str | None
) -> Listing:
    rows, faults = [], []
    for item in items:
        try:
            rows.append(read(item))
        except Exception as error:
            faults.append(error)
    if faults and not rows:
        raise faults[0]
    return Listing(rows, next_path, reason(faults[0]) if faults else None)


def _forum_row(item: LexborNode) -> ListedTopic:
    row = _row(item, "a.topic-title-link")
    row.counts["all"] = elements.counts_in(required(item, _TOTAL).text())[0]
    _add_latest(row, "all", item.css_first(".latest-post"))
    return row


def _index_row(item: LexborNode) -> ListedTopic:
    row = _row(item, ".topic-panel-title a")
    links = required(item, ".first-page-links")
    tabs = [href(link).rpartition("/")[2] for link in links.css("a")]
    for tab, count in zip(tabs, elements.counts_in(links.text()), strict=True):
        row.counts[tab] = elements.slot_count(count)
        _add_latest(row, tab, item.css_first(f".latest-{tab}"))
    return row


def _whole_tree(html: str) -> LexborHTMLParser:
    elements.require_whole(html)
    return elements.tree_of(html)


def _items(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    required(tree, ".forum-tabs")
    items = tree.css(selector)
    if not items and tree.css_first('.list-group a[href^="/topics/"]'):
        raise elements.missing(tree, selector)
    return items


def _row(item: LexborNode, title_selector: str) -> ListedTopic:
    title = required(item, title_selector)
    link = layout.topic_link(href(title))
    if link is None:
        raise elements.missing(item, f"{title_selector}[href]")
    starter = item.css_first(f".list-group-item-text {MEMBER_LINK}")
    return ListedTopic(link.topic, link.root, words(title), member_of(starter) if starter else None)


def _add_latest(row: ListedTopic, tab: str, box: LexborNode | None) -> None:
    if box and (button := box.css_first('a.latest-post-btn[href^="/posts/"]')):
        author = box.css_first(MEMBER_LINK)
        post = elements.counts_in(href(button))[0]
        row.latest[tab] = Latest(post, member_of(author) if author else None)


def _next_path(tree: LexborHTMLParser) -> str | None:
    link = tree.css_first("ul.pager li:not(.disabled) a[rel=next]")
    return (layout.path_of(href(link)) or None) if link else None
