"""The measures as one record a story, which commands print and tables store."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from modeling.interest.assessment import Assessment
from modeling.interest.measures import CURVES
from modeling.interest.measures.clusters import Cluster, find_clusters, foreshadowing_cluster
from modeling.interest.measures.temporal_ordering import EventOrder
from modeling.interest.measures.unexpectedness import find_peaks
from modeling.interest.prose.groups import first_uses, runs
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
    every = assessment.features | {"score": assessment.scores}
    figures = {name: rounded(every[name]).to_list() for name in FIGURES if name in every}
    parts = pl.DataFrame(
        {name: rounded(part) for name, part in assessment.parts.items()}
    ).to_dicts()
    unexpectedness = assessment.curves["unexpectedness"]
    curve = rounded(unexpectedness).to_list()
    peaks = find_peaks(unexpectedness, assessment.meaning)
    peaks_of = runs(stories.story[peaks], stories.count)
    clusters = find_clusters(assessment.meaning, settings)
    distinct = keywords[np.sort(first_uses(keywords.story, keywords.term)[0])]
    terms = stories.terms.text[distinct.term].tolist()
    terms_of = runs(distinct.story, stories.count)

    found = []
    for n, run in enumerate(stories.sentences_of):
        record = _empty(assessment.reasons[n], int(stories.lengths[n]), run.stop - run.start)
        found.append(record)
        if record["reason"]:
            continue
        record |= {name: values[n] for name, values in figures.items()} | {
            "paper_foreshadowing": 0.0,
            "parts": parts[n],
            "peaks": [
                _quoted(stories, run, place) | {"value": curve[place]}
                for place in peaks[peaks_of[n]][: settings.peaks].tolist()
            ],
            "curve": curve[run],
            "keywords": terms[terms_of[n]],
            "clusters": [_cluster(cluster) for cluster in clusters[n]],
        }
        if odd := foreshadowing_cluster(clusters[n]):
            record["foreshadowing_cluster"] = _cluster(odd)
            record["paper_foreshadowing"] = round(1 - odd.cosine, DECIMALS)
        if link := assessment.links[n]:
            record["setup"] = _quoted(stories, run, link.setup) | {"words": link.setup_words}
            record["payoff"] = _quoted(stories, run, link.payoff) | {"words": link.payoff_words}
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


def _empty(reason: str | None, words: int, sentences: int) -> Record:
    return dict.fromkeys(FIGURES) | {
        "reason": reason,
        "reasons": [],
        "words": words,
        "sentences": sentences,
        "parts": None,
        "setup": None,
        "payoff": None,
        "foreshadowing_cluster": {"words": [], "sentences": [], "cosine": None},
        **{name: [] for name in ("peaks", "curve", "keywords", "clusters")},
    }


def _quoted(stories: Stories, story: slice, place: int) -> Record:
    return {"sentence": place - story.start + 1, "text": stories.text(place)}


def _cluster(cluster: Cluster) -> Record:
    cosine = round(cluster.cosine, DECIMALS)
    return {"words": cluster.words, "sentences": cluster.sentences, "cosine": cosine}
