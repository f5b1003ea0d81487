"""Candidates for making a general word specific, from its neighbours among the vectors."""

from typing import Any

import numpy as np
import polars as pl

from modeling.vectors import STOP_WORDS
from modeling.vectors.english import english
from modeling.vectors.table import Floats, WordVectors, unit
from warehouse.errors import InputError

CANDIDATES = 12
NEIGHBOURS = 150
NEAR = 0.4
CONCRETENESS = 0.8  # how much it counts beside the cosine
COUNTABLE = 4  # a noun whose plural is at most so many times rarer can take "a"
_CONCRETE = (
    "table stone bottle hammer tree coat river apple window cow truck bread bone climb splash"
)
_ABSTRACT = (
    "idea reason truth fact chance matter sense purpose kind belief situation know mean seem"
)


def specific_neighbours(general: str, vectors: WordVectors) -> list[str]:
    """Near words that are rarer, in the same form and not names; the most concrete first."""
    near = vectors.neighbours(general, NEIGHBOURS)
    if not near:
        raise InputError(
            f"The vectors do not know {general!r}. Give candidates: {{{general}: one | two}}."
        )
    words = [general, *near]
    points = unit(vectors.at(vectors.rows(words)))
    cosines = points @ points[0]
    rows = english().vectors.rows(words)
    entries = english().lexicon[np.maximum(rows, 0)].to_dicts()
    countable = _countable(words, rows.tolist())
    # An adjective's concrete neighbours are the things it describes, not kinds of it.
    merit = cosines + (0 if entries[0]["adj"] else CONCRETENESS) * _concreteness(words)
    return [
        words[n]
        for n in np.argsort(-merit, kind="stable").tolist()
        if words[n].isalpha()
        and words[n] not in STOP_WORDS
        and cosines[n] >= NEAR
        and general[:4] != words[n][:4]  # no other form of the same word
        and rows[n] > max(rows[0], 0)
        and entries[n]["lower_rank"] < entries[n]["title_rank"]
        and any(entries[n][part] for part in ("noun", "verb", "adj"))
        and (rows[0] < 0 or _form(entries[n]) == _form(entries[0]))
        and countable[n] >= countable[0]
    ][:CANDIDATES]


def _form(entry: dict[str, Any]) -> tuple[bool, ...]:
    word = entry["word"]
    inflected = any(entry[part] not in (None, word) for part in ("noun", "verb"))
    return inflected, inflected and word.endswith("s"), word.endswith("ing")


def _countable(words: list[str], rows: list[int]) -> list[bool]:
    plurals = (
        english()
        .lexicon.with_row_index("row")
        .filter(pl.col("noun").is_in(words), pl.col("noun") != pl.col("word"))
    )
    plural_row = dict(plurals.group_by("noun").agg(pl.col("row").min()).iter_rows())
    return [
        plural_row.get(word, np.inf) <= COUNTABLE * row
        for word, row in zip(words, rows, strict=True)
    ]


def _concreteness(words: list[str]) -> Floats:
    """Where each word lies on the line from abstract words to concrete ones."""
    vectors = english().vectors
    own, concrete, abstract = (
        unit(vectors.at(vectors.rows(group)))
        for group in (words, _CONCRETE.split(), _ABSTRACT.split())
    )
    return own @ unit(concrete.mean(axis=0) - abstract.mean(axis=0))
