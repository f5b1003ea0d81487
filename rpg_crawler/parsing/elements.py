"""What the parsers share: limits, required elements and the site's small formats."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rpg_crawler.faults import BadPage
from rpg_crawler.layout import MAX_NESTING, MAX_SLOTS

TOO_DEEP = f"elements are nested more than {MAX_NESTING} deep"
MEMBER_LINK = 'a[href^="/users/"]'

# Parsing takes time in the square of the depth. With fewer tags than this it is quick anyhow.
_HARMLESS_TAGS = 10_000
_NESTING_TAG = re.compile(
    r"<(/?)(?!(?:br|hr|img|input|link|meta|wbr|p|li|td|th|tr|option)\b)[a-z]", re.IGNORECASE
)


class Member(NamedTuple):
    slug: str
    name: str


def require_whole(html: str) -> None:
    if "</html>" not in html[-5_000:].lower():
        raise BadPage("the page is cut off or is not HTML")


def tree_of(html: str) -> LexborHTMLParser:
    if html.count("<") > _HARMLESS_TAGS:
        depth = 0
        for tag in _NESTING_TAG.finditer(html):
            depth = max(0, depth - 1) if tag[1] else depth + 1
            # The page's own frame counts here, and not in the exact check of a post's body.
            if depth > 2 * MAX_NESTING:
                raise BadPage(TOO_DEEP)
    return LexborHTMLParser(html)


def required(parent: LexborHTMLParser | LexborNode, selector: str) -> LexborNode:
    node = parent.css_first(selector)
    if node is None:
        raise missing(parent, selector)
    return node


def missing(parent: LexborHTMLParser | LexborNode, selector: str) -> BadPage:
    if parent.css_first("input[type=password]"):
        return BadPage("the site shows a login page")
    return BadPage(f"the required element `{selector}` is gone")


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
