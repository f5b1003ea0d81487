"""What the parsers share: limits, required elements and the site's small formats."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rpg_crawler.faults import BadPage, UnknownLayout
from rpg_crawler.layout import MAX_SLOTS
from warehouse.markup.html import TooDeepError, parse_html

MEMBER_LINK = 'a[href^="/users/"]'


class Member(NamedTuple):
    slug: str
    name: str


def require_whole(html: str) -> None:
    if "</html>" not in html[-5_000:].lower():
        raise BadPage("the page is cut off or is not HTML")


def tree_of(html: str) -> LexborHTMLParser:
    try:
        return parse_html(html)
    except TooDeepError as error:
        raise BadPage(str(error)) from None


def required(parent: LexborHTMLParser | LexborNode, selector: str) -> LexborNode:
    node = parent.css_first(selector)
    if node is None:
        raise missing(parent, selector)
    return node


def missing(parent: LexborHTMLParser | LexborNode, selector: str) -> BadPage:
    if parent.css_first("input[type=password]"):
        return BadPage("the site shows a login page")
    return UnknownLayout(f"the required element `{selector}` is gone")


def href(link: LexborNode) -> str:
    return link.attrs.get("href") or ""


def words(node: LexborNode, *, deep: bool = True) -> str:
    return " ".join(node.text(deep=deep).split())


def member_of(link: LexborNode) -> Member:
    return Member(href(link).removeprefix("/users/"), words(link))


def counts_in(text: str) -> list[int]:
    """The whole numbers in a text, which the site writes with commas from 1,000."""
    found = [int(number.replace(",", "")) for number in re.findall(r"[0-9][0-9,]{0,18}", text)]
    if not found:
        raise BadPage("a count has no number in it")
    return found


def slot_count(number: int) -> int:
    if number > MAX_SLOTS:
        raise BadPage(f"a tab claims more than {MAX_SLOTS:,} posts")
    return number
