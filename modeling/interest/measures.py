"""The measures of a batch of stories, each worked out when it is first asked for."""

from functools import cached_property

import numpy as np

from modeling.interest import curves
from modeling.interest.features import coherence, surprise, wording
from modeling.interest.foreshadowing import Link, strongest_links
from modeling.interest.meaning import Meaning
from modeling.interest.reading import Figures, Stories, means
from modeling.interest.score import combine, parts_of
from modeling.vectors.table import Floats, WordVectors

MIN_WORDS = 3
MIN_ENGLISH = 0.5  # English prose has 0.7 or more, even when thick with invented names


class Measures:
    """In the default vectors, unless others are given."""

    def __init__(self, stories: Stories, vectors: WordVectors | None = None) -> None:
        self.stories = stories
        self.meaning = Meaning.of(stories, vectors)
        self._default_vectors = vectors is None

    @cached_property
    def links(self) -> list[Link | None]:
        return strongest_links(self.meaning)

    @cached_property
    def sentence_curves(self) -> dict[str, Floats]:
        return {
            "unexpectedness": curves.unexpectedness(self.meaning),
            "contextuality": curves.contextuality(self.meaning),
        }

    @cached_property
    def word_curves(self) -> dict[str, Floats]:
        return {
            "grammaticality": curves.grammaticality(self.stories),
            "productivity": curves.productivity(self.stories),
        }

    @cached_property
    def features(self) -> dict[str, Figures]:
        """One figure a story."""
        stories, count = self.stories, self.stories.count
        found = {
            **wording(stories),
            **{n: means(c, stories.story, count) for n, c in self.sentence_curves.items()},
            **{n: means(c, stories.words.story, count) for n, c in self.word_curves.items()},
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
        return parts_of(self.features) if self._default_vectors else Measures(self.stories).parts

    @cached_property
    def scores(self) -> Figures:
        return np.where([bool(reason) for reason in self.reasons], np.nan, combine(self.parts))

    @cached_property
    def reasons(self) -> list[str | None]:
        """For each story, why it cannot be measured, if so."""
        stories, words = self.stories, self.stories.words
        english = means(stories.vocabulary.familiar[words.term], words.story, stories.count)
        return list(map(_why_unscorable, stories.lengths.tolist(), english.tolist()))


def _why_unscorable(words: int, english: float) -> str | None:
    if not words:
        return "the text has no words"
    if english < MIN_ENGLISH:
        return "the text does not look like English"
    if words < MIN_WORDS:
        return f"the text has fewer than {MIN_WORDS} words"
    return None
