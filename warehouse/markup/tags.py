"""The one list of markup tags. Python and Polars both read these patterns."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# BBCode, as phpBB, XenForo, vBulletin, MyBB, SMF, Invision and the Guild write it.
SPOILER_TAGS = _names("hider spoiler hide hidden ispoiler")
MENTION_TAGS = _names("mention user member")
# What stands between these is an address or a file's name.
MEDIA_TAGS = _names("img youtube video media audio attach attachment flash gallery")
BLOCK_TAGS = _names(
    "quote hider spoiler hide hidden center centre left right justify align indent "
    "h1 h2 h3 h4 h5 h6 heading list ul ol li table row tr code pre"
)
CELL_TAGS = _names("cell td th")
LINE_BREAK_TAGS = _names("hr br *")
INLINE_TAGS = _names(
    "b i u s strike color colour size font url iurl email sub sup mark abbr highlight glow shadow"
)
# These say that their text is no narration, so they stay in it.
TABLE_TALK_TAGS = _names("ooc roll dice")
BBCODE_TAGS = (
    SPOILER_TAGS
    | MENTION_TAGS
    | MEDIA_TAGS
    | BLOCK_TAGS
    | CELL_TAGS
    | LINE_BREAK_TAGS
    | INLINE_TAGS
)

HTML_BLOCKS = _names(
    "div hr ul ol li dl dt dd table thead tbody tr pre center h1 h2 h3 h4 h5 h6 footer header "
    "article section aside details summary figure figcaption"
)
HTML_SILENT = _names("script style iframe noscript svg video audio")
HTML_TAGS = (
    HTML_BLOCKS
    | HTML_SILENT
    | _names(
        "html head body a abbr b big blockquote br button cite code del em font i img ins mark p "
        "q s small span strike strong sub sup td th tt u wbr"
    )
)


def any_of(names: frozenset[str]) -> str:
    """A pattern for any of these names, in any letter case."""
    return (
        f"(?i:{'|'.join(sorted(names, key=lambda name: (-len(name), name))).replace('*', '[*]')})"
    )


# One tag that was left in a text. `[email]` and `[phone]` are also our masks.
_BRACKETED = any_of(BBCODE_TAGS - {"*", "hidden", "member", "user", "shadow", "mark"} | {"phone"})
MARKUP = rf"(?:\[/?{_BRACKETED}(?:=[^\[\]\n]*)?\]|</?{any_of(HTML_TAGS)} ?/?>)"
