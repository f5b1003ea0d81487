"""How often a story comes back to each of its keywords, and what kind of word each is."""

from dataclasses import dataclass

import numpy as np

from modeling.interest.prose.groups import Figures
from modeling.interest.prose.meaning import Meaning
from modeling.interest.prose.stories import Stories, Words
from modeling.vectors.english import english
from modeling.vectors.table import Floats, Ints, dots, unit

HORIZON = 4500  # sentences, or some 200 long posts: no pair lies further apart, so time is linear
PASSAGE = 20  # sentences either way; in a short story, a thirtieth of it
_THINGS = "bottle hammer box key rope knife letter map device coin lamp bomb wagon animal"
_IDEAS = "idea reason truth fact chance matter sense purpose kind belief situation"
_LOOKS = "hair eyes eyebrow lips chin cheek shoulders grin smile sigh shrug nod frown expression"
_SOME_LOOKS = 0.45  # most concrete words come up to this cosine


@dataclass(frozen=True, eq=False)
class WordMentions:
    """One entry for each of `Meaning.keywords`."""

    passages: Figures  # in how many passages within the horizon the word stands
    thing: Floats  # about 0.3 for an object, and below 0 for an abstraction
    looks: Floats  # above 0 for a feature of a face or a stock gesture

    @classmethod
    def of(cls, meaning: Meaning) -> "WordMentions":
        keywords, directions = meaning.keywords, unit(meaning.default_raw)
        thing = dots(directions, _direction(_THINGS) - _direction(_IDEAS))
        looks = np.maximum(dots(directions, _direction(_LOOKS)) - _SOME_LOOKS, 0)
        passages = count_passages(meaning.stories, keywords, keywords.term)
        return cls(passages, thing[keywords.term], looks[keywords.term])


def passage_reach(stories: Stories) -> Ints:
    """For each story, how many sentences apart two mentions still belong to one passage."""
    return np.clip(stories.sentence_counts // 30, 1, PASSAGE)


def count_passages(stories: Stories, words: Words, subject: Ints) -> Figures:
    """For each word, how many passages around it mention its subject."""
    subject = np.unique(subject * stories.count + words.story, return_inverse=True)[1]
    place = subject * (stories.sentences + 2 * HORIZON) + words.sentence
    order = np.argsort(place, kind="stable")
    gaps = np.diff(place[order], prepend=-2 * HORIZON)
    opens = place[order][gaps > passage_reach(stories)[words.story[order]]]
    around = opens.searchsorted(place + HORIZON) - opens.searchsorted(place - HORIZON)
    return np.asarray(np.maximum(around, 1.0))


def _direction(words: str) -> Floats:
    vectors = english().vectors
    return unit(unit(vectors.at(vectors.rows(words.split()))).mean(axis=0))
