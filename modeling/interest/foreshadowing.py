"""Find the set-up and its pay-off: two distant sentences, like each other and unlike the rest."""

from dataclasses import dataclass

import numpy as np

from modeling.interest.meaning import Meaning
from modeling.vectors.table import Floats

FEW_WORDS = 1.5  # added to a sentence's squared length, so that one shared word proves little
ELSEWHERE = 0.45  # how much each sentence's best likeness to any third one counts against
REPETITION = 0.35  # how much a word-for-word repeat counts against
FAR = 200  # sentences; in a shorter story, half of it is far
HORIZON = 1000  # a pay-off is sought at least this many sentences on, which keeps time linear
LINKED_WORDS = 0.3  # cosine from which two words are named as the link
_FULL_STRENGTH = 0.25


@dataclass(frozen=True)
class Link:
    strength: float  # from 0 to 1
    setup: int  # sentences, from 0
    payoff: int
    setup_words: list[str]
    payoff_words: list[str]


def strongest_link(meaning: Meaning) -> Link | None:
    """The best pair, or None if no two distant sentences are more alike than chance."""
    count = len(meaning.sentences)
    best = (0.0, 0, 0)
    for start in range(0, max(count - HORIZON, 1), HORIZON):
        scores = _pair_scores(meaning, slice(start, start + 2 * HORIZON), min(count / 2, FAR))
        if scores.size and scores.max() > best[0]:
            setup, payoff = divmod(int(scores.argmax()), len(scores))
            best = (float(scores.max()), start + setup, start + payoff)
    score, setup, payoff = best
    if score <= 0:
        return None
    strength = float(np.tanh(score / _FULL_STRENGTH))
    return Link(strength, setup, payoff, *_linked_words(meaning, setup, payoff))


def _pair_scores(meaning: Meaning, window: slice, far: float) -> Floats:
    vectors = meaning.sentences[window]
    count = len(vectors)
    if count < 3:
        return np.zeros((0, 0), np.float32)
    vectors = vectors / np.sqrt((vectors**2).sum(axis=1, keepdims=True) + FEW_WORDS)
    place = np.arange(count, dtype=np.float32)
    distance = place - place[:, None]
    # A sentence's neighbours belong to its own passage, and say nothing against it.
    likeness = (vectors @ vectors.T) * (np.abs(distance) > 1)

    rows, nearest = np.arange(count), likeness.argmax(axis=1)
    elsewhere = np.repeat(likeness[rows, nearest][:, None], count, axis=1)
    others = likeness.copy()
    others[rows, nearest] = 0
    elsewhere[rows, nearest] = others.max(axis=1)

    holds = meaning.holds[window]
    shared = (holds @ holds.T).toarray()
    sizes = shared.diagonal()
    overlap = shared / np.maximum(sizes + sizes[:, None] - shared, 1)

    scores = likeness - ELSEWHERE * (elsewhere + elsewhere.T) - REPETITION * overlap
    return np.asarray(scores * np.clip(distance / far, 0, 1) ** 2, np.float32)


def _linked_words(meaning: Meaning, setup: int, payoff: int) -> tuple[list[str], list[str]]:
    keywords = meaning.keywords
    first, second = (np.unique(keywords.term[keywords.sentence == s]) for s in (setup, payoff))
    cosines = meaning.sharp[first] @ meaning.sharp[second].T
    linked = cosines >= min(LINKED_WORDS, cosines.max())
    terms = meaning.story.terms
    return terms[first[linked.any(axis=1)]].tolist(), terms[second[linked.any(axis=0)]].tolist()
