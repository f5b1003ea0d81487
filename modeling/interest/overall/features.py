"""What `score` is made from, beside the measures themselves. Each has one figure a story."""

import numpy as np

from modeling.interest.prose.groups import Figures, first_uses, means
from modeling.interest.prose.stories import Stories
from modeling.interest.prose.terms import PERSONS
from modeling.vectors.table import Ints
from warehouse.text.tokens import starts_of

PASSAGE_WORDS = 900  # longer stories are measured in even passages, so that length cancels out
FULL_VOCABULARY = 100  # keywords; three times as many reach 95% of what length can give
REPEAT_WORDS = 5
USUAL_CONTEXTUALITY = 0.025
FEW_SENTENCES = 20
BEST_UNEXPECTEDNESS = 0.74  # sentences drawn at random from many stories come to 0.8


def coherence(contextuality: Figures, sentences: Ints) -> Figures:
    """How far contextuality falls short of the usual, trusted less in a short story."""
    shortfall = np.minimum(np.nan_to_num(contextuality - USUAL_CONTEXTUALITY), 0)
    return np.asarray(shortfall * sentences / (sentences + FEW_SENTENCES))


def surprise(unexpectedness: Figures) -> Figures:
    """Rises with unexpectedness, and falls steeply once the sentences no longer hang together."""
    excess = unexpectedness - BEST_UNEXPECTEDNESS
    return np.asarray(np.minimum(excess, -3 * excess))


def wording(stories: Stories) -> dict[str, Figures]:
    words, count, rank = stories.words, stories.count, stories.terms.rank
    lengths = np.bincount(words.sentence, minlength=stories.sentences)
    passage, passage_story = _passages(stories, lengths)
    keywords = stories.keywords[rank[stories.keywords.term] >= 0]
    in_story = keywords[first_uses(keywords.story, keywords.term)[0]]
    in_passage = keywords[first_uses(passage[keywords.sentence], keywords.term)[0]]
    sizes, story = np.log(lengths[lengths > 0]), stories.story[lengths > 0]
    spread = means((sizes - means(sizes, story, count)[story]) ** 2, story, count)
    return {
        "vocabulary": 1 - np.exp(-np.bincount(in_story.story, minlength=count) / FULL_VOCABULARY),
        "specificity": np.nan_to_num(
            means(np.log1p(rank[in_passage.term]), in_passage.story, count)
        ),
        "viewpoint": means(_one_person(stories, passage, len(passage_story)), passage_story, count),
        "steadiness": -np.sqrt(spread),
        "polish": -means(np.log(words.error + 1e-3), words.story, count),
        "originality": originality(stories),
    }


def _passages(stories: Stories, sentence_lengths: Ints) -> tuple[Ints, Ints]:
    """The passage of each sentence, and the story of each passage."""
    lengths, story = np.maximum(stories.lengths, 1), stories.story
    passages = -(-lengths // PASSAGE_WORDS)
    offset = starts_of(sentence_lengths) - starts_of(stories.lengths)[story]
    within = np.minimum(offset * passages[story] // lengths[story], passages[story] - 1)
    return starts_of(passages)[story] + within, np.repeat(np.arange(stories.count), passages)


def _one_person(stories: Stories, passage: Ints, passages: int) -> Figures:
    """For each passage, the chance that two of its pronouns are of the same person."""
    person = stories.terms.person[stories.words.term]
    cells = (passage[stories.words.sentence] * len(PERSONS) + person)[person >= 0]
    uses = np.bincount(cells, minlength=passages * len(PERSONS)).reshape(-1, len(PERSONS)) + 0.6
    return np.asarray(((uses / uses.sum(axis=1, keepdims=True)) ** 2).sum(axis=1))


def originality(stories: Stories) -> Figures:
    """The share of the words that are not part of a run of five that came before."""
    words = stories.words
    starts = max(len(words) - REPEAT_WORDS + 1, 0)
    hashes = words.story[:starts].copy()
    for offset in range(REPEAT_WORDS):
        hashes = hashes * 6_364_136_223_846_793_005 + words.term[offset : offset + starts]
    inside = np.flatnonzero(words.story[:starts] == words.story[REPEAT_WORDS - 1 :])
    again = np.delete(inside, np.unique(hashes[inside], return_index=True)[1])
    new = np.ones(len(words), bool)
    new[again[:, None] + np.arange(REPEAT_WORDS)] = False
    return means(new, words.story, stories.count)
