"""The measures as one record a story, which commands print and tables store."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from modeling.interest.assessment import Assessment
from modeling.interest.measures import CURVES
from modeling.interest.measures.clusters import Cluster, find_clusters, foreshadowing_cluster
from modeling.interest.measures.foreshadowing.pairs import Pair
from modeling.interest.measures.temporal_ordering import EventOrder
from modeling.interest.measures.unexpectedness import find_peaks
from modeling.interest.overall.explanation import explain
from modeling.interest.overall.formula import Weights, combine, margins, parts_of
from modeling.interest.prose.groups import Figures, first_uses, runs
from modeling.interest.prose.scenes import scene_keywords, scene_posts
from modeling.interest.prose.stories import Stories
from modeling.interest.settings import InterestSettings

Record = dict[str, Any]

DECIMALS = 4
FIGURES = (
    "score",
    "foreshadowing",
    "paper_foreshadowing",
    *(curve.name for curve in CURVES),
    "temporal_ordering",
)
_WHY_NULL = {
    "foreshadowing": "it takes at least 3 sentences",
    "paper_foreshadowing": "it takes at least 3 sentences",
    **{curve.name: f"it takes at least {curve.needs}" for curve in CURVES},
}


def records(assessment: Assessment, settings: InterestSettings) -> list[Record]:
    """Complete but for `temporal_ordering`, which takes a corpus."""
    stories, keywords = assessment.stories, assessment.stories.keywords
    scenes, scenes_of = _scene_records(assessment), runs(assessment.scenes.story, stories.count)
    margin = margins(
        np.array([s["score"] for s in scenes], float), assessment.scenes, stories.count
    )
    figures = _scored(assessment.features, assessment.weights) | {
        "score_low": np.maximum(assessment.scores - margin, 0),
        "score_high": np.minimum(assessment.scores + margin, 1),
        "foreshadowing": assessment.foreshadowing.strengths,
        **assessment.means_over(stories.story, stories.count),
    }
    curve = rounded(assessment.curves["unexpectedness"]).to_list()
    peaks = find_peaks(assessment.curves["unexpectedness"], assessment.meaning)
    peaks_of = runs(stories.story[peaks], stories.count)
    clusters = find_clusters(assessment.meaning, settings)
    distinct = keywords[np.sort(first_uses(keywords.story, keywords.term)[0])]
    terms, terms_of = (
        stories.terms.text[distinct.term].tolist(),
        runs(distinct.story, stories.count),
    )

    found = []
    for n, (run, row) in enumerate(zip(stories.sentences_of, _rows(figures), strict=True)):
        record = _empty(assessment.reasons[n], int(stories.lengths[n]), run.stop - run.start)
        found.append(record)
        if record["reason"]:
            continue
        pairs = [
            _pair(stories, pair) for pair in assessment.foreshadowing.pairs[n][: settings.pairs]
        ]
        record |= row | {
            "explanation": explain(row["parts"], assessment.weights),
            "paper_foreshadowing": 0.0,
            "pairs": pairs,
            "scene_count": len(scenes[scenes_of[n]]),
            "scenes": scenes[scenes_of[n]],
            "peaks": [
                _quoted(stories, place) | {"value": curve[place]}
                for place in peaks[peaks_of[n]][: settings.peaks].tolist()
            ],
            "curve": curve[run],
            "keywords": terms[terms_of[n]],
            "clusters": [_cluster(cluster) for cluster in clusters[n]],
        }
        if odd := foreshadowing_cluster(clusters[n]):
            record["foreshadowing_cluster"] = _cluster(odd)
            record["paper_foreshadowing"] = round(1 - odd.cosine, DECIMALS)
        if pairs:
            record["setup"], record["payoff"] = pairs[0]["setup"], pairs[0]["payoff"]
        if record["sentences"] < 3:
            record["foreshadowing"] = record["paper_foreshadowing"] = None
        record["reasons"] = [f"{k}: {why}" for k, why in _WHY_NULL.items() if record[k] is None]
    return found


def orderings(
    events: pl.Series, order: EventOrder | None
) -> tuple[list[float | None], list[list[str]]]:
    """Each story's `temporal_ordering`, and what it adds to the story's `reasons`."""
    if order is None:
        figures: list[float | None] = [None] * len(events)
        why = "it is learned from a corpus, and none has been scored"
    else:
        figures = rounded(order.agreements(events)).to_list()
        why = "none of its neighbouring keywords meet in the corpus"
    return figures, [[f"temporal_ordering: {why}"] * (figure is None) for figure in figures]


def rounded(values: ArrayLike) -> pl.Series:
    """With null for NaN, and no negative zero."""
    return pl.Series(np.asarray(values, np.float64).round(DECIMALS) + 0.0, nan_to_null=True)


def _scene_records(assessment: Assessment) -> list[Record]:
    stories, scenes = assessment.stories, assessment.scenes
    first_post, last_post = scene_posts(stories, scenes)
    opening = stories.first_post[scenes.story]
    places = {
        "scene": np.arange(len(scenes)) - np.searchsorted(scenes.story, scenes.story) + 1,
        "first_post": first_post - opening + 1,
        "last_post": last_post - opening + 1,
        "first_sentence": stories.number[scenes.first],
        "sentences": scenes.last - scenes.first + 1,
        "words": scenes.words,
    }
    figures = _scored(assessment.scene_features, assessment.weights)
    figures |= assessment.means_over(scenes.of_sentence, len(scenes))
    found = pl.DataFrame(places).to_dicts()
    for scene, row, keywords in zip(
        found, _rows(figures), scene_keywords(stories, scenes), strict=True
    ):
        scene |= row | {"keywords": keywords, "foreshadowing": 0.0, "setup": None, "payoff": None}
        scene["explanation"] = (
            None if row["score"] is None else explain(row["parts"], assessment.weights)
        )
    for pairs in assessment.foreshadowing.pairs:
        for pair in reversed(pairs):
            best = _pair(stories, pair)
            found[scenes.of_sentence[pair.payoff]] |= {
                "foreshadowing": best.pop("strength"),
                **best,
            }
    return found


def _scored(features: Mapping[str, Figures], weights: Weights) -> dict[str, Any]:
    parts = parts_of(features, weights)
    return {"score": combine(parts), "parts": parts, "features": features}


def _rows(columns: Mapping[str, Figures | Mapping[str, Figures]]) -> list[Record]:
    lists = [_rows(c) if isinstance(c, Mapping) else rounded(c).to_list() for c in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def _empty(reason: str | None, words: int, sentences: int) -> Record:
    return dict.fromkeys(FIGURES) | {
        **dict.fromkeys(("score_low", "score_high", "explanation", "parts", "features")),
        "reason": reason,
        "reasons": [],
        "words": words,
        "sentences": sentences,
        "scene_count": 0,
        "setup": None,
        "payoff": None,
        "foreshadowing_cluster": {"words": [], "sentences": [], "cosine": None},
        **{name: [] for name in ("pairs", "scenes", "peaks", "curve", "keywords", "clusters")},
    }


def _pair(stories: Stories, pair: Pair) -> Record:
    return {
        "strength": round(pair.strength, DECIMALS),
        "setup": _quoted(stories, pair.setup) | {"words": pair.setup_words},
        "payoff": _quoted(stories, pair.payoff) | {"words": pair.payoff_words},
    }


def _quoted(stories: Stories, sentence: int) -> Record:
    return {"sentence": int(stories.number[sentence]), "text": stories.text(sentence)}


def _cluster(cluster: Cluster) -> Record:
    cosine = round(cluster.cosine, DECIMALS)
    return {"words": cluster.words, "sentences": cluster.sentences, "cosine": cosine}
