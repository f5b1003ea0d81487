"""A learning curve that is small enough to stand on the asset's page itself.

The UI puts Markdown of 1,000 characters or more behind a link.
"""

import base64
import math
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

_MOST_POINTS = 30
_LEFT, _RIGHT, _TOP, _BOTTOM = 45, 315, 10, 100


def small_curve(curve: Sequence[Mapping[str, Any]]) -> dg.MarkdownMetadataValue | None:
    """Dev perplexity by step, on a logarithmic axis. None if there is no line to draw."""
    points = [(it["step"], it["dev_perplexity"]) for it in curve if it["dev_perplexity"]]
    if len(points) < 2:
        return None
    points = points[:: -math.ceil(len(points) / _MOST_POINTS)]
    last, low, high = points[0][0], min(y for _, y in points), max(y for _, y in points)
    span = math.log(high / low) or 1
    line = " ".join(
        f"{_LEFT + (_RIGHT - _LEFT) * step / last:.0f},"
        f"{_BOTTOM - (_BOTTOM - _TOP) * math.log(value / low) / span:.0f}"
        for step, value in points
    )
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="320" height="125" fill="#888" '
        'font-size="12" font-family="sans-serif" text-anchor="end">'
        f'<polyline points="{line}" fill="none" stroke="#38b" stroke-width="2"/>'
        f'<text x="40" y="14">{high:.4g}</text><text x="40" y="104">{low:.4g}</text>'
        f'<text x="315" y="120">dev perplexity, to step {last:,}</text></svg>'
    )
    encoded = base64.b64encode(svg.encode()).decode()
    return dg.MetadataValue.md(f"![learning curve](data:image/svg+xml;base64,{encoded})")
