"""A small network that gives each token a part of speech and the chance that it is an error.

It looks two tokens either way. benchmarks/interest/fit_tagger.py trains it on spaCy's tags and on
damaged sentences; it stands in for spaCy's tagger, which is far too slow for a corpus.
"""

from collections.abc import Mapping
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from modeling.vectors.english import english
from modeling.vectors.table import Floats, Ints, unit

WEIGHTS = Path(__file__).with_name("tagger.npz")
REACH = 2
OWN_EMBEDDINGS = 600  # so many of the commonest words also have a learned vector
_ENDINGS = ("s", "ed", "ing", "ly", "er", "est", "en", "al", "ic", "ous", "ion", "y")
_BLOCK = 2048  # tokens at a time, so that the windows stay in the processor's cache


class Tag(IntEnum):
    OTHER = 0
    NOUN = 1
    VERB = 2
    ADJ = 3
    PROPN = 4


def inputs(entries: pl.DataFrame) -> tuple[Floats, Ints]:
    """For each entry of `spellings.look_up`, its features and its own embedding (0 for none)."""
    spelling, word, rows = pl.col("spelling"), pl.col("word"), entries["row"].to_numpy()
    traits = [
        (pl.col("lower_rank") + 1).log() / 7 - 1,
        (pl.col("title_rank") + 1).log() / 7 - 1,
        pl.col("row") < 0,
        spelling.str.contains(r"^\p{Lu}"),
        spelling.str.contains(r"^\p{Lu}{2}"),
        spelling.str.contains(r"^[0-9]"),
        *(pl.col(part).is_not_null() for part in ("noun", "verb", "adj")),
        *((pl.col(part) != word).fill_null(False) for part in ("noun", "verb", "adj")),
        *(word.str.ends_with(ending) for ending in _ENDINGS),
    ]
    shape = entries.select(t.cast(pl.Float32).alias(str(i)) for i, t in enumerate(traits))
    features = np.hstack([4 * unit(english().vectors.at(rows)), shape.to_numpy()])
    return features, np.where(rows < OWN_EMBEDDINGS, rows + 1, 0)


def spaced(entry: Ints, sentence: Ints) -> tuple[Ints, Ints]:
    """The tokens' entries with gaps (-1) around every sentence, and where each token lies."""
    places = np.arange(len(entry)) + REACH * (sentence + 1)
    ids = np.full(places.max(initial=0) + REACH + 1, -1)
    ids[places] = entry
    return ids, places


def tag(entries: pl.DataFrame, entry: Ints, sentence: Ints) -> tuple[Ints, Floats]:
    """Each token's `Tag`, and the chance that it is part of an error."""
    weights = _weights()
    features, own_rows = inputs(entries)
    embedded = np.vstack([features @ weights["embed"] + weights["own"][own_rows], weights["gap"]])
    ids, places = spaced(entry, sentence)
    offsets = np.arange(-REACH, REACH + 1)
    outputs = np.empty((len(places), len(Tag) + 1), np.float32)
    for start in range(0, len(places), _BLOCK):
        windows = ids[places[start : start + _BLOCK, None] + offsets]
        layer = embedded.take(windows, axis=0).reshape(len(windows), -1)
        for name in ("first", "second"):
            layer = layer @ weights[name]
            layer += weights[f"{name}_bias"]
            np.maximum(layer, 0, out=layer)
        outputs[start : start + _BLOCK] = layer @ weights["out"] + weights["out_bias"]
    error = 0.5 + 0.5 * np.tanh(outputs[:, -1] / 2)
    return outputs[:, :-1].argmax(axis=1), error.astype(np.float32)


@cache
def _weights() -> Mapping[str, Floats]:
    with np.load(WEIGHTS) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}
