"""The templates that the report and the browser share, and the filters that they use."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.privacy import notice

NO_VALUE = "–"


@cache
def templates() -> Environment:
    # Escaping is always on, and every page forbids scripts besides.
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.loopcontrols"],
    )
    environment.filters.update(number=number, percent=percent, counted=counted, marked=mark)
    environment.globals.update(privacy=notice)
    return environment


def render(template: str, **values: Any) -> str:
    return templates().get_template(template).render(values)


def number(value: float | None, decimals: int | None = None) -> str:
    if value is None or not math.isfinite(value):
        return NO_VALUE
    if decimals is None:
        decimals = 0 if value == round(value) else 1
    return f"{value:,.{decimals}f}".replace("-", "−")


def percent(share: float | None, decimals: int = 1) -> str:
    return NO_VALUE if share is None else f"{number(100 * share, decimals)}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def mark(text: str, keywords: Sequence[str]) -> list[tuple[str, bool]]:
    """`text` in pieces, each with whether it is a keyword or a regular inflection of one."""
    if not keywords:
        return [(text, False)]
    forms = "|".join(map(_forms, keywords))
    pieces = re.split(rf"\b({forms})\b", text, flags=re.IGNORECASE)
    return [(piece, bool(number % 2)) for number, piece in enumerate(pieces) if piece]


def _forms(keyword: str) -> str:
    stem, last = re.escape(keyword[:-1]), re.escape(keyword[-1])
    before_ending = {"e": "e?", "y": "[yi]"}.get(keyword[-1], f"{last}{{1,2}}")
    return f"{stem}(?:{last}s?|{before_ending}(?:es|ed|ing))"
