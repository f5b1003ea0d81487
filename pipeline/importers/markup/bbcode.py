"""BBCode, in the dialects of phpBB, XenForo, vBulletin, MyBB, SMF and Invision.

Forums add tags of their own, so any tag that is closed counts. One that is never closed stays as
text, as it does on a forum.
"""

import re

from pipeline.importers.markup.mentions import links_to_member
from warehouse.markup import tags
from warehouse.members.spans import MENTION, Edit, Span, rewrite

# phpBB 3.0 ends each tag with an id of the post, as in [b:3kq9x1ab] and [/list:u:3kq9x1ab].
_UID = r"(?::[0-9a-z]{1,10}){0,2}"
# Polars reads this pattern.
SIGN = (
    rf"(?i)\[(?:/[a-z][a-z0-9_]*{_UID}\]|@|(?:user|member|mention|attach\w*)="
    rf"|[hb]r\]|\*{_UID}\].*\n\[\*)"
)

_QUOTED = r"""=(?:"[^"\n]{0,300}"|'[^'\n]{0,300}')(?=[\] :;])"""
_ARGUMENTS = (
    rf"(?:(?==| \w+=)(?:{_QUOTED}|\[[^\[\]\n]*\]|[^\[\]\n]){{0,300}}+| [^\[\]\n]{{0,300}})?"
)
_TAG = re.compile(
    rf"\[(?P<closes>/?)(?P<name>[a-z][a-z0-9_]{{0,19}}|\*)(?P<uid>{_UID})"
    rf"(?P<arguments>{_ARGUMENTS})\]",
    re.IGNORECASE,
)
_GUILD_MENTION = re.compile(r"\[@([^\[\]\n]{1,60})\]")
_NAMED_VALUE = re.compile(r"(?:^=| (?:author|name|username|title)=)(.*)", re.IGNORECASE)
_FIRST_VALUE = re.compile(r"""(["'])(.*?)\1(?=[ ;]|$)|(.*?)(?: \w+=|$)""")
_AFTER_NAME = re.compile(r"[;,] ?(?:n?[0-9]+|\w+: ?\w+(?:,.*)?)$")
_ADDRESS_OR_ID = re.compile(
    r"\s*(?:https?://\S+|[0-9]+|(?=[\w-]{7})[A-Za-z_-]*[0-9][\w-]*|[\w-]+\.(?:jpe?g|png|gif))\s*"
)
_NUMBER = re.compile(r"=?[0-9]+")

Tag = re.Match[str]


def read(text: str, spans: list[Span]) -> tuple[str, list[Span]]:
    if "[" not in text:
        return text, spans
    edits: list[Edit] = []
    spans = list(spans)
    for found in _GUILD_MENTION.finditer(text):
        start, end = found.span()
        edits += (start, start + 1, ""), (end - 1, end, "")
        spans.append(Span(kind="mention", start=start + 1, end=end - 1, member=found[1].strip()))
    open_tags: dict[str, list[Tag]] = {}
    for tag in _TAG.finditer(text):
        name = tag["name"].lower()
        if name in tags.LINE_BREAK_TAGS and not tag["arguments"]:
            edits.append((*tag.span(), "" if tag["closes"] else "\n"))
        elif not tag["closes"]:
            open_tags.setdefault(name, []).append(tag)
        elif open_tags.get(name) and name not in tags.TABLE_TALK_TAGS:
            opening = open_tags[name].pop()
            argument = _argument(opening, tag)
            edits += _edits(text, name, argument, opening, tag)
            spans += _spans(text, name, argument, opening, tag)
    # MyBB and SMF place an attachment by its number alone.
    edits += [
        (*tag.span(), "")
        for name, unclosed in open_tags.items()
        for tag in unclosed
        if name.startswith("attach") and _NUMBER.fullmatch(tag["arguments"])
    ]
    lone = [
        tag
        for name in tags.MENTION_TAGS
        for tag in open_tags.get(name, ())
        if tag["arguments"].startswith("=")
    ]
    return _with_lone_mentions(text, spans, edits, lone) if lone else rewrite(text, spans, edits)


def _argument(opening: Tag, closing: Tag) -> str:
    """The value in `=Ana`, `="Ana" post_id=1`, `='Ana' pid='1'` or ` author=Ana date=1`."""
    arguments = opening["arguments"]
    if closing["uid"]:
        arguments = arguments.removesuffix(":" + closing["uid"].rpartition(":")[2])
    if named := _NAMED_VALUE.search(arguments):
        arguments = named[1]
    elif "=" in arguments:
        return ""
    value = _FIRST_VALUE.match(arguments.strip())
    return (value[2] or value[3] or "").strip() if value else ""


def _edits(text: str, name: str, argument: str, opening: Tag, closing: Tag) -> list[Edit]:
    is_unlisted = name not in tags.BBCODE_TAGS
    inside = opening.end(), closing.start()
    if name in tags.MEDIA_TAGS or (is_unlisted and _ADDRESS_OR_ID.fullmatch(text, *inside)):
        return [(opening.start(), closing.end(), "")]
    if name in tags.MENTION_TAGS and _NUMBER.fullmatch(text, *inside):
        return [(opening.start(), closing.end(), MENTION)]
    if name not in tags.BLOCK_TAGS:
        return [(*opening.span(), ""), (*closing.span(), "\t" if name in tags.CELL_TAGS else "")]
    before = _line_break(text, opening)
    if name in tags.SPOILER_TAGS and argument:
        before = (
            "\n" * (not text.endswith("\n", 0, opening.start())) + f"{_without_tags(argument)}\n"
        )
    return [
        (*opening.span(), before),
        (*closing.span(), _line_break(text, closing)),
    ]


def _line_break(text: str, tag: Tag) -> str:
    beside = text[tag.start() - 1 : tag.start()] + text[tag.end() : tag.end() + 1]
    return "" if "\n" in beside else "\n"


def _spans(text: str, name: str, argument: str, opening: Tag, closing: Tag) -> list[Span]:
    start, end = opening.start(), closing.start()
    member = None
    if name == "quote":
        kind, member = "quote", _AFTER_NAME.sub("", _without_tags(argument))
    elif name in tags.SPOILER_TAGS:
        kind = "spoiler"
    elif name == "i":
        kind = "emphasis"
    elif name in tags.MENTION_TAGS or name in ("url", "iurl"):
        shown = _without_tags(text[opening.end() : min(end, opening.end() + 300)])
        if name not in tags.MENTION_TAGS and not links_to_member(argument, shown):
            return []
        is_name = name in tags.MENTION_TAGS and argument and not argument.isdigit()
        kind, member = "mention", argument if is_name else shown
        start -= text.endswith("@", 0, start)
    else:
        return []
    return [Span(kind=kind, start=start, end=end, member=_handle(member))]


def _with_lone_mentions(
    text: str, spans: list[Span], edits: list[Edit], lone: list[Tag]
) -> tuple[str, list[Span]]:
    """Invision's [member='Ana'] has no closing tag. Its span goes on the `@` and what follows."""
    for tag in lone:
        start, end = tag.span()
        member = _handle(_argument(tag, tag))
        edits += (start, start + 1, "@"), (start + 1, end, member or MENTION[1:])
        spans.append(Span(kind="mention", start=start, end=end, member=member))
    return rewrite(text, spans, edits)


def _without_tags(text: str) -> str:
    """`Ana` for `[url=…]Ana[/url]`, and `[GM] Ana` as it is."""
    return _TAG.sub("", text).strip() if "[/" in text else text.strip()


def _handle(name: str | None) -> str | None:
    return None if not name or name.isdigit() else name.removeprefix("@") or None
