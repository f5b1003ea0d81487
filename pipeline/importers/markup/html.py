"""HTML, as forums show and store it, and the entities that are left in other text."""

import re
from html import unescape as unescape_any
from html.entities import html5

from selectolax.lexbor import LexborNode

from pipeline.importers.markup.mentions import links_to_member
from warehouse.markup.html import Marked, html_text, parse_html
from warehouse.markup.tags import HTML_TAGS, any_of
from warehouse.members.spans import Span

# Polars reads these two. Players put radio talk in angle brackets, so `<I see>` is no sign.
SIGN = rf"</{any_of(HTML_TAGS)}>|(?i:<(?:br|hr|p) ?/?>|<(?:img|a|p|div|br) [^<>]*=[\"'])|^<[rt]>"
ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});"

# A text that was escaped twice has `&amp;#39;`.
_ENTITY = re.compile(rf"&(?:amp;)*({ENTITY[1:]})")
_PHPBB_XML = re.compile(r"<([rt])>(.*)</\1>", re.DOTALL)
_NO_TAG = re.compile(
    rf"<(?!!--|!doctype|/?{any_of(HTML_TAGS)}\s*/?>|[a-z][\w:-]*\s[^<>]{{0,500}}=)", re.IGNORECASE
)
_PARAGRAPHS = re.compile(r"<(?:p|div|li|table)[ >]", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\n?<br ?/?>\n?", re.IGNORECASE)

# The classes that phpBB, XenForo, vBulletin, SMF, Invision, Discourse, MyBB and ProBoards use.
_QUOTE = {"quote", "bbcode_quote", "bbCodeQuote"}
_QUOTE_HEADING = {
    *("bbCodeBlock-title", "attribution", "bbcode_postedby", "quoteheader", "ipsQuote_citation"),
    "quote_header",
}
_SPOILER = {"spoiler", "bbCodeSpoiler", "bbCodeInlineSpoiler", "ipsSpoiler", "hider-panel"}
_MENTION = {"mention", "username", "b-bbcode-user", "bb-mention", "user-link"}
_ITALIC = {"text-italics", "bb-i", "mycode_i"}
_FURNITURE = _QUOTE_HEADING | {
    *("bbCodeBlock-expandLink", "quoteExpand", "ipsSpoiler_header", "codeheader", "onebox"),
    *("inline-attachment", "attachbox", "lightbox-wrapper", "ipsAttachLink", "attachment"),
    *("bbcode-attachment", "bbCodeBlock--unfurl", "signature"),
}
_AUTHOR_ATTRIBUTES = (
    "data-quote",
    "data-author",
    "data-ipsquote-username",
    "data-username",
    "author",
)
_CITED = re.compile(
    r"(?:Originally posted by|Quote from:) (.+?)"
    r"(?: View Post| on (?:\w+ \d|\d|Today|Yesterday).*)?$"
    r"|(?:\(.*\) ?)?(.+?) (?:wrote|said):",
    re.IGNORECASE,
)


def unescape(text: str) -> str:
    """Only whole entities count, so `?a=1&copy=2` and `R&D;` stay."""

    def character(entity: re.Match[str]) -> str:
        is_known = entity[1].startswith("#") or entity[1] in html5
        return unescape_any(f"&{entity[1]}") if is_known else entity[0].replace("&amp;", "&")

    return _ENTITY.sub(character, text)


def read(text: str, *, is_page: bool) -> tuple[str, list[Span]]:
    """Unless the text `is_page` source, it may be plain text with some tags in it."""
    xml = _PHPBB_XML.fullmatch(text)
    if xml and "<s>" in text:
        # Since 3.2, phpBB stores the BBCode as it was typed, with elements around it.
        return unescape(re.sub(r"<[^<>]*>", "", _LINE_BREAK.sub("\n", xml[2]))), []
    if not is_page and not xml:
        text = _NO_TAG.sub("&lt;", text)
    keep_lines = not (_PARAGRAPHS.search(text) or (is_page and _LINE_BREAK.search(text)))
    body = parse_html(_LINE_BREAK.sub("<br>", text) if keep_lines else text).body
    return html_text(body, _meaning, keep_lines=keep_lines) if body else ("", [])


def _meaning(node: LexborNode) -> Marked | str | None:
    tag, attributes, classes = node.tag, node.attributes, _classes(node)
    if tag == "blockquote" and "quote" in _classes(node.parent):
        return None  # Discourse puts one inside the element that names the member.
    if tag in ("blockquote", "quote") or classes & _QUOTE:
        return Marked("quote", _quoted_member(node))
    if _is_quote_heading(node) or classes & _FURNITURE or "data-excludequote" in attributes:
        return ""
    if tag == "p" and "codebox" in _classes(node.parent):
        return ""  # "Code: Select all"
    if tag == "a" or classes & _MENTION:
        shown = _words(node)
        if classes & _MENTION or links_to_member(attributes.get("href") or "", shown):
            return Marked("mention", shown.removeprefix("@"))
    if tag == "details" or classes & _SPOILER:
        return Marked("spoiler")
    if tag in ("i", "em") or classes & _ITALIC or "italic" in (attributes.get("style") or ""):
        return Marked("emphasis")
    return None


def _is_quote_heading(node: LexborNode) -> bool:
    parent = node.parent
    if node.tag in ("cite", "footer") and parent:
        return "blockquote" in (parent.tag, parent.parent and parent.parent.tag)
    classes = _classes(node)
    return bool(classes & _QUOTE_HEADING) or ("title" in classes and "quote" in _classes(parent))


def _quoted_member(quote: LexborNode) -> str | None:
    for name in _AUTHOR_ATTRIBUTES:
        if member := quote.attributes.get(name):
            return member.removeprefix("@")
    heading = _heading_in(quote)
    if heading is None and (before := quote.prev) and "quoteheader" in _classes(before):
        heading = before  # SMF 2.0
    if heading is None:
        return None
    label = _words(heading)[:200]
    cited = _CITED.match(label)
    return (cited[1] or cited[2] if cited else label).strip("@:— ") or None


def _heading_in(parent: LexborNode) -> LexborNode | None:
    """A quotation's own heading, not that of one inside it."""
    for child in parent.iter():
        if _is_quote_heading(child):
            return child
        if child.tag == "div" and not _classes(child) & _QUOTE and (found := _heading_in(child)):
            return found
    return None


def _classes(node: LexborNode | None) -> set[str]:
    return set((node.attrs.get("class") or "").split()) if node and node.is_element_node else set()


def _words(node: LexborNode) -> str:
    return " ".join(node.text().split())
