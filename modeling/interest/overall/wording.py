"""The features that come from a scene's words. Each looks through a window of fixed size, so that
a long story has no advantage."""

import numpy as np

from modeling.interest.prose.groups import Figures, means, weighted_means
from modeling.interest.prose.scenes import Scenes
from modeling.interest.prose.stories import Stories
from modeling.interest.prose.tagger import Tag
from modeling.vectors.table import Ints

WINDOW = 300  # words
DORMANT = 40  # words after which a keyword is taken up again, rather than just repeated
UNCOMMON_RANK = 650
ORDINARY_RARITY = 7.0  # the mean log rank of the keywords of published fiction
REPEAT_WORDS, REPEAT_WINDOW = 5, 1000
# The shares of words in error, and of function words, at which the score is halved.
GIBBERISH, WORD_LIST = 0.14, 0.15


def wording(stories: Stories, scenes: Scenes) -> dict[str, Figures]:
    words, count = stories.words, len(scenes)
    scene, rank = scenes.of_sentence[words.sentence], stories.terms.rank[words.term]
    is_function = stories.terms.stop[words.term]
    is_content = (words.tag != Tag.OTHER) & ~is_function
    is_keyword = is_content & (words.tag != Tag.PROPN)
    since, round_since = _words_since(stories, words.term)
    # The share of the windows over a word in which it is new. Its mean counts distinct words.
    is_new = np.minimum(round_since, WINDOW)
    rarity = weighted_means(
        np.log1p(rank.clip(0)), is_new * (is_keyword & (rank >= 0)), scene, count
    )
    returns = (since > DORMANT) & (since < WINDOW) & ((rank < 0) | (rank > UNCOMMON_RANK))
    errors = means(words.error, scene, count)
    # About half of prose is function words, which a few words cannot disprove.
    function_share = (np.bincount(scene, is_function, count) + 2) / (scenes.words + 4)
    return {
        "fluency": 1 / (1 + (errors / GIBBERISH) ** 6 + (WORD_LIST / function_share) ** 6),
        "vocabulary": means(is_new * is_content, scene, count),
        "phrasing": means(is_new * is_function, scene, count),
        "specificity": -np.log1p(np.exp(3 * (ORDINARY_RARITY - rarity))),
        "threads": means(returns[is_keyword], scene[is_keyword], count),
        "originality": means(_is_original(stories), scene, count),
    }


def _words_since(stories: Stories, keys: Ints) -> tuple[Figures, Ints]:
    """For each word, how far back its story last had the same key: infinite for a first use, and
    then again with the story bent into a ring, so that its opening is like any other stretch."""
    story = stories.words.story
    order = np.lexsort((keys, story))
    differs = (np.diff(keys[order]) != 0) | (np.diff(story[order]) != 0)
    is_first, is_last = (np.insert(differs, end, True)[: len(keys)] for end in (0, len(differs)))
    gaps = np.diff(order, prepend=0)
    gaps[is_first] = order[is_first] + stories.lengths[story[order[is_first]]] - order[is_last]
    since, round_since = np.empty(len(keys)), np.empty_like(gaps)
    since[order], round_since[order] = np.where(is_first, np.inf, gaps), gaps
    return since, round_since


def _is_original(stories: Stories) -> Figures:
    words = stories.words
    hashes = np.zeros(len(words), np.int64)
    for back in range(REPEAT_WORDS):
        hashes = hashes * 6_364_136_223_846_793_005 + np.roll(words.term, back)
    place = np.arange(len(words)) - np.searchsorted(words.story, words.story)
    hashes = np.where(place < REPEAT_WORDS - 1, -place - 1, hashes)
    ends = np.flatnonzero(_words_since(stories, hashes)[0] <= REPEAT_WINDOW)
    is_original = np.ones(len(words))
    is_original[ends[:, None] - np.arange(REPEAT_WORDS)] = 0
    return is_original
