"""Turn the BBCode left in an imported post into plain text with quote and mention spans."""

import re
from collections.abc import Callable

from warehouse.members.spans import Edit, Span, rewrite

_INLINE = "b|i|u|s|color|colour|size|font|url|sub|sup|mark|abbr"
_BLOCK = "quote|hider|spoiler|center|centre|left|right|justify|indent|h1|h2|h3|list|table|row|code"
_MEDIA = "img|youtube"
_PAIRED = f"{_INLINE}|{_BLOCK}|{_MEDIA}|cell"

# Whether a text needs `to_plain` at all; Polars reads this pattern.
MARKUP_SIGN = rf"(?i)\[(?:/(?:{_PAIRED})\]|@)"

_TAG = re.compile(rf"\[(/?)({_PAIRED})(?:[= ]([^\]\n]{{0,300}}))?\]", re.IGNORECASE)
_MENTION = re.compile(r"\[@([^\[\]\n]{1,60})\]")
_RULE_OR_ITEM = re.compile(r"\[(?:hr|\*)\]", re.IGNORECASE)
_BLOCKS = set(_BLOCK.split("|"))


def to_plain(text: str, is_member: Callable[[str], bool]) -> tuple[str, list[Span]]:
    """Tags that are never closed stay as text, as they do on a forum."""
    edits: list[Edit] = [(*found.span(), "\n") for found in _RULE_OR_ITEM.finditer(text)]
    spans: list[Span] = []
    for found in _MENTION.finditer(text):
        start, end = found.span()
        edits += (start, start + 1, ""), (end - 1, end, "")
        spans.append(Span(kind="mention", start=start + 1, end=end - 1, member=found[1].strip()))
    open_tags: dict[str, list[re.Match[str]]] = {}
    for tag in _TAG.finditer(text):
        name = tag[2].lower()
        if not tag[1]:
            open_tags.setdefault(name, []).append(tag)
        elif open_tags.get(name):
            opening = open_tags[name].pop()
            edits += _edits(text, name, opening, tag)
            if name == "quote" and opening.end() < tag.start():
                member = _quoted_member(opening[3] or "", is_member)
                spans.append(
                    Span(kind="quote", start=opening.end(), end=tag.start(), member=member)
                )
    text, spans = rewrite(text, spans, edits)
    margins = [(0, len(text) - len(text.lstrip()), ""), (len(text.rstrip()), len(text), "")]
    text, spans = rewrite(text, spans, margins)
    return text, sorted(spans, key=lambda span: (span["start"], -span["end"]))


def _edits(text: str, name: str, opening: re.Match[str], closing: re.Match[str]) -> list[Edit]:
    if name in _MEDIA.split("|"):
        return [(opening.start(), closing.end(), "")]
    if name not in _BLOCKS:
        return [(*opening.span(), ""), (*closing.span(), "\t" if name == "cell" else "")]
    title = f"{opening[3].strip()}\n" if name in ("hider", "spoiler") and opening[3] else ""
    return [
        (*opening.span(), _line_break(text, opening) + title),
        (*closing.span(), _line_break(text, closing)),
    ]


def _line_break(text: str, tag: re.Match[str]) -> str:
    beside = text[tag.start() - 1 : tag.start()] + text[tag.end() : tag.end() + 1]
    return "" if "\n" in beside else "\n"


def _quoted_member(source: str, is_member: Callable[[str], bool]) -> str | None:
    """The member in `@Ana`, `Ana;123`, `"Ana, post: 123"` or `"Ana" post_id=123`."""
    name = re.split(r'[;,"]', source.strip().removeprefix("author=").lstrip('"'))[0].strip()
    if name.startswith("@"):
        return name[1:] or None
    return name if name and is_member(name) else None
