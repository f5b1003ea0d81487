"""Propose pairs: each sentence with the one most like it, and two mentions of one named thing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from modeling.interest.measures.foreshadowing.mentions import (
    HORIZON,
    WordMentions,
    count_passages,
    passage_reach,
)
from modeling.interest.prose.groups import sums
from modeling.interest.prose.meaning import Meaning
from modeling.interest.prose.stories import Stories
from modeling.interest.prose.tagger import Tag
from modeling.vectors.table import Floats, Ints, dots

FEW_WORDS = 4  # added to a sentence's squared length, so that one shared word proves little
TOPIC = 0.5  # how much of two words' likeness to the whole story is taken off that to each other
FEW_KEYWORDS = 50  # a story with fewer has too little of a topic for all of that
SLIGHT = 0.7  # in a long story, a sentence with a smaller squared length is passed over
LONG_STORY = 1000  # sentences
_BLOCK = 512  # sentences compared at a time


@dataclass(frozen=True)
class _Subjects:
    """What each sentence is about. The likeness of sentences a and b is `left[a] @ right[b]`."""

    left: Floats
    right: Floats
    telling: Ints  # the sentences that are compared

    @classmethod
    def of(cls, meaning: Meaning, mentions: WordMentions) -> "_Subjects":
        stories, keywords = meaning.stories, meaning.keywords
        # Objects count for more. Faces, and words that the story keeps using, count for less.
        kind = np.clip(1 + 0.7 * mentions.thing - 3 * mentions.looks, 0.2, 1.3)
        weights = meaning.weights * kind * np.maximum(mentions.passages / 2, 1) ** -0.3
        vectors = sums(meaning.sharp, keywords.term, keywords.sentence, stories.sentences, weights)
        squared = dots(vectors, vectors)
        lengths = np.sqrt(squared + np.float32(FEW_WORDS))
        vectors /= lengths[:, None]
        # Words on the story's own topic are all somewhat alike, which is no sign of a motif.
        others = np.maximum(np.bincount(keywords.story, minlength=stories.count), FEW_KEYWORDS)
        share = TOPIC / others[keywords.story]
        topics = sums(meaning.sharp, keywords.term, keywords.story, stories.count, share)
        on_topic = dots(vectors, topics[stories.story])
        bulk = np.bincount(keywords.sentence, weights, len(vectors)).astype(np.float32) / lengths
        least = SLIGHT * np.minimum(stories.sentence_counts / LONG_STORY, 1)[stories.story]
        return cls(
            np.column_stack([vectors, on_topic, bulk]),
            np.column_stack([vectors, -bulk, -on_topic]),
            np.flatnonzero(squared > least),
        )


def propose(meaning: Meaning, mentions: WordMentions) -> pl.DataFrame:
    """Rows of `setup` and `payoff` (sentences of the batch), their `likeness`, each one's best
    likeness to a third passage (`setup_rival`, `payoff_rival`), and whether they are `named`."""
    stories, subjects = meaning.stories, _Subjects.of(meaning, mentions)
    reach = passage_reach(stories)
    nearest = np.arange(stories.sentences)
    best, second = np.zeros((2, stories.sentences), np.float32)
    for story, run in enumerate(stories.sentences_of):
        own = subjects.telling[slice(*subjects.telling.searchsorted([run.start, run.stop]))]
        for start in range(0, len(own), _BLOCK):
            rows = own[start : start + _BLOCK]
            columns = own[slice(*own.searchsorted([rows[0] - HORIZON, rows[-1] + HORIZON]))]
            likeness = subjects.left[rows] @ subjects.right[columns].T
            _clear_passages(likeness, columns, rows, reach[story])
            nearest[rows], best[rows] = columns[likeness.argmax(axis=1)], likeness.max(axis=1)
            _clear_passages(likeness, columns, nearest[rows], reach[story])
            second[rows] = likeness.max(axis=1)

    alike = np.flatnonzero(best > 0)
    earlier, later = np.minimum(alike, nearest[alike]), np.maximum(alike, nearest[alike])
    by_likeness = pl.DataFrame({"setup": earlier, "payoff": later}).with_columns(named=False)
    both = pl.concat([by_likeness, _named_twice(stories).with_columns(named=True)])
    pairs = both.group_by("setup", "payoff").agg(pl.col("named").any()).sort("setup", "payoff")
    setup, payoff = pairs["setup"].to_numpy(), pairs["payoff"].to_numpy()

    def rival(one: Ints, other: Ints) -> Floats:
        is_nearest = abs(nearest[one] - other) <= reach[stories.story[one]]
        return np.where(is_nearest, second[one], best[one])

    return pairs.with_columns(
        story=stories.story[setup],
        likeness=dots(subjects.left[setup], subjects.right[payoff]),
        setup_rival=rival(setup, payoff),
        payoff_rival=rival(payoff, setup),
    )


def _clear_passages(likeness: Floats, columns: Ints, centres: Ints, reach: int) -> None:
    """In each row, zero the sentences within `reach` of that row's centre."""
    first, after = columns.searchsorted(centres - reach), columns.searchsorted(centres + reach + 1)
    cells = np.minimum(first[:, None] + np.arange(2 * reach + 1), after[:, None] - 1)
    np.put_along_axis(likeness, cells, 0, axis=1)


def _named_twice(stories: Stories) -> pl.DataFrame:
    """Where a thing with a name of two words, such as "music box", enters and where it returns."""
    words = stories.words
    is_plain = np.isin(words.tag, [Tag.NOUN, Tag.ADJ]) & ~stories.terms.stop[words.term]
    is_name = is_plain[:-1] & is_plain[1:] & (words.tag[1:] == Tag.NOUN)
    at = np.flatnonzero(is_name & (words.sentence[:-1] == words.sentence[1:]))
    name = words.term[at] * len(stories.terms.text) + words.term[at + 1]
    twice = count_passages(stories, words[at], name) == 2
    uses = pl.DataFrame({"name": name, "story": words.story[at], "payoff": words.sentence[at]})
    uses = uses.with_columns(reach=passage_reach(stories)[words.story[at]]).filter(twice)
    gap = pl.col("payoff").diff().over("story", "name")
    uses = uses.with_columns(gap=gap, setup=pl.col("payoff").first().over("story", "name"))
    returns = (pl.col("gap") > pl.col("reach")) & (pl.col("payoff") - pl.col("setup") <= HORIZON)
    return uses.filter(returns).select("setup", "payoff")
