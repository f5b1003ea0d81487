"""Which sentences of a sheet describe its character: the paper's second filter."""

from collections.abc import Iterable

import numpy as np

from pipeline.corpus.reading.batch import Reading
from warehouse.text.english import inflections
from warehouse.text.tokens import Index, Mask


def describes(
    reading: Reading, character: Index, pronouns: Iterable[str], personality_words: Iterable[str]
) -> Mask:
    """Whether each sentence has its character's name, a pronoun or a personality word."""
    cues = {form for word in personality_words for form in inflections(word.strip())}
    cues |= {pronoun.strip().lower() for pronoun in pronouns}
    sentences, mentions = reading.sentences, reading.mentions
    keep = np.zeros(len(sentences), dtype=bool)
    keep[sentences.of(np.flatnonzero(reading.tokens.spelled(cues)))] = True
    mentioned_in = sentences.of(mentions.spans.first)
    keep[mentioned_in[mentions.mean(character[mentioned_in])]] = True
    return keep
