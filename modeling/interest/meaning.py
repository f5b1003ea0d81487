"""Sentences as vectors, on which foreshadowing, unexpectedness and contextuality are measured."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from modeling.interest.reading import Stories, Words, first_uses
from modeling.interest.tagger import Tag
from modeling.vectors.english import english
from modeling.vectors.table import Floats, Ints, WordVectors

HALF_WEIGHT_RANK = 300  # a word this common counts half as much as a rare one
NOT_A_NOUN = 0.6  # things are remembered better than actions and qualities


@dataclass(frozen=True, eq=False)
class Meaning:
    """A batch of stories in one set of word vectors."""

    stories: Stories
    raw: Floats  # for each term; see Vocabulary.embedded
    sharp: Floats
    keywords: Words  # those that have a vector, once a sentence
    weights: Floats  # of the keywords
    sentences: Floats  # the weighted sum of each sentence's keywords

    @classmethod
    def of(cls, stories: Stories, vectors: WordVectors | None = None) -> "Meaning":
        """In the default vectors, unless others are given."""
        raw, sharp = stories.vocabulary.embedded(vectors or english().vectors)
        keywords = stories.keywords[np.asarray(raw.any(axis=1))[stories.keywords.term]]
        keywords = keywords[first_uses(keywords.sentence, keywords.term)[0]]
        weights = rarity(stories)[keywords.term] * np.where(keywords.tag == Tag.NOUN, 1, NOT_A_NOUN)
        sentences = sums(sharp, keywords.term, keywords.sentence, len(stories.sentences), weights)
        return cls(stories, raw, sharp, keywords, weights, sentences)


def rarity(stories: Stories, half_weight_rank: int = HALF_WEIGHT_RANK) -> Floats:
    """For each term, from 0 for the commonest English word to 1 for an unknown one."""
    return np.asarray(1 / (1 + half_weight_rank * stories.vocabulary.commonness), np.float32)


def sums(
    vectors: Floats, rows: Ints, groups: Ints, count: int, weights: ArrayLike | None = None
) -> Floats:
    """For each group, the weighted sum of its rows of `vectors`. The groups come sorted."""
    data = np.ones(len(rows), np.float32) if weights is None else np.asarray(weights, np.float32)
    edges = np.searchsorted(groups, np.arange(count + 1))
    return np.asarray(sparse.csr_array((data, rows, edges), (count, len(vectors))) @ vectors)
