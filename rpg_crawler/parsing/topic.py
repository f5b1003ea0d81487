"""One page of a topic's tab."""

import re
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rpg_crawler import layout
from rpg_crawler.faults import BadPage, UnknownLayout, reason
from rpg_crawler.layout import SLOT_END, SLOTS_PER_PAGE, SLOTS_START, PageKey
from rpg_crawler.parsing import elements
from rpg_crawler.parsing.body import plain_text
from rpg_crawler.parsing.cleaning import clean
from rpg_crawler.parsing.elements import Member, href, member_of, required, words
from warehouse.members.spans import Span

# Raise it when a change here or in `body` alters what a stored page yields.
PARSER_VERSION = 2

POST = 'div.post[id^="post-"]'
AUTHOR = f".panel-heading {elements.MEMBER_LINK}"
GAME_MASTER = ".topic-page-header .label-primary + a"
HEADING = "h2.topic-heading > a"
_SLOT = "object[data-slot]"
_DATES = ".panel-heading abbr.ago"
_BODY = ".post-content"
_RATINGS = ".post-rating-list"
_RATING = re.compile(r"([0-9][0-9,]{0,8})x\s+([A-Za-z]+)")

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
    # Each has a `kind` (like, laugh or thank) and a `count`.
    reactions: list[dict[str, str | int]]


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
    posts: list[ShownPost] = field(default_factory=list)
    # What was wrong with single parts of it, and the posts that are left out for that reason.
    faults: list[str] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)
    # Slots that hold something in which no post can be found.
    unread_slots: int = 0

    def is_sound(self) -> bool:
        """Whether it shows that the parser still knows the site's posts."""
        return bool(self.posts) and not self.faults

    def flaw(self) -> str | None:
        return self.faults[0] if self.faults else self.shortfall()

    def shortfall(self) -> str | None:
        """Why the page cannot be the whole of what the site says it holds."""
        if self.unread_slots:
            return self.faults[0]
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
    ratings: LexborNode | None = None


def parse_topic_page(html: str, zone: tzinfo) -> TopicPage:
    elements.require_whole(html)
    pieces = clean(html).split(SLOT_END)
    # The end of an <object> closes all that is open in it, so one post's broken tags stay in its
    # slot. Parsing each slot apart would do the same, at twice the cost.
    tree = elements.tree_of(f"<object data-slot>{'</object><object data-slot>'.join(pieces)}")
    page = _header(required(tree, _SLOT))
    if not page.is_game:
        return page
    posts, stray = _find_posts(tree)
    # A hidden post leaves nothing behind, so a slot with anything in it holds one that we miss.
    filled = {slot for slot, piece in enumerate(pieces[1:-1], 1) if "<div" in piece}
    faults: list[Exception] = [
        elements.missing(tree, POST) for _ in stray | (filled - {parts.slot for parts in posts})
    ]
    page.unread_slots = len(faults)
    position = first = (page.key.page - 1) * SLOTS_PER_PAGE
    for parts in posts:
        slot = -1 if is_zeroth(parts.node) else max(position, first + parts.slot)
        position = max(position, slot + 1)
        try:
            page.posts.append(_post(parts, slot, zone))
            if parts.author is None and slot >= 0:
                faults.append(elements.missing(parts.node, AUTHOR))
        except Exception as error:
            page.unread.append(post_number(parts.node))
            faults.append(error)
    # One odd post costs no other. Where all are odd, it is the page that we cannot read.
    if len(faults) >= max(2, page.unread_slots + sum(not is_zeroth(p.node) for p in posts)):
        raise faults[0]
    page.faults += map(reason, faults)
    if len(pieces) > 1 or SLOTS_START in html:
        page.slots = max(len(pieces) - 1, position - first)
    return page


def _find_posts(tree: LexborHTMLParser) -> tuple[list[_Parts], set[int]]:
    """The posts, and the slots with a body that is in no post."""
    posts: list[_Parts] = []
    stray: set[int] = set()
    slot, current = -1, None
    for node in tree.css(f"{_SLOT}, {POST}, {_DATES}, {AUTHOR}, {_BODY}, {_RATINGS}"):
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
        elif "post-rating-list" in (node.attrs.get("class") or ""):
            if posts and posts[-1].slot == slot:
                posts[-1].ratings = node
        elif current:
            current.body, current = node, None
        else:
            stray.add(slot)
    return posts, stray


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
    link_to_master = tree.css_first(GAME_MASTER) if label else None
    master = member_of(link_to_master) if link_to_master else None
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
        faults=[str(elements.missing(tree, GAME_MASTER))] if label and not master else [],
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
    text, spans = plain_text(parts.body)
    ratings = _RATING.findall(words(parts.ratings, deep=False)) if parts.ratings else []
    return ShownPost(
        post_number(parts.node),
        position,
        member_of(parts.author) if parts.author and position >= 0 else None,
        _seconds(parts.dates[0], zone),
        _seconds(parts.dates[1], zone) if len(parts.dates) > 1 else None,
        text,
        spans,
        parts.body.inner_html or "",
        [{"kind": kind.lower(), "count": int(count.replace(",", ""))} for count, kind in ratings],
    )


def _seconds(date: LexborNode, zone: tzinfo) -> int:
    match = _DATE.fullmatch(date.attrs.get("title") or "")
    if not match:
        raise UnknownLayout("a post's date is not in the form `1 Dec 2026 15:45`")
    day, month, year, hour, minute = match.groups()
    fields = int(year), _MONTHS.index(month) + 1, int(day), int(hour), int(minute)
    return int(datetime(*fields, tzinfo=zone).timestamp())
