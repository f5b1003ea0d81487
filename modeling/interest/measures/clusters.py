"""The paper's method: cluster the keywords, and find the odd cluster that turns up twice."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage

from modeling.interest.prose.groups import first_uses, runs, sums
from modeling.interest.prose.meaning import Meaning, rarity
from modeling.interest.settings import InterestSettings
from modeling.vectors.table import Floats, Ints, dots, unit


@dataclass(frozen=True)
class Cluster:
    words: list[str]
    cosine: float  # of the cluster's mean to the mean of all the story's keywords
    sentences: list[int]  # where its words occur in the story, from 1

    @property
    def recurs(self) -> bool:
        """Whether it lies in two or more areas of the story that are not adjacent."""
        return self.sentences[-1] - self.sentences[0] >= len(self.sentences)


def find_clusters(meaning: Meaning, settings: InterestSettings) -> list[list[Cluster]]:
    """Each story's clusters of keywords, the least like the story first."""
    stories, keywords = meaning.stories, meaning.keywords
    first, uses = first_uses(keywords.story, keywords.term)
    story, term = keywords.story[first], keywords.term[first]
    label = _labels(meaning, story, term, uses, settings)
    count = label.max(initial=-1) + 1

    members = np.flatnonzero(label >= 0)
    members = members[np.argsort(label[members], kind="stable")]
    owner = story[members[np.searchsorted(label[members], np.arange(count))]]
    story_means = unit(sums(meaning.raw, term, story, stories.count))
    cosines = dots(
        unit(sums(meaning.raw, term[members], label[members], count)), story_means[owner]
    )

    width = len(meaning.raw)
    used = label[np.searchsorted(story * width + term, keywords.story * width + keywords.term)]
    sentence, used = keywords.sentence[used >= 0], used[used >= 0]
    places = first_uses(used, sentence)[0]

    words = stories.terms.text[term[members]].tolist()
    sentences = stories.number[sentence[places]].tolist()
    words_of, sentences_of = runs(label[members], count), runs(used[places], count)
    found: list[list[Cluster]] = [[] for _ in range(stories.count)]
    for n in np.argsort(cosines, kind="stable").tolist():
        cluster = Cluster(words[words_of[n]], float(cosines[n]), sentences[sentences_of[n]])
        found[owner[n]].append(cluster)
    return found


def foreshadowing_cluster(clusters: list[Cluster]) -> Cluster | None:
    """Of a story's clusters that recur, the least like the story."""
    return next((cluster for cluster in clusters if cluster.recurs), None)


def _labels(
    meaning: Meaning, story: Ints, term: Ints, uses: Ints, settings: InterestSettings
) -> Ints:
    """A cluster number, unique in the batch, for each story's each keyword; -1 for none."""
    telling = rarity(meaning.stories)[term] * np.log1p(uses)
    directions = unit(meaning.raw)
    label, count = np.full(len(term), -1), 0
    for run in runs(story, meaning.stories.count):
        chosen = np.arange(run.start, run.stop)
        if len(chosen) < settings.min_cluster_words:
            continue
        if len(chosen) > settings.max_cluster_keywords:
            best = np.argsort(-telling[run], kind="stable")[: settings.max_cluster_keywords]
            chosen = chosen[np.sort(best)]
        for group in _complete_linkage(directions[term[chosen]], settings.cluster_distance):
            if len(group) >= settings.min_cluster_words:
                label[chosen[group]] = count
                count += 1
    return label


def _complete_linkage(directions: Floats, largest_distance: float) -> list[list[int]]:
    rows = np.arange(len(directions))
    distances = 1 - (directions @ directions.T)[rows[:, None] < rows]
    merges = linkage(np.maximum(distances, 0, dtype=np.float64), "complete")
    # Cut by hand: fcluster spends longer checking its input than linkage does clustering.
    groups = [[row] for row in range(len(rows))]
    for left, right in merges[merges[:, 2] <= largest_distance, :2].astype(int).tolist():
        groups.append(groups[left] + groups[right])
        groups[left] = groups[right] = []
    return groups
