"""Sentences as vectors, on which foreshadowing, unexpectedness and contextuality are measured."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from modeling.interest.reading import Story, Words
from modeling.interest.tagger import Tag
from modeling.vectors.english import english
from modeling.vectors.table import Floats, WordVectors, unit

HALF_WEIGHT_RANK = 600  # a word this common counts half as much as a rare one
NOT_A_NOUN = 0.7  # things are remembered better than actions and qualities
WHITENING = 0.6
_TYPICAL_WORDS = slice(200, 20_000)


@dataclass(frozen=True, eq=False)
class Meaning:
    """One story in one set of word vectors."""

    story: Story
    raw: Floats  # for each term; zeros if it has no vector
    sharp: Floats  # the same, with unrelated words nearly at right angles
    keywords: Words  # those that have a vector
    holds: sparse.csr_array  # sentence by term: 1 where the sentence has the keyword
    sentences: Floats  # the weighted sum of each sentence's keywords

    @classmethod
    def of(cls, story: Story, vectors: WordVectors | None = None) -> "Meaning":
        """In the default vectors, unless others are given."""
        raw = story.vectors if vectors is None else vectors.at(vectors.rows(story.terms))
        known = np.asarray(raw.any(axis=1))
        centre, transform = _whitening(vectors or english().vectors)
        sharp = unit((unit(raw) - centre) @ transform) * known[:, None]
        keywords = story.keywords
        keywords = keywords[known[keywords.term]]
        uses = np.bincount(keywords.term, minlength=len(raw))
        as_noun = np.bincount(keywords.term, keywords.tag == Tag.NOUN, len(raw))
        weight = rarity(story) * (NOT_A_NOUN + (1 - NOT_A_NOUN) * as_noun / np.maximum(uses, 1))
        holds = incidence(story, keywords)
        sentences = holds @ (sharp * weight[:, None].astype(np.float32))
        return cls(story, raw, sharp, keywords, holds, sentences)


def rarity(story: Story) -> Floats:
    """For each term, from 0 for the commonest English word to 1 for an unknown one."""
    rank = story.rank.astype(np.float32)
    return np.where(rank < 0, np.float32(1), (rank + 1) / (rank + 1 + HALF_WEIGHT_RANK))


def incidence(story: Story, words: Words) -> sparse.csr_array:
    """Sentence by term: 1 where the term is among these words of the sentence."""
    shape = (len(story.sentences), len(story.terms))
    ones = np.ones(len(words), np.float32)
    table = sparse.csr_array((ones, (words.sentence, words.term)), shape=shape)
    table.data[:] = 1
    return table


@cache
def _whitening(vectors: WordVectors) -> tuple[Floats, Floats]:
    """Damp the few directions that all words share, such as frequency and part of speech."""
    typical = vectors.matrix[_TYPICAL_WORDS]
    if len(typical) < 4 * vectors.width:
        return np.zeros(vectors.width, np.float32), np.eye(vectors.width, dtype=np.float32)
    typical = unit(typical)
    centre = typical.mean(axis=0)
    typical -= centre
    variances, axes = np.linalg.eigh((typical.T @ typical).astype(np.float64))
    scale = np.maximum(variances / max(variances.mean(), 1e-12), 0.01) ** (-WHITENING / 2)
    return centre, (axes * scale).astype(np.float32)
