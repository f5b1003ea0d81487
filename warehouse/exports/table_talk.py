"""A last, strict look at a text that is meant to hold nothing but the story.

A release's segments weigh a missed aside against a lost piece of story. A fine-tuning set has posts
to spare, so here any sign of the game's rules or of its players is enough to leave a post out.
"""

import re

_SIGNS = re.compile(
    r"""
    (?<![\w-])\d*d(?:4|6|8|10|12|20|100)\b | [+=]\s?\d   # dice and modifiers
    | [()\[\]{}] | @member | \bOOC\b             # asides
    """,
    re.VERBOSE | re.IGNORECASE,
)


def has_table_talk(text: str) -> bool:
    return bool(_SIGNS.search(text))
