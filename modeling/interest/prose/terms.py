"""What is known of each distinct term of a batch of stories, worked out once for all of them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from modeling.interest.prose.groups import Flags
from modeling.vectors import STOP_WORDS
from modeling.vectors.english import english
from modeling.vectors.table import Floats, WordVectors, unit

PERSONS = ("i me my", "he him his", "she her", "you your", "we us our", "they them their")
WHITENING = 0.6
_TYPICAL_WORDS = slice(200, 20_000)


class Terms:
    """Each array has one entry a term. A term is a word in lower case, or a verb's root."""

    def __init__(self, terms: pl.Series) -> None:
        self._terms = terms
        self._embedded: dict[WordVectors, tuple[Floats, Floats]] = {}
        self.text = terms.to_numpy()
        self.rank = english().vectors.rows(terms)  # commonest first; -1 if it is not English
        function_word, letters = terms.is_in(STOP_WORDS), terms.str.len_chars()
        self.stop = (function_word | (letters < 2)).to_numpy()
        parts = english().lexicon.select("noun", "verb", "adj")[np.maximum(self.rank, 0)]
        listed = parts.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        # Very short entries are mostly abbreviations, which are common words in other languages.
        self.familiar = (function_word | (listed & (letters > 2))).to_numpy()
        persons = {word: n for n, pronouns in enumerate(PERSONS) for word in pronouns.split()}
        self.person = terms.replace_strict(persons, default=-1, return_dtype=pl.Int64).to_numpy()
        self.commonness = np.where(self.rank < 0, 0, 1 / (np.abs(self.rank) + 1)).astype(np.float32)

    def among(self, words: Sequence[str]) -> Flags:
        return self._terms.is_in(words).to_numpy()

    def embedded(self, vectors: WordVectors) -> tuple[Floats, Floats]:
        """The terms' vectors as they are, and sharpened; zeros for a term that has none.

        Sharpened vectors have length one, and unrelated words lie nearly at right angles.
        """
        if vectors not in self._embedded:
            raw = vectors.at(
                self.rank if vectors is english().vectors else vectors.rows(self._terms)
            )
            centre, transform = _whitening(vectors)
            # In single precision, a row's rounding would depend on its place in the batch.
            sharp = unit(((unit(raw) - centre).astype(np.float64) @ transform).astype(np.float32))
            sharp[~raw.any(axis=1)] = 0
            self._embedded[vectors] = raw, sharp
        return self._embedded[vectors]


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
