"""One page of a topic's tab."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rpg_crawler import layout
from rpg_crawler.faults import BadPage
from rpg_crawler.layout import SLOT_END, SLOTS_PER_PAGE, SLOTS_START, PageKey
from rpg_crawler.parsing import elements
from rpg_crawler.parsing.body import plain_text
from rpg_crawler.parsing.elements import Member, href, member_of, required, words
from warehouse.members.spans import Span

# Raise it when a change here or in `body` alters what a stored page yields.
PARSER_VERSION = 1

POST = 'div.post[id^="post-"]'
AUTHOR = f".panel-heading {elements.MEMBER_LINK}"
GAME_MASTER = ".topic-page-header .label-primary + a"
HEADING = "h2.topic-heading > a"
_SLOT = "object[data-slot]"
_DATES = ".panel-heading abbr.ago"
_BODY = ".post-content"

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_DATE = re.compile(rf"(\d\d?) ({'|'.join(_MONTHS)}) (\d{{4}}) (\d\d?):(\d\d)")


class ShownPost(NamedTuple):
    id: int
    position: int
    author: Member | None
    posted_at: int
    edited_at: int | None
    text: str
    spans: list[Span]
    html: str


@dataclass
class TopicPage:
    key: PageKey
    root: str
    title: str
    forum: int
    is_game: bool
    tags: list[str]
    game_master: Member | None
    # Slots in each tab. Empty where the forum shows no tabs, as for a game that was moved out.
    counts: dict[str, int]
    last_page: int
    # Slots on this page, hidden posts included. None if they cannot be counted.
    slots: int | None
    posts: list[ShownPost]

    def shortfall(self) -> str | None:
        """Why the page cannot be the whole of what the site says it holds."""
        if self.key.tab in self.counts:
            expected = layout.slots_on(self.key.page, self.counts[self.key.tab])
        else:
            expected = SLOTS_PER_PAGE if self.key.page < self.last_page else 0
        if self.slots is not None and self.slots < expected:
            return f"the thread is short: this page has {self.slots} of its {expected} posts"
        return None


@dataclass(slots=True)
class _Parts:
    """The elements of one post."""

    node: LexborNode
    slot: int
    dates: list[LexborNode]
    author: LexborNode | None = None
    body: LexborNode | None = None


def parse_topic_page(html: str, zone: tzinfo) -> TopicPage:
    elements.require_whole(html)
    pieces = html.split(SLOT_END)
    # The end of an <object> closes all that is open in it, so one post's broken tags stay in its
    # slot. Parsing each slot apart would do the same, at twice the cost.
    tree = elements.tree_of(f"<object data-slot>{'</object><object data-slot>'.join(pieces)}")
    page = _header(required(tree, _SLOT))
    if not page.is_game:
        return page
    posts = _find_posts(tree)
    # A hidden post leaves nothing behind, so a slot with anything in it holds one that we miss.
    filled = {slot for slot, piece in enumerate(pieces[1:-1], 1) if "<div" in piece}
    if not filled <= {parts.slot for parts in posts}:
        raise elements.missing(tree, POST)
    position = first = (page.key.page - 1) * SLOTS_PER_PAGE
    for parts in posts:
        if is_zeroth(parts.node):
            page.posts.append(_post(parts, -1, zone))
        else:
            position = max(position, first + parts.slot)
            page.posts.append(_post(parts, position, zone))
            position += 1
    if len(pieces) > 1 or SLOTS_START in html:
        page.slots = max(len(pieces) - 1, position - first)
    return page


def _find_posts(tree: LexborHTMLParser) -> list[_Parts]:
    """One query for the whole page, which is several times quicker than four for each post."""
    posts: list[_Parts] = []
    slot, current = -1, None
    for node in tree.css(f"{_SLOT}, {POST}, {_DATES}, {AUTHOR}, {_BODY}"):
        tag = node.tag
        if tag == "object":
            slot, current = slot + 1, None
        elif (node.id or "").startswith("post-"):
            posts.append(current := _Parts(node, slot, []))
        elif tag == "abbr" or tag == "a":
            if current and tag == "abbr":
                current.dates.append(node)
            elif current and current.author is None:
                current.author = node
        elif current:
            current.body, current = node, None
        else:
            raise elements.missing(tree, POST)
    return posts


def is_zeroth(post: LexborNode) -> bool:
    return "zeroth-post" in (post.attrs.get("class") or "")


def post_number(post: LexborNode) -> int:
    return int((post.id or "").removeprefix("post-"))


def _header(tree: LexborNode) -> TopicPage:
    heading = required(tree, HEADING)
    link = layout.topic_link(href(heading))
    crumbs = tree.css("ol.breadcrumb a")
    forum = layout.forum_id(href(crumbs[-1])) if crumbs else None
    if link is None or forum is None:
        raise elements.missing(tree, "ol.breadcrumb a" if link else f"{HEADING}[href]")
    label = heading.css_first(".post-type-label")
    tab = words(label).strip("[]").lower() if label else "ooc"
    if tab not in layout.TABS:
        raise BadPage("the heading names a tab that is not ic, ooc or char")
    number = heading.css_first("small")
    page = elements.counts_in(number.text())[0] if number else 1
    last = tree.css_first("ul.pager a[rel=last]")
    last_link = layout.topic_link(href(last)) if last else None
    last_page = max(page, last_link.page if last_link else 1)
    elements.slot_count(last_page * SLOTS_PER_PAGE)
    master = member_of(required(tree, GAME_MASTER)) if label else None
    return TopicPage(
        key=PageKey(link.topic, tab, page),
        root=link.root,
        title=words(heading, deep=False),
        forum=forum,
        is_game=label is not None,
        tags=[words(tag) for tag in tree.css(".topic-page-header li[data-toggle] > span.label")],
        game_master=master if master and master.slug else None,
        counts=_tab_counts(required(tree, ".topic-tabs")),
        last_page=last_page,
        slots=None,
        posts=[],
    )


def _tab_counts(tabs: LexborNode) -> dict[str, int]:
    counts = {}
    for link in tabs.css('a[id$="-tab-link"]'):
        if (tab := (link.id or "").removesuffix("-tab-link")) in layout.TABS:
            badge = required(link, ".badge").text()
            counts[tab] = elements.slot_count(elements.counts_in(badge)[0])
    return counts


def _post(parts: _Parts, position: int, zone: tzinfo) -> ShownPost:
    if parts.body is None or not parts.dates:
        raise elements.missing(parts.node, _DATES if parts.body else _BODY)
    if parts.author is None and position >= 0:
        raise elements.missing(parts.node, AUTHOR)
    text, spans = plain_text(parts.body)
    return ShownPost(
        post_number(parts.node),
        position,
        member_of(parts.author) if parts.author and position >= 0 else None,
        _seconds(parts.dates[0], zone),
        _seconds(parts.dates[1], zone) if len(parts.dates) > 1 else None,
        text,
        spans,
        parts.body.inner_html or "",
    )


def _seconds(date: LexborNode, zone: tzinfo) -> int:
    match = _DATE.fullmatch(date.attrs.get("title") or "")
    if not match:
        raise BadPage("a post's date is not in the form `1 Dec 2026 15:45`")
    day, month, year, hour, minute = match.groups()
    fields = int(year), _MONTHS.index(month) + 1, int(day), int(hour), int(minute)
    return int(datetime(*fields, tzinfo=zone).timestamp())
