"""The stories section: the ranking by interest, with set-ups and pay-offs marked."""

import base64
import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from pipeline.web.charts import place, sparkline
from warehouse.artifacts import Artifact

STORIES_SHOWN = 50
LONGEST_EXCERPT = 600


def stories_section(scores: Artifact) -> dict[str, Any]:
    stories = pl.scan_parquet(scores.path / "stories.parquet")
    is_scored = pl.col("score").is_not_null()
    ranking = stories.filter(is_scored).select("story_id", "score").collect()
    ranking = ranking.sort("score", "story_id", descending=[True, False])
    shown = ranking.head(STORIES_SHOWN).select("story_id")
    rows = stories.drop("events", "keywords", "clusters", strict=False)
    rows = rows.filter(pl.col("story_id").is_in(shown["story_id"].implode()))
    ranked = shown.join(rows.collect(), on="story_id", maintain_order="left")
    unscored = stories.filter(~is_scored).group_by("reason").len().sort("reason").collect()
    plot = scores.path / "tsne.png"
    return {
        "scored": ranking.height,
        "unscored": unscored.rows(),
        "ranked": [_story(row) for row in ranked.iter_rows(named=True)],
        "plot": base64.b64encode(plot.read_bytes()).decode() if plot.exists() else None,
    }


def _story(row: Mapping[str, Any]) -> dict[str, Any]:
    ends = {"Set-up": row["setup"], "Pay-off": row["payoff"]}
    peak = max(row["peaks"] or [], key=lambda peak: peak["value"], default=None)
    return {
        **row,
        "line": sparkline(row["curve"] or []),
        "excerpts": [
            _excerpt(label, sentence, row["sentences"])
            for label, sentence in {**ends, "Surprise": peak}.items()
            if sentence
        ],
    }


def _excerpt(label: str, sentence: Mapping[str, Any], sentences: int) -> dict[str, Any]:
    text = sentence["text"]
    if len(text) > LONGEST_EXCERPT:
        text = text[:LONGEST_EXCERPT] + "…"
    return {
        "label": label,
        "sentence": sentence["sentence"],
        "place": place(sentence["sentence"], sentences),
        "pieces": mark(text, sentence.get("words") or []),
    }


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
