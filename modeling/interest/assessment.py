"""All that is measured of a batch of stories, each thing worked out when it is first asked for."""

from functools import cached_property

import numpy as np

from modeling.interest.measures import CURVES
from modeling.interest.measures.foreshadowing.pairs import Foreshadowing, find_foreshadowing
from modeling.interest.overall.features import FACTORS, FEATURES
from modeling.interest.overall.flow import flow
from modeling.interest.overall.formula import Weights, combine, parts_of, read_weights
from modeling.interest.overall.wording import wording
from modeling.interest.prose.groups import Figures, means, weighted_means
from modeling.interest.prose.meaning import Meaning
from modeling.interest.prose.scenes import Scenes, cut_scenes
from modeling.interest.prose.stories import Stories
from modeling.vectors.table import Floats, Ints, WordVectors

MIN_WORDS = 3
MIN_ENGLISH = 0.5  # English prose has 0.7 or more, even when thick with invented names


class Assessment:
    """In the default vectors and with the weights that ship, unless others are given."""

    def __init__(
        self, stories: Stories, vectors: WordVectors | None = None, weights: Weights | None = None
    ) -> None:
        self.stories = stories
        self.meaning = Meaning.of(stories, vectors)
        self.weights = read_weights() if weights is None else weights
        self._default_vectors = vectors is None

    @cached_property
    def scenes(self) -> Scenes:
        return cut_scenes(self.stories)

    @cached_property
    def foreshadowing(self) -> Foreshadowing:
        return find_foreshadowing(self.meaning)

    @cached_property
    def curves(self) -> dict[str, Floats]:
        return {curve.name: curve.values(self.meaning) for curve in CURVES}

    def means_over(self, group: Ints, count: int) -> dict[str, Figures]:
        """The mean of each curve over groups of sentences, such as posts."""
        groups = {"sentence": group, "word": group[self.stories.words.sentence]}
        return {c.name: means(self.curves[c.name], groups[c.per], count) for c in CURVES}

    @cached_property
    def scene_features(self) -> dict[str, Figures]:
        """What the score is made of; always in the default vectors, for which the weights hold."""
        if not self._default_vectors:
            return Assessment(self.stories).scene_features
        scenes = self.scenes
        measured = self.means_over(scenes.of_sentence, len(scenes))
        found = {
            **measured,
            **wording(self.stories, scenes),
            **flow(self.meaning, scenes, measured["contextuality"]),
            "foreshadowing": self.foreshadowing.strengths[scenes.story],
        }
        return {name: found[name] for name in FEATURES | FACTORS}

    @cached_property
    def features(self) -> dict[str, Figures]:
        """Each story's: the mean over its scenes, by their words."""
        scenes, count = self.scenes, self.stories.count
        return {
            name: weighted_means(values, scenes.words, scenes.story, count)
            for name, values in self.scene_features.items()
        }

    @cached_property
    def scores(self) -> Figures:
        scores = combine(parts_of(self.features, self.weights))
        return np.where([bool(reason) for reason in self.reasons], np.nan, scores)

    @cached_property
    def reasons(self) -> list[str | None]:
        """For each story, why it cannot be measured, if so."""
        stories, words = self.stories, self.stories.words
        english = means(stories.terms.familiar[words.term], words.story, stories.count)
        return list(map(_why_unscorable, stories.lengths.tolist(), english.tolist()))


def _why_unscorable(words: int, english: float) -> str | None:
    if not words:
        return "the text has no words of story"
    if english < MIN_ENGLISH:
        return "the text does not look like English"
    if words < MIN_WORDS:
        return f"the text has fewer than {MIN_WORDS} words"
    return None
