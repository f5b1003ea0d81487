"""Lay out the figures of `rpg interest` for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.cli.base import table

LISTED = 20
_BARS = "▁▂▃▄▅▆▇█"

Record = Mapping[str, Any]


def describe(story: Record) -> str:
    """One story's figures, in full."""
    if story["score"] is None:
        return f"No score: {story['reason']}."
    figures = ("foreshadowing", "unexpectedness", "grammaticality", "productivity", "contextuality")
    parts = ", ".join(f"{name} {value:.2f}" for name, value in story["parts"].items())
    lines = [
        f"Score {story['score']:.2f} of 1, from {story['words']:,} words in "
        f"{story['sentences']:,} sentences",
        f"  {parts}",
        "",
        *(
            f"{name.replace('_', ' '):<20}{story[name]:5.2f}"
            for name in (*figures, "temporal_ordering", "paper_foreshadowing")
            if story[name] is not None
        ),
        *(f"No {reason}." for reason in story["reasons"]),
    ]
    if story["setup"]:
        lines += ["", f"Set-up:  {_quote(story['setup'])}", f"Pay-off: {_quote(story['payoff'])}"]
    if story["peaks"]:
        lines += ["", f"Unexpectedness {_sparkline(story['curve'])}"]
        lines += [f"  {peak['value']:.2f} {_quote(peak)}" for peak in story["peaks"]]
    if (cluster := story["foreshadowing_cluster"])["words"]:
        places = ", ".join(map(str, cluster["sentences"][:LISTED]))
        lines += ["", f"The paper's cluster: {', '.join(cluster['words'])} (sentences {places})"]
    return "\n".join(lines)


def ranking(stories: Sequence[Record]) -> str:
    """The best stories, one a line."""
    from modeling.interest.story_files import ID_COLUMNS

    best = sorted(stories, key=lambda story: -(story["score"] or 0))[:LISTED]
    shown = ("row", *ID_COLUMNS, "score", "foreshadowing", "unexpectedness", "words")
    rows = [
        {name: _short(story[name]) for name in shown if name in story}
        | ({"reason": story["reason"]} if any(s["reason"] for s in best) else {})
        for story in best
    ]
    rest = f"\nThe best {len(best)} of {len(stories):,} stories; --json gives all."
    return table(rows) + rest * (len(stories) > len(best)) or "There are no stories."


def _short(value: Any, length: int = 50) -> Any:
    if not isinstance(value, str):
        return value
    # Control characters in a story must not reach the terminal.
    text = " ".join("".join(c if c.isprintable() else " " for c in value).split())
    return text if len(text) <= length else text[: length - 1] + "…"


def _quote(sentence: Record) -> str:
    return f"[{sentence['sentence']}] {_short(sentence['text'], 160)}"


def _sparkline(curve: Sequence[float | None], width: int = 60) -> str:
    known = [value for value in curve if value is not None]
    step = -(-len(known) // width)
    values = [max(known[start : start + step]) for start in range(0, len(known), step)]
    low, span = min(values), max(values) - min(values) or 1
    return "".join(_BARS[round((value - low) / span * (len(_BARS) - 1))] for value in values)
