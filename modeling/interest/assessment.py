"""The measures of a batch of stories, each worked out when it is first asked for."""

from functools import cached_property

import numpy as np

from modeling.interest.measures import CURVES
from modeling.interest.measures.foreshadowing import Link, strongest_links
from modeling.interest.overall.features import coherence, surprise, wording
from modeling.interest.overall.formula import combine, parts_of
from modeling.interest.prose.groups import Figures, means
from modeling.interest.prose.meaning import Meaning
from modeling.interest.prose.stories import Stories
from modeling.vectors.table import Floats, Ints, WordVectors

MIN_WORDS = 3
MIN_ENGLISH = 0.5  # English prose has 0.7 or more, even when thick with invented names


class Assessment:
    """In the default vectors, unless others are given."""

    def __init__(self, stories: Stories, vectors: WordVectors | None = None) -> None:
        self.stories = stories
        self.meaning = Meaning.of(stories, vectors)
        self._default_vectors = vectors is None

    @cached_property
    def links(self) -> list[Link | None]:
        return strongest_links(self.meaning)

    @cached_property
    def curves(self) -> dict[str, Floats]:
        return {curve.name: curve.values(self.meaning) for curve in CURVES}

    def means_over(self, group: Ints, count: int) -> dict[str, Figures]:
        """The mean of each curve over groups of sentences, such as posts."""
        groups = {"sentence": group, "word": group[self.stories.words.sentence]}
        return {c.name: means(self.curves[c.name], groups[c.per], count) for c in CURVES}

    @cached_property
    def features(self) -> dict[str, Figures]:
        """One figure a story."""
        stories, count = self.stories, self.stories.count
        found = {
            **wording(stories),
            **self.means_over(stories.story, count),
            "foreshadowing": np.array([link.strength if link else 0.0 for link in self.links]),
        }
        sentences = np.bincount(stories.story, minlength=count)
        return found | {
            "coherence": coherence(found["contextuality"], sentences),
            "surprise": surprise(found["unexpectedness"]),
        }

    @cached_property
    def parts(self) -> dict[str, Figures]:
        """Always in the default vectors, for which alone the weights hold."""
        return parts_of(self.features) if self._default_vectors else Assessment(self.stories).parts

    @cached_property
    def scores(self) -> Figures:
        return np.where([bool(reason) for reason in self.reasons], np.nan, combine(self.parts))

    @cached_property
    def reasons(self) -> list[str | None]:
        """For each story, why it cannot be measured, if so."""
        stories, words = self.stories, self.stories.words
        english = means(stories.terms.familiar[words.term], words.story, stories.count)
        return list(map(_why_unscorable, stories.lengths.tolist(), english.tolist()))


def _why_unscorable(words: int, english: float) -> str | None:
    if not words:
        return "the text has no words"
    if english < MIN_ENGLISH:
        return "the text does not look like English"
    if words < MIN_WORDS:
        return f"the text has fewer than {MIN_WORDS} words"
    return None
