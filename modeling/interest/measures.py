"""All the measures of one story, as the record that commands print and tables store."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from modeling.interest import curves
from modeling.interest.clusters import Cluster, find_clusters, foreshadowing_cluster
from modeling.interest.features import originality, wording
from modeling.interest.foreshadowing import Link, strongest_link
from modeling.interest.meaning import Meaning
from modeling.interest.reading import Story
from modeling.interest.score import combine, parts_of
from modeling.interest.settings import InterestSettings
from modeling.interest.tagger import Tag
from modeling.vectors.table import Floats, WordVectors

Record = dict[str, Any]

MIN_WORDS = 3
MIN_ENGLISH = 0.5  # English prose has 0.7 or more, even when thick with invented names
DECIMALS = 4
FIGURES = (
    "score",
    "foreshadowing",
    "unexpectedness",
    "paper_foreshadowing",
    "grammaticality",
    "productivity",
    "contextuality",
    "temporal_ordering",
)
_WHY_NULL = {
    "foreshadowing": "it takes at least 3 sentences",
    "paper_foreshadowing": "it takes at least 3 sentences",
    "unexpectedness": "it takes at least 2 sentences with a keyword that has a vector",
    "contextuality": "it takes at least 3 sentences with a word that has a vector",
}


def why_unscorable(story: Story) -> str | None:
    if not len(story.words):
        return "the text has no words"
    if story.familiar[story.words.term].mean() < MIN_ENGLISH:
        return "the text does not look like English"
    if len(story.words) < MIN_WORDS:
        return f"the text has fewer than {MIN_WORDS} words"
    return None


@dataclass(frozen=True, eq=False)
class Measured:
    """The measures of a story in one set of vectors, each worked out when first asked for."""

    meaning: Meaning

    @cached_property
    def link(self) -> Link | None:
        return strongest_link(self.meaning)

    @cached_property
    def unexpectedness(self) -> Floats:
        return curves.unexpectedness(self.meaning)

    @cached_property
    def contextuality(self) -> Floats:
        return curves.contextuality(self.meaning)

    @cached_property
    def features(self) -> dict[str, float | None]:
        story = self.meaning.story
        return {
            **wording(story),
            "foreshadowing": self.link.strength if self.link else 0.0,
            "unexpectedness": curves.mean(self.unexpectedness),
            "contextuality": curves.mean(self.contextuality),
            "grammaticality": curves.mean(curves.grammaticality(story)),
            "originality": originality(story),
        }


def score_of(story: Story) -> float | None:
    """`score` alone, which is quicker than `measure`."""
    if why_unscorable(story):
        return None
    return combine(parts_of(Measured(Meaning.of(story)).features))


def measure(
    story: Story, settings: InterestSettings, vectors: WordVectors | None = None
) -> tuple[Record, Measured | None]:
    """The story's record, but for `temporal_ordering`, which takes a corpus."""
    record: Record = dict.fromkeys(FIGURES) | {
        "reason": why_unscorable(story),
        "reasons": [],
        "words": len(story.words),
        "sentences": len(story.sentences),
        "parts": None,
        "setup": None,
        "payoff": None,
        "foreshadowing_cluster": {"words": [], "sentences": [], "cosine": None},
        **{name: [] for name in ("peaks", "curve", "keywords", "clusters", "events")},
    }
    if record["reason"]:
        return record, None
    # The score's weights hold for the default vectors alone.
    standard = Measured(Meaning.of(story))
    chosen = standard if vectors is None else Measured(Meaning.of(story, vectors))
    parts = parts_of(standard.features)
    clusters = find_clusters(chosen.meaning, settings)
    odd = foreshadowing_cluster(clusters)
    figures = chosen.features | {
        "score": combine(parts),
        "paper_foreshadowing": 1 - odd.cosine if odd else 0.0,
    }
    if len(story.sentences) < 3:
        figures["foreshadowing"] = figures["paper_foreshadowing"] = None
    keywords = story.keywords
    first_uses = np.sort(np.unique(keywords.term, return_index=True)[1])
    curve = chosen.unexpectedness
    record |= {name: rounded(figures.get(name)) for name in FIGURES} | {
        "reasons": [f"{name}: {why}" for name, why in _WHY_NULL.items() if figures[name] is None],
        "parts": {name: rounded(value) for name, value in parts.items()},
        "peaks": [
            _sentence(story, place) | {"value": rounded(curve[place])}
            for place in curves.peaks(curve, chosen.meaning, settings.peaks)
        ],
        "curve": pl.Series(curve.astype(np.float64).round(DECIMALS), nan_to_null=True).to_list(),
        "keywords": story.terms[keywords.term[first_uses]].tolist(),
        "clusters": [_cluster(cluster) for cluster in clusters],
        "events": events(story),
    }
    if odd:
        record["foreshadowing_cluster"] = _cluster(odd)
    if link := chosen.link:
        record["setup"] = _sentence(story, link.setup) | {"words": link.setup_words}
        record["payoff"] = _sentence(story, link.payoff) | {"words": link.payoff_words}
    return record, chosen


def events(story: Story) -> list[str]:
    """The roots of the story's main verbs, in order."""
    keywords = story.keywords
    return list(story.terms[keywords.term[keywords.tag == Tag.VERB]])


def rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), DECIMALS) + 0.0


def _sentence(story: Story, place: int) -> Record:
    return {"sentence": place + 1, "text": story.sentences[place]}


def _cluster(cluster: Cluster) -> Record:
    return {
        "words": cluster.words,
        "sentences": cluster.sentences,
        "cosine": rounded(cluster.cosine),
    }
