"""Find the set-up and its pay-off: two distant sentences, like each other and unlike the rest."""

import math
from dataclasses import dataclass

import numpy as np

from modeling.interest.prose.groups import runs, sums
from modeling.interest.prose.meaning import Meaning
from modeling.vectors.table import Floats, dots

FEW_WORDS = 3  # added to a sentence's squared length, so that one shared word proves little
TOPIC = 0.5  # how much of two words' likeness to the whole story is taken off that to each other
FEW_KEYWORDS = 50  # a story with fewer has too little of a topic for all of that
LEAST_LIKENESS = 0.05
ALLOWANCE = 0.1  # for the likeness that any sentence has to some third one by chance
ELSEWHERE = 0.45  # how much each sentence's best likeness to any third one counts against
REPETITION = 0.35  # how much a word-for-word repeat counts against
FAR = 200  # sentences; in a shorter story, half of it is far
HORIZON = 1000  # a pay-off is sought at least this many sentences on, which keeps time linear
LINKED_WORDS = 0.3  # cosine from which two words are named as the link
_STRONG = 0.25


@dataclass(frozen=True)
class Link:
    strength: float  # from 0 to 1
    setup: int  # sentences of the batch
    payoff: int
    setup_words: list[str]
    payoff_words: list[str]


def strongest_links(meaning: Meaning) -> list[Link | None]:
    """Each story's best pair, or None if no two distant sentences stand out together."""
    search = _Search(meaning)
    return [search.strongest(run.start, run.stop) for run in meaning.stories.sentences_of]


class _Search:
    def __init__(self, meaning: Meaning) -> None:
        self.meaning = meaning
        vectors, keywords, count = meaning.sentences, meaning.keywords, meaning.stories.count
        lengths = np.sqrt(dots(vectors, vectors) + np.float32(FEW_WORDS))
        self.vectors = vectors / lengths[:, None]
        self.keywords_of = runs(keywords.sentence, len(vectors))
        # Words on the story's own topic are all somewhat alike, which is no sign of a motif.
        others = np.maximum(np.bincount(keywords.story, minlength=count), FEW_KEYWORDS)
        topics = sums(
            meaning.sharp, keywords.term, keywords.story, count, 1 / others[keywords.story]
        )
        self.on_topic = dots(self.vectors, topics[meaning.stories.story])
        self.bulk = np.bincount(keywords.sentence, meaning.weights, len(vectors)).astype(np.float32)
        self.bulk /= lengths

    def _likeness(self, window: slice) -> Floats:
        topical = np.outer(TOPIC * self.on_topic[window], self.bulk[window])
        return np.asarray(self.vectors[window] @ self.vectors[window].T - topical - topical.T)

    def strongest(self, start: int, stop: int) -> Link | None:
        if stop - start < 3:
            return None
        far = min((stop - start) / 2, FAR)
        best, pair = 0.0, (0, 0)
        for first in range(start, max(stop - HORIZON, start + 1), HORIZON):
            size = min(2 * HORIZON, stop - first)
            scores = _standing_out(self._likeness(slice(first, first + size)), far).ravel()
            found = (scores > best).nonzero()[0]
            # Repetition only lowers a score, so few pairs have to be looked at for it.
            for place in found[(-scores[found]).argsort(kind="stable")[: 2 * HORIZON]].tolist():
                if scores[place] <= best:
                    break
                setup, payoff = first + place // size, first + place % size
                reach = min((payoff - setup) / far, 1) ** 2
                score = float(scores[place]) - reach * self._repetition(setup, payoff)
                if score > best:
                    best, pair = score, (setup, payoff)
        if not best:
            return None
        return Link(math.tanh((best / _STRONG) ** 2), *pair, *self._linked_words(*pair))

    def _repetition(self, setup: int, payoff: int) -> float:
        terms = self.meaning.keywords.term
        first, second = (set(terms[self.keywords_of[s]].tolist()) for s in (setup, payoff))
        return REPETITION * len(first & second) / len(first | second)

    def _linked_words(self, setup: int, payoff: int) -> tuple[list[str], list[str]]:
        meaning = self.meaning
        first, second = (meaning.keywords.term[self.keywords_of[s]] for s in (setup, payoff))
        cosines = meaning.sharp[first] @ meaning.sharp[second].T
        linked = cosines >= min(LINKED_WORDS, cosines.max())
        terms = meaning.stories.terms.text
        return terms[first[linked.any(axis=1)]].tolist(), terms[second[linked.any(axis=0)]].tolist()


def _standing_out(likeness: Floats, far: float) -> Floats:
    """[set-up, pay-off]: their likeness, less that of each to its nearest third sentence."""
    rows = np.arange(len(likeness))
    distance = (rows - rows[:, None]).astype(np.float32)
    # A sentence's neighbours belong to its own passage, and say nothing against it.
    likeness *= abs(distance) > 1
    alike = likeness > LEAST_LIKENESS
    nearest = likeness.argmax(axis=1)
    highest = likeness[rows, nearest]
    likeness[rows, nearest] = 0
    own_share = 0.5 * likeness - ELSEWHERE * highest[:, None]
    own_share[rows, nearest] = 0.5 * highest - ELSEWHERE * likeness.max(axis=1)
    reach = np.minimum(np.maximum(distance, 0) / np.float32(far), 1)
    return np.asarray((own_share + own_share.T + ALLOWANCE) * reach * reach * alike)
