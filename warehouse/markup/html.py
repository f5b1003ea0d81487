"""HTML as the plain text that a browser shows, with the places of its quotations and mentions."""

import re
from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from warehouse.markup.tags import HTML_BLOCKS, HTML_SILENT
from warehouse.members.spans import Span

MAX_NESTING = 200

# Parsing takes time in the square of the depth. With fewer tags than this it is quick anyhow.
_HARMLESS_TAGS = 10_000
_NESTING_TAG = re.compile(
    r"<(/?)(?!(?:br|hr|img|input|link|meta|wbr|p|li|td|th|tr|option)\b)[a-z]", re.IGNORECASE
)
_SOURCE_LINE_END = re.compile(r"\n[ \t\n]*")
_BLANK_LINES = re.compile(r"\n{3,}")
# Decoded text cannot hold a lone surrogate, so these mark spans until the text is final.
_OPEN, _CLOSE = "\ud800", "\ud801"
_MARK = re.compile(f"[{_OPEN}{_CLOSE}]")


class TooDeepError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"elements are nested more than {MAX_NESTING} deep")


class Marked(NamedTuple):
    """The kind of span that an element's text becomes, and the member whom it names."""

    kind: str
    member: str | None = None


# What an element means on one site: a span, a text that stands in its place, or nothing special.
Dialect = Callable[[LexborNode], Marked | str | None]


def parse_html(html: str) -> LexborHTMLParser:
    if html.count("<") > _HARMLESS_TAGS:
        depth = 0
        for tag in _NESTING_TAG.finditer(html):
            depth = max(0, depth - 1) if tag[1] else depth + 1
            # A page's own frame counts here, and not in the exact check of a post's body.
            if depth > 2 * MAX_NESTING:
                raise TooDeepError
    return LexborHTMLParser(html)


def html_text(
    root: LexborNode, dialect: Dialect, *, keep_lines: bool = False
) -> tuple[str, list[Span]]:
    """The text inside `root`. With `keep_lines`, the source's own line ends count too."""
    writer = _Writer(dialect)
    lines = writer.inside(root, 0, keep_lines).split("\n")
    text = _BLANK_LINES.sub("\n\n", "\n".join([line.strip() for line in lines]).strip())
    return _resolve_marks(text, writer.marks) if writer.marks else (text, [])


class _Writer:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.marks: list[Marked] = []

    def inside(self, parent: LexborNode, depth: int, pre: bool) -> str:
        parts: list[str] = []
        self._write_children(parent, parts, depth, pre)
        return "".join(parts)

    def _write_children(self, parent: LexborNode, parts: list[str], depth: int, pre: bool) -> None:
        if depth > MAX_NESTING:
            raise TooDeepError
        for node in parent.iter(include_text=True):
            if node.is_text_node:
                if text := node.text_content:
                    parts.append(text if pre else _SOURCE_LINE_END.sub(" ", text))
            elif node.tag == "br":
                parts.append("\n")
            elif node.is_element_node and node.tag not in HTML_SILENT:
                meaning = self.dialect(node)
                if meaning is None:
                    self._write_element(node, parts, depth + 1, pre)
                elif isinstance(meaning, Marked):
                    self._write_span(node, meaning, parts, depth + 1, pre)
                elif meaning:
                    parts.append(meaning)

    def _write_element(self, node: LexborNode, parts: list[str], depth: int, pre: bool) -> None:
        tag = node.tag
        if tag in HTML_BLOCKS:
            _end_line(parts)
            keeps_lines = pre or tag == "pre" or "pre-wrap" in (node.attrs.get("style") or "")
            self._write_children(node, parts, depth, keeps_lines)
            _end_line(parts)
        elif tag == "p":
            parts += ["\n\n", self.inside(node, depth, pre), "\n\n"]
        elif tag in ("td", "th"):
            parts += [self.inside(node, depth, pre).strip(), "\t"]
        elif tag == "button":
            # It opens a spoiler, and its label is the title.
            parts.append(self.inside(node, depth, pre).rstrip().removesuffix("[+]") or " ")
        else:
            self._write_children(node, parts, depth, pre)

    def _write_span(
        self, node: LexborNode, mark: Marked, parts: list[str], depth: int, pre: bool
    ) -> None:
        self.marks.append(mark)
        start = len(parts)
        if mark.kind == "quote":
            _end_line(parts)
            if text := self.inside(node, depth, pre).strip():
                parts += text, "\n"
        else:
            self._write_element(node, parts, depth, pre)
        written = "".join(parts[start:])
        if words := written.strip():
            # The marks go inside the white space, which is tidied later.
            parts[start:] = [written.replace(words, _OPEN + words + _CLOSE)]
        else:
            self.marks.pop()


def _end_line(parts: list[str]) -> None:
    if parts and not parts[-1].endswith("\n"):
        parts.append("\n")


def _resolve_marks(text: str, marks: list[Marked]) -> tuple[str, list[Span]]:
    spans: list[Span] = []
    unclosed: list[Span] = []
    for earlier_marks, found in enumerate(_MARK.finditer(text)):
        offset = found.start() - earlier_marks
        if found[0] == _OPEN:
            kind, member = marks[len(spans)]
            spans.append({"kind": kind, "start": offset, "end": offset, "member": member})
            unclosed.append(spans[-1])
        else:
            unclosed.pop()["end"] = offset
    return text.replace(_OPEN, "").replace(_CLOSE, ""), spans
