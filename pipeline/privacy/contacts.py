"""Patterns that point to a person whoever they are: addresses, numbers, mentions, profile links.

No mask spans a line break, so a text keeps its lines.
"""

import polars as pl

from warehouse.members.spans import MENTION

_EDGE = r"(?-u:\b)"
_DOMAIN_END = r"(?:com|net|org|edu|co\.uk)"
_AT = r" ?[(\[{] ?(?:at|@) ?[)\]}] ?"
_DOT = r"(?: ?[(\[{] ?dot ?[)\]}] ?| dot )"
_BIG_HOSTS = r"(?:gmail|hotmail|yahoo|outlook|icloud|protonmail|aol)"

_EMAIL = "|".join(
    (
        r"\w[\w.%+'-]*@[\w-]+(?:\.[\w-]+)*\.\p{L}{2,}",
        rf"(?i:\w[\w.%+-]*{_AT}[\w-]+(?:(?:{_DOT}|\.)[a-z]{{2,}})+)",
        rf"(?i:\w[\w.%+-]*(?: at | ?@ ?){_BIG_HOSTS}(?:{_DOT}| ?\. ?){_DOMAIN_END}{_EDGE})",
        rf"(?i:\w[\w.%+-]*(?: at | ?@ ?)[\w-]+{_DOT}{_DOMAIN_END}{_EDGE})",
    )
)
_PHONE = "|".join(
    (
        # International, North American, then national forms that start with a trunk 0.
        rf"\+[1-9][0-9]{{0,2}}[ .-]?(?:\([0-9]{{1,4}}\)[ .-]?[0-9]{{2}}|[0-9](?:[ .-]?[0-9]){{2}})"
        rf"(?:[ .-]?[0-9]){{4,9}}{_EDGE}",
        rf"(?:{_EDGE}1[ .-]?)?\([0-9]{{3}}\)[ .-]?[0-9]{{3}}[ .-]?[0-9]{{4}}{_EDGE}",
        rf"{_EDGE}(?:1[ .-])?[0-9]{{3}}[ .-][0-9]{{3}}[ .-][0-9]{{4}}{_EDGE}",
        rf"{_EDGE}1?[2-9][0-9]{{2}}[2-9][0-9]{{6}}{_EDGE}",
        rf"(?:\(0[1-9][0-9]{{0,3}}\)|{_EDGE}0[1-9][0-9]{{0,3}})"
        rf"[ /-]?[0-9]{{3,4}}[ -]?[0-9]{{3,4}}{_EDGE}",
        rf"{_EDGE}0[1-9](?:[ .-][0-9]{{2}}){{4}}{_EDGE}",
    )
)
# Seven digits look like a range ("100-1000") unless the words before them say otherwise.
_LOCAL_PHONE = (
    rf"({_EDGE}(?i:call|text|ring|phone|tel|cell|mobile|whatsapp|number)[^0-9\n]{{1,15}})"
    rf"[0-9]{{3}}[ .-][0-9]{{4}}{_EDGE}"
)

# Each rule is a cheap sign that it may apply, its pattern, and what replaces a match.
_MAYBE_EMAIL = (
    r"@|[(\[{] ?(?:at|AT|At|dot|DOT)| dot | DOT |mail ?\.|(?:yahoo|outlook|icloud|aol) ?\."
)
_MAYBE_PHONE = r"[0-9][ .-]?[0-9][ .-]?[0-9][ .-]?[0-9][ .-]?[0-9][ .-]?[0-9]"
_RULES = (
    (_MAYBE_EMAIL, _EMAIL, "[email]"),
    (_MAYBE_PHONE, _PHONE, "[phone]"),
    (_MAYBE_PHONE, _LOCAL_PHONE, "${1}[phone]"),
    (r"\[(?:quote|QUOTE|Quote)=", r"(?i)\[quote=[^\]\n]{1,80}\]", "[quote]"),
    (r"/users/", r"((?:roleplayerguild\.com|^|\s)/users/)[\w%-]+", "${1}member"),
    (r"#[0-9]{4}", rf"\p{{L}}[\w.]+#[0-9]{{4}}{_EDGE}", MENTION),
    ("@", r"(^|\W)@\w*\p{L}\w*(?:-\w+)*", "${1}" + MENTION),
)
_ANY_SIGN = "|".join(dict.fromkeys(sign for sign, _, _ in _RULES))


def scrub(texts: pl.Series) -> pl.Series:
    """The texts with every pattern masked."""
    texts = texts.cast(pl.String)
    rows = texts.str.contains(_ANY_SIGN).arg_true()
    if rows.is_empty():
        return texts
    before = texts.gather(rows)
    after = before
    for sign, pattern, replacement in _RULES:
        hits = after.str.contains(sign).arg_true()
        if len(hits):
            after = replace_rows(
                after, hits, after.gather(hits).str.replace_all(pattern, replacement)
            )
    changed = (after != before).arg_true()
    if changed.is_empty():
        return texts
    # A mask can complete another pattern, so what changed is looked at again.
    return replace_rows(texts, rows.gather(changed), scrub(after.gather(changed)))


def replace_rows(values: pl.Series, rows: pl.Series, new: pl.Series) -> pl.Series:
    return values.clone().scatter(rows, new)
