"""The figures that `score` is made from. Nothing here is learned from a user's corpus."""

import numpy as np

from modeling.interest.curves import productivity, since_last
from modeling.interest.reading import Story
from modeling.vectors.table import Ints

PASSAGE_WORDS = 900  # longer stories are measured in even passages, so that length cancels out
FULL_VOCABULARY = 100  # keywords; three times as many reach 95% of what length can give
REPEAT_WORDS = 5
_PERSONS = ("i me my", "he him his", "she her", "you your", "we us our", "they them their")


def wording(story: Story) -> dict[str, float]:
    """The features that need no vectors, for a story that has words."""
    words, keywords = story.words, story.keywords
    count = -(-len(words) // PASSAGE_WORDS)
    lengths = np.bincount(words.sentence)
    passage_of = (np.cumsum(lengths) - lengths) * count // len(words)

    terms = len(story.terms)
    used = np.unique(passage_of[keywords.sentence] * terms + keywords.term) % terms
    ranks = story.rank[used][story.rank[used] >= 0]
    distinct = np.count_nonzero(story.rank[np.unique(used)] >= 0)
    return {
        "vocabulary": float(1 - np.exp(-distinct / FULL_VOCABULARY)),
        "productivity": float(productivity(story).mean()),
        "specificity": float(np.log1p(ranks).mean()) if len(ranks) else 0.0,
        "viewpoint": _viewpoint(story, passage_of[words.sentence], count),
        "steadiness": -float(np.log(lengths[lengths > 0]).std()),
        "polish": -float(np.log(words.error + 1e-3).mean()),
    }


def _viewpoint(story: Story, passage: Ints, passages: int) -> float:
    """The chance that two of a passage's pronouns are of the same person."""
    person = np.full(len(story.terms), -1)
    for index, pronouns in enumerate(_PERSONS):
        for pronoun in pronouns.split():
            place = np.searchsorted(story.terms, pronoun)
            if place < len(story.terms) and story.terms[place] == pronoun:
                person[place] = index
    said = person[story.words.term]
    cells = (passage * len(_PERSONS) + said)[said >= 0]
    uses = np.bincount(cells, minlength=passages * len(_PERSONS)).reshape(passages, -1) + 0.6
    return float(((uses / uses.sum(axis=1, keepdims=True)) ** 2).sum(axis=1).mean())


def originality(story: Story) -> float:
    """The share of the words that are not part of a run of five that came before."""
    terms = story.words.term
    if len(terms) <= REPEAT_WORDS:
        return 1.0
    runs = np.zeros(len(terms) - REPEAT_WORDS + 1, np.int64)
    for offset in range(REPEAT_WORDS):
        runs = runs * 1_000_003 + terms[offset : offset + len(runs)]
    repeated = since_last(runs, len(runs)) < len(runs)
    return 1 - float(np.mean(np.convolve(repeated, np.ones(REPEAT_WORDS)) > 0))
