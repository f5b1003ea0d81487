"""The paper's method: cluster the keywords, and find the odd cluster that turns up twice."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from modeling.interest.meaning import Meaning, rarity
from modeling.interest.settings import InterestSettings
from modeling.vectors.table import Ints, unit


@dataclass(frozen=True)
class Cluster:
    words: list[str]
    cosine: float  # of the cluster's mean to the mean of all the story's keywords
    sentences: list[int]  # where its words occur, from 1
    areas: int  # runs of adjacent sentences among those


def find_clusters(meaning: Meaning, settings: InterestSettings) -> list[Cluster]:
    """Complete-linkage clusters, the least like the story first."""
    keywords = meaning.keywords
    terms, uses = np.unique(keywords.term, return_counts=True)
    if len(terms) < settings.min_cluster_words:
        return []
    story_mean = unit(meaning.raw[terms].mean(axis=0))
    telling = rarity(meaning.story)[terms] * np.log1p(uses)
    terms = np.sort(terms[np.argsort(-telling, kind="stable")[: settings.max_cluster_keywords]])
    directions = unit(meaning.raw[terms])
    distances = squareform(np.maximum(1 - directions @ directions.T, 0), checks=False)
    label = np.zeros(len(meaning.raw), np.int64)
    label[terms] = fcluster(linkage(distances, "complete"), settings.cluster_distance, "distance")
    label *= np.bincount(label)[label] >= settings.min_cluster_words

    count = len(meaning.story.sentences)
    members = _groups(label, np.arange(len(label)), len(label))
    places = _groups(label[keywords.term], keywords.sentence, count)
    clusters = [
        Cluster(
            words=meaning.story.terms[words].tolist(),
            cosine=float(unit(meaning.raw[words].sum(axis=0)) @ story_mean),
            sentences=(sentences + 1).tolist(),
            areas=1 + int(np.count_nonzero(sentences[1:] - sentences[:-1] > 1)),
        )
        for words, sentences in zip(members, places, strict=True)
    ]
    return sorted(clusters, key=lambda cluster: cluster.cosine)


def foreshadowing_cluster(clusters: list[Cluster]) -> Cluster | None:
    """Of the clusters that lie in non-adjacent areas, the least like the story."""
    return next((cluster for cluster in clusters if cluster.areas > 1), None)


def _groups(labels: Ints, values: Ints, bound: int) -> list[Ints]:
    """The distinct values under each label but 0, in order. Values are below `bound`."""
    label, value = np.divmod(np.unique((labels * bound + values)[labels > 0]), bound)
    return np.split(value, np.flatnonzero(np.diff(label)) + 1) if len(value) else []
