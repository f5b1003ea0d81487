"""Sentences as vectors, on which foreshadowing, unexpectedness and contextuality are measured."""

from dataclasses import dataclass

import numpy as np

from modeling.interest.prose.groups import first_uses, sums
from modeling.interest.prose.stories import Stories, Words
from modeling.interest.prose.tagger import Tag
from modeling.vectors.english import english
from modeling.vectors.table import Floats, WordVectors

HALF_WEIGHT_RANK = 300  # a word this common counts half as much as a rare one
NOT_A_NOUN = 0.6  # things are remembered better than actions and qualities


@dataclass(frozen=True, eq=False)
class Meaning:
    """A batch of stories in one set of word vectors."""

    stories: Stories
    raw: Floats  # for each term; see Terms.embedded
    sharp: Floats
    keywords: Words  # those that have a vector, once a sentence
    weights: Floats  # of the keywords
    sentences: Floats  # the weighted sum of each sentence's keywords

    @classmethod
    def of(cls, stories: Stories, vectors: WordVectors | None = None) -> "Meaning":
        """In the default vectors, unless others are given."""
        raw, sharp = stories.terms.embedded(vectors or english().vectors)
        keywords = stories.keywords[np.asarray(raw.any(axis=1))[stories.keywords.term]]
        keywords = keywords[first_uses(keywords.sentence, keywords.term)[0]]
        weights = rarity(stories)[keywords.term] * np.where(keywords.tag == Tag.NOUN, 1, NOT_A_NOUN)
        sentences = sums(sharp, keywords.term, keywords.sentence, stories.sentences, weights)
        return cls(stories, raw, sharp, keywords, weights, sentences)

    @property
    def default_raw(self) -> Floats:
        return self.stories.terms.embedded(english().vectors)[0]


def rarity(stories: Stories, half_weight_rank: int = HALF_WEIGHT_RANK) -> Floats:
    """For each term, from 0 for the commonest English word to 1 for an unknown one."""
    return np.asarray(1 / (1 + half_weight_rank * stories.terms.commonness), np.float32)
