"""Geometry of the report's charts. The templates draw them as SVG, in the page's own colours."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

Point = tuple[float, float]
Tick = tuple[float, float]  # value, position

SPARKLINE_POINTS = 160


@dataclass(frozen=True)
class LineChart:
    lines: dict[str, list[Point]]
    x_ticks: list[Tick]
    y_ticks: list[Tick]

    width = 420
    height = 250
    left = 48
    right = 400
    top = 12
    bottom = 208


def learning_chart(series: Mapping[str, Sequence[Point]]) -> LineChart | None:
    """Positive values on a logarithmic axis, against steps from zero."""
    points = [point for line in series.values() for point in line]
    if not points:
        return None
    last = max(max(step for step, _ in points), 1)
    low, high = min(y for _, y in points) / 1.1, max(y for _, y in points) * 1.1

    def x(step: float) -> float:
        return round(LineChart.left + (LineChart.right - LineChart.left) * step / last, 1)

    def y(value: float) -> float:
        share = math.log(value / low) / math.log(high / low)
        return round(LineChart.bottom - (LineChart.bottom - LineChart.top) * share, 1)

    stride = next(size for size in _round_sizes() if last / size <= 5)
    levels = {float(f"{low * (high / low) ** (n / 8):.2g}") for n in (1, 3, 5, 7)}
    return LineChart(
        lines={name: [(x(a), y(b)) for a, b in line] for name, line in series.items()},
        x_ticks=[(step, x(step)) for step in range(0, int(last) + 1, stride)],
        y_ticks=[(level, y(level)) for level in sorted(levels) if low <= level <= high],
    )


def _round_sizes() -> Iterator[int]:
    return (digit * 10**power for power in count() for digit in (1, 2, 5))


def sparkline(values: Sequence[float | None]) -> list[Point]:
    """The values in a 100 by 100 box. A long series keeps the peak of each stretch."""
    stretch = max(1, math.ceil(len(values) / SPARKLINE_POINTS))
    peaks = [
        (start, max(known))
        for start in range(0, len(values), stretch)
        if (known := [value for value in values[start : start + stretch] if value is not None])
    ]
    if not peaks:
        return []
    low, high = min(peak for _, peak in peaks), max(peak for _, peak in peaks)
    return [
        (place(start + 1, len(values)), round(95 - 90 * (peak - low) / (high - low or 1), 1))
        for start, peak in peaks
    ]


def place(sentence: int, sentences: int) -> float:
    """How far into a story a sentence, counted from 1, lies, in percent."""
    return round(100 * (sentence - 1) / max(sentences - 1, 1), 1)
