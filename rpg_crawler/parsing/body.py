"""A post's body as plain text, with the places of its quotes, mentions, hiders and italics."""

import re
from functools import cache
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborNode

from rpg_crawler.faults import BadPage
from rpg_crawler.parsing.elements import href, required, tree_of, words
from warehouse.markup.html import Marked, TooDeepError, html_text
from warehouse.members.spans import Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SMILIE = re.compile(r"/smilies/(\w+)\.\w+")


def plain_text(body: LexborNode) -> tuple[str, list[Span]]:
    """The text of a `.post-content` element, or of a part of one."""
    if "post-body" in _classes(body):
        body = required(tree_of(_markdown().render(body.text())), "body")
    try:
        return html_text(body, _meaning)
    except TooDeepError as error:
        raise BadPage(str(error)) from None


def quote_source(quote: LexborNode) -> LexborNode | None:
    """A quote's closing footer or, in posts from before 2015, its opening citation."""
    return next((child for child in quote.iter() if child.tag in ("footer", "cite")), None)


def source_name(source: LexborNode) -> str:
    return words(source).removesuffix(" said:").removeprefix("@")


def _meaning(node: LexborNode) -> Marked | str | None:
    tag, classes = node.tag, _classes(node)
    if tag == "img":
        # The site turns ":Nat" into a picture even inside "Name:Natalia".
        smilie = _SMILIE.fullmatch(node.attrs.get("src") or "")
        return f":{smilie[1]}" if smilie else ""
    if tag == "blockquote":
        return Marked("quote", _quoted_member(node))
    if tag in ("footer", "cite") and node.parent and node.parent.tag == "blockquote":
        return ""
    if "bb-mention" in classes and href(node).startswith("/users/"):
        return Marked("mention", words(node).removeprefix("@"))
    if "hider-panel" in classes:
        return Marked("spoiler")
    return Marked("emphasis") if "bb-i" in classes or tag in ("i", "em") else None


def _classes(node: LexborNode) -> list[str]:
    return (node.attrs.get("class") or "").split()


def _quoted_member(quote: LexborNode) -> str | None:
    source = quote_source(quote)
    if source is None:
        return None
    if mention := source.css_first("a.bb-mention"):
        return source_name(mention)
    # A footer in plain words may as well name a character or a poet.
    label = words(source)
    return source_name(source) if label.startswith("@") or label.endswith(" said:") else None


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Numbered lines keep their numbers and indented paragraphs stay prose.
    return MarkdownIt("commonmark", {"html": False, "breaks": True}).disable(["list", "code"])
