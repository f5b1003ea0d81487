"""A post's body as plain text, with the places of its quotes and mentions."""

import re
from functools import cache
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborNode

from rpg_crawler.faults import BadPage
from rpg_crawler.layout import MAX_NESTING
from rpg_crawler.parsing.elements import TOO_DEEP, href, required, tree_of, words
from warehouse.members.spans import Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_BLOCKS = frozenset(
    "div hr ul ol li dl dt dd table thead tbody tr pre center h1 h2 h3 h4 h5 h6 footer".split()  # noqa: SIM905
)
_SILENT = frozenset({"script", "style", "iframe", "noscript", "-comment"})
_SMILIE = re.compile(r"/smilies/(\w+)\.\w+")
_BLANK_LINES = re.compile(r"\n{3,}")
# Decoded text cannot hold a lone surrogate, so these mark spans until the text is final.
_OPEN, _CLOSE = "\ud800", "\ud801"
_MARK = re.compile(f"[{_OPEN}{_CLOSE}]")


def plain_text(body: LexborNode) -> tuple[str, list[Span]]:
    """The text of a `.post-content` element, or of a part of one."""
    if "post-body" in (body.attrs.get("class") or "").split():
        body = required(tree_of(_markdown().render(body.text())), "body")
    writer = _Writer()
    text = "\n".join([line.strip() for line in writer.inside(body, 0, False).split("\n")]).strip()
    if "\n\n\n" in text:
        text = _BLANK_LINES.sub("\n\n", text)
    return _resolve_marks(text, writer.spans) if writer.spans else (text, [])


def quote_source(quote: LexborNode) -> LexborNode | None:
    """A quote's closing footer or, in posts from before 2015, its opening citation."""
    return next((child for child in quote.iter() if child.tag in ("footer", "cite")), None)


def source_name(source: LexborNode) -> str:
    return words(source).removesuffix(" said:").removeprefix("@")


class _Writer:
    def __init__(self) -> None:
        self.spans: list[tuple[str, str | None]] = []

    def inside(self, parent: LexborNode, depth: int, preformatted: bool) -> str:
        parts: list[str] = []
        self._write(parent, parts, depth, preformatted)
        return "".join(parts)

    def _write(self, parent: LexborNode, parts: list[str], depth: int, pre: bool) -> None:
        if depth > MAX_NESTING:
            raise BadPage(TOO_DEEP)
        depth += 1
        for node in parent.iter(include_text=True):
            tag = node.tag
            if tag == "-text":
                if text := node.text_content:
                    parts.append(text if pre else text.replace("\n", " "))
            elif tag == "br":
                parts.append("\n")
            elif tag == "span" or tag == "font":
                self._write(node, parts, depth, pre)
            elif tag in _BLOCKS:
                if tag == "footer" and parent.tag == "blockquote":
                    continue
                _end_line(parts)
                keeps_lines = pre or tag == "pre" or "pre-wrap" in (node.attrs.get("style") or "")
                self._write(node, parts, depth, keeps_lines)
                _end_line(parts)
            elif tag not in _SILENT and not (tag == "cite" and parent.tag == "blockquote"):
                self._write_other(node, parts, depth, pre)

    def _write_other(self, node: LexborNode, parts: list[str], depth: int, pre: bool) -> None:
        tag = node.tag
        if tag == "img":
            # The site turns ":Nat" into a picture even inside "Name:Natalia".
            if smilie := _SMILIE.fullmatch(node.attrs.get("src") or ""):
                parts.append(f":{smilie[1]}")
        elif tag == "p":
            parts += ["\n\n", self.inside(node, depth, pre), "\n\n"]
        elif tag in ("td", "th"):
            parts += [self.inside(node, depth, pre).strip(), "\t"]
        elif tag == "button":
            parts.append(self.inside(node, depth, pre).rstrip().removesuffix("[+]") or " ")
        elif tag == "blockquote":
            _end_line(parts)
            self._write_span(node, parts, depth, pre, "quote", _quoted_member(node))
            _end_line(parts)
        elif tag == "a" and _is_mention(node):
            self._write_span(node, parts, depth, pre, "mention", words(node).removeprefix("@"))
        else:
            self._write(node, parts, depth, pre)

    def _write_span(
        self,
        node: LexborNode,
        parts: list[str],
        depth: int,
        pre: bool,
        kind: str,
        member: str | None,
    ) -> None:
        self.spans.append((kind, member))
        if text := self.inside(node, depth, pre).strip():
            parts.append(_OPEN + text + _CLOSE)
        else:
            self.spans.pop()


def _end_line(parts: list[str]) -> None:
    if parts and not parts[-1].endswith("\n"):
        parts.append("\n")


def _is_mention(link: LexborNode) -> bool:
    return "bb-mention" in (link.attrs.get("class") or "") and href(link).startswith("/users/")


def _quoted_member(quote: LexborNode) -> str | None:
    source = quote_source(quote)
    if source is None:
        return None
    if mention := source.css_first("a.bb-mention"):
        return source_name(mention)
    # A footer in plain words may as well name a character or a poet.
    label = words(source)
    return source_name(source) if label.startswith("@") or label.endswith(" said:") else None


def _resolve_marks(text: str, labels: list[tuple[str, str | None]]) -> tuple[str, list[Span]]:
    spans: list[Span] = []
    unclosed: list[Span] = []
    for earlier_marks, mark in enumerate(_MARK.finditer(text)):
        offset = mark.start() - earlier_marks
        if mark[0] == _OPEN:
            kind, member = labels[len(spans)]
            spans.append({"kind": kind, "start": offset, "end": offset, "member": member})
            unclosed.append(spans[-1])
        else:
            unclosed.pop()["end"] = offset
    return text.replace(_OPEN, "").replace(_CLOSE, ""), spans


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Numbered lines keep their numbers and indented paragraphs stay prose.
    return MarkdownIt("commonmark", {"html": False, "breaks": True}).disable(["list", "code"])
