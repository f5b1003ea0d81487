"""Mentions that no tag marks: a link to a profile, and `@name` in a chat."""

import re
from collections.abc import Mapping

from warehouse.members.spans import Span

_PROFILE = re.compile(
    r"[/?](?:users?|u|members?|profile)/[^/]+/?(?:[?#].*)?$"
    r"|mode=viewprofile|member\.php|action=profile|showuser="
)
_TYPED = re.compile(r"@(?<![^\W_]@)(?<!/@)(?!(?:everyone|here|member|role)\b)(\w(?:[\w.]*\w)?)?")


def typed(text: str, handles: Mapping[str, str]) -> list[Span]:
    """`handles` gives the member behind a shown name. Any other name ends with its first word."""
    spans = []
    for found in _TYPED.finditer(text):
        start, word = found.start(), found[1] or ""
        known = [name for name in handles if text.startswith(name, start + 1)]
        if shown := max([word, *known], key=len):
            member = handles.get(shown, shown)
            spans.append(
                Span(kind="mention", start=start, end=start + 1 + len(shown), member=member)
            )
    return spans


def links_to_member(address: str, shown: str) -> bool:
    """Whether the `shown` text of a link is a member's name."""
    return bool(_PROFILE.search(address[:500])) and 0 < len(shown) <= 60 and "://" not in shown
