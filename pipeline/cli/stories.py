"""Read the stories that `rpg interest` is given, and put their figures into words."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pipeline.cli.base import table
from warehouse.errors import InputError

TABLE_SUFFIXES = (".parquet", ".pq", ".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".json")
ID_COLUMNS = ("id", "story_id", "post_id", "title")
LISTED = 20
_BARS = "▁▂▃▄▅▆▇█"

Record = Mapping[str, Any]


def read_story(path: Path, encoding: str | None) -> str:
    from warehouse.tabular import read_text

    text = read_text(Path("/dev/stdin") if str(path) == "-" else path, encoding)
    if "\0" in text:
        raise InputError(f"{path} is not plain text. Save it as .txt, .csv, .jsonl or .parquet.")
    return text


def read_stories(
    path: Path, encoding: str | None, group_by: str | None
) -> tuple[list[dict[str, Any]], list[str]]:
    """What names each story, and its text: a row each from a table, else the whole file."""
    import polars as pl

    from warehouse.tabular import column_name, inner_name, read_table

    if Path(inner_name(path)).suffix.lower() not in TABLE_SUFFIXES:
        if group_by:
            raise InputError(f"--group-by needs a table, and {path} is read as one story.")
        return [{}], [read_story(path, encoding)]
    key = column_name(group_by or "text")
    rows = read_table(path, ("text", key, *ID_COLUMNS), encoding)
    for name in ("text", key):
        if name not in rows.columns:
            found = ", ".join(rows.columns) or "none"
            raise InputError(f"{path} has no column {name!r}. Its columns are: {found}.")
    if not isinstance(rows["text"].dtype, pl.String | pl.Categorical | pl.Enum | pl.Null):
        raise InputError(f"{path}: the column 'text' holds {rows['text'].dtype}, not text.")
    rows = rows.with_columns(pl.col("text").cast(pl.String).fill_null(""))
    names = [name for name in ID_COLUMNS if name in rows.columns]
    if group_by and key != "text":
        rows = rows.group_by(key, maintain_order=True).agg(pl.col("text").str.join("\n\n"))
        names = [key]
    labels = rows.select(names).fill_nan(None).to_dicts() if names else [{}] * rows.height
    return labels, rows["text"].to_list()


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
