"""The stories section: the ranking by interest, why each has its place, and its set-ups."""

import base64
from collections.abc import Mapping
from typing import Any

import polars as pl

from pipeline.web.report.charts import place, sparkline
from pipeline.web.scores import score_parts
from warehouse.artifacts import Artifact
from warehouse.releases.by_story import StoryTables

STORIES_SHOWN = 50
MEASURES = {
    "foreshadowing": "Foreshadowing",
    "paper_foreshadowing": "The paper's foreshadowing",
    "unexpectedness": "Unexpectedness",
    "grammaticality": "Grammaticality",
    "productivity": "Productivity",
    "contextuality": "Contextuality",
    "temporal_ordering": "Temporal ordering",
}


def stories_section(scores: Artifact, release: Artifact | None) -> dict[str, Any]:
    stories = StoryTables(scores.path).scan("stories")
    is_scored = pl.col("score").is_not_null()
    ranking = stories.filter(is_scored).select("story_id", "score").collect()
    ranking = ranking.sort("score", "story_id", descending=[True, False])
    shown = ranking.head(STORIES_SHOWN).select("story_id")
    is_shown = pl.col("story_id").is_in(shown["story_id"].implode())
    rows = stories.drop("events", "keywords", "clusters", "pairs", strict=False).filter(is_shown)
    ranked = shown.join(rows.collect(), on="story_id", maintain_order="left")
    unscored = stories.filter(~is_scored).group_by("reason").len().sort("reason").collect()
    positions = {}
    if release:
        posts = StoryTables(release.path).of_stories("posts", shown["story_id"].to_list())
        positions = dict(posts.select("post_id", "position").collect().iter_rows())
    plot = scores.path / "tsne.png"
    return {
        "scored": ranking.height,
        "unscored": unscored.rows(),
        "ranked": [_story(scores, row, positions) for row in ranked.iter_rows(named=True)],
        "measures": {key: label for key, label in MEASURES.items() if key in ranked.columns},
        # The first scores define nothing.
        "parts": scores.details.get("parts", {}),
        "meanings": scores.details.get("figures", {}),
        "plot": base64.b64encode(plot.read_bytes()).decode() if plot.exists() else None,
    }


def _story(
    scores: Artifact, row: Mapping[str, Any], positions: Mapping[str, int]
) -> dict[str, Any]:
    peak = max(row["peaks"] or [], key=lambda peak: peak["value"], default=None)
    quoted = {"Set-up": row["setup"], "Pay-off": row["payoff"], "Surprise": peak}
    return {
        **row,
        "line": sparkline(row["curve"] or []),
        "parts": score_parts(scores, row),
        "excerpts": [
            sentence
            | {
                "label": label,
                "place": place(sentence["sentence"], row["sentences"]),
                "position": positions.get(sentence["post_id"]),
            }
            for label, sentence in quoted.items()
            if sentence
        ],
    }
