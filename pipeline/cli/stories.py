"""Lay out the figures of `rpg interest` for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.cli.base import printable, table

LISTED = 20
SCENES_LISTED = 10
PAIRS_LISTED = 5
_NAMES = ("id", "story_id", "post_id", "title")
_BARS = "▁▂▃▄▅▆▇█"

Record = Mapping[str, Any]


def describe(story: Record, figures: Sequence[str]) -> str:
    """One story, in full."""
    if story["score"] is None:
        return f"No score: {story['reason']}."
    parts = ", ".join(f"{name} {value:.2f}" for name, value in story["parts"].items())
    lines = [
        f"Score {story['score']:.2f} of 1 ({_interval(story)}), from {story['words']:,} words in "
        f"{story['sentences']:,} sentences",
        story["explanation"],
        f"  {parts}",
        "",
        *(
            f"{name.replace('_', ' '):<20}{story[name]:5.2f}"
            for name in figures
            if name != "score" and story[name] is not None
        ),
        *(f"No {reason}." for reason in story["reasons"]),
    ]
    for pair in story["pairs"][:PAIRS_LISTED]:
        lines += ["", f"Set-up:  {_quote(pair['setup'])}", f"Pay-off: {_quote(pair['payoff'])}"]
        lines += [f"  strength {pair['strength']:.2f}, by {', '.join(pair['payoff']['words'])}"]
    if not story["pairs"]:
        lines += ["", "No set-up and pay-off stands out."]
    if len(story["scenes"]) > 1:
        line = _sparkline([scene["score"] for scene in story["scenes"]])
        lines += [
            "",
            f"Score over {len(story['scenes']):,} scenes {line}",
            best_scenes(story["scenes"]),
        ]
    if story["peaks"]:
        lines += ["", f"Unexpectedness {_sparkline(story['curve'])}"]
        lines += [f"  {peak['value']:.2f} {_quote(peak)}" for peak in story["peaks"]]
    if (cluster := story["foreshadowing_cluster"])["words"]:
        places = ", ".join(map(str, cluster["sentences"][:LISTED]))
        lines += ["", f"The paper's cluster: {', '.join(cluster['words'])} (sentences {places})"]
    return "\n".join(lines)


def ranking(stories: Sequence[Record], scenes: Sequence[Record]) -> str:
    """The best stories, one a line, and the best scenes if any story has several."""
    if not stories:
        return "There are no stories."
    best = _best(stories, LISTED)
    rows = [
        {name: _short(story[name]) for name in ("row", *_NAMES, "score") if name in story}
        | {"interval": _interval(story), "foreshadowing": story["foreshadowing"]}
        | {"unexpectedness": story["unexpectedness"], "scenes": story["scene_count"]}
        | {"words": story["words"]}
        | ({"reason": story["reason"]} if any(s["reason"] for s in best) else {})
        for story in best
    ]
    lines = [table(rows)]
    if len(stories) > len(best):
        lines += [f"The best {len(best)} of {len(stories):,} stories; --json gives all."]
    if any(story["scene_count"] > 1 for story in stories):
        lines += ["", "The best scenes:", best_scenes(scenes)]
    return "\n".join([*lines, "", "--story ID says why a story scores as it does."])


def best_scenes(scenes: Sequence[Record], count: int = SCENES_LISTED) -> str:
    rows = [
        {name: _short(scene[name], 30) for name in ("row", *_NAMES[:2], "scene") if name in scene}
        | {"posts": f"{scene['first_post']}-{scene['last_post']}"}
        | {name: scene[name] for name in ("first_sentence", "score", "foreshadowing", "words")}
        | {"about": _short(", ".join(scene["keywords"]))}
        for scene in _best(scenes, count)
    ]
    return table(rows)


def agreements(found: Record) -> str:
    """What `--ratings` gives."""
    rows = [
        {"measure": row["measure"], "spearman": row["spearman"]}
        | {"without length": row["without_length"], "95% interval": _interval(row, "low", "high")}
        for row in found["measures"]
    ]
    within = "" if found["unit"] == "story" else ", each beside the others of its story"
    lines = [f"Rated by {found['unit']}{within}: {found['rated']:,}"]
    if found["unmatched"]:
        lines += [f"Left out, as they are not there or have no score: {found['unmatched']:,}"]
    lines += ["", table(rows)]
    if refit := found["refit"]:
        weights = ", ".join(f"{name} {weight:+.2f}" for name, weight in refit["weights"].items())
        lines += ["", f"Weights {refit['version']}: {weights}"]
        for label, key in (("The score now", "before"), ("Refitted, held out", "cross_validated")):
            if (figure := refit[key]["without_length"]) is not None:
                lines += [f"  {label:<20}{figure:5.2f}  {_interval(refit[key], 'low', 'high')}"]
        lines += ["To score with them: rpg interest --weights refit"]
    return "\n".join(lines)


def _best(rows: Sequence[Record], count: int) -> list[Record]:
    return sorted(rows, key=lambda row: -(row["score"] or 0))[:count]


def _interval(row: Record, low: str = "score_low", high: str = "score_high") -> str:
    return "" if row[low] is None else f"{row[low]:.2f} to {row[high]:.2f}"


def _short(value: Any, length: int = 50) -> Any:
    if not isinstance(value, str):
        return value
    text = " ".join(printable(value).split())
    return text if len(text) <= length else text[: length - 1] + "…"


def _quote(sentence: Record) -> str:
    return f"[{sentence['sentence']}] {_short(sentence['text'], 160)}"


def _sparkline(curve: Sequence[float | None], width: int = 60) -> str:
    known = [value for value in curve if value is not None]
    step = -(-len(known) // width)
    values = [max(known[start : start + step]) for start in range(0, len(known), step)]
    low, span = min(values), max(values) - min(values) or 1
    return "".join(_BARS[round((value - low) / span * (len(_BARS) - 1))] for value in values)
