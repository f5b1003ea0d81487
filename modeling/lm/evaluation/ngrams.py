"""The Kneser-Ney baseline: interpolated, with Chen and Goodman's three discounts an order."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from modeling.lm.data.batches import previous_tokens
from modeling.lm.data.texts import Codes, Floats
from modeling.lm.data.vocabulary import BOS

ORDER = 5
_Numbers = NDArray[np.int64]


def kneser_ney_log_probs(
    training: Sequence[Codes], scored: Sequence[Codes], words: int, order: int = ORDER
) -> list[Floats]:
    """Log-probabilities of the token ids in `scored`. A context never leaves its sentence."""
    if not len(scored):
        return []
    texts = [*training, *scored]
    lengths = np.array([len(text) for text in texts], np.int32)
    targets = np.concatenate(texts)
    inputs = previous_tokens(targets, np.cumsum(lengths, dtype=np.int32) - lengths)
    places = np.arange(len(targets))
    reach = places - np.maximum.accumulate(np.where(inputs == BOS, places, 0)) + 1
    known = places < lengths[: len(training)].sum()

    # Every position's context and n-gram at each length, numbered so that they can be counted.
    contexts = [np.zeros(len(targets), np.int64)]
    for back in range(order - 1):
        earlier = np.where(reach > back, np.roll(inputs, back), words)
        contexts.append(_numbered(contexts[-1] * (words + 1) + earlier))
    grams = [_numbered(context * words + targets) for context in contexts]

    shares = np.full(np.count_nonzero(~known), 1 / (words - 1))  # every word but <bos>
    for length, (context, gram) in enumerate(zip(contexts, grams, strict=True)):
        counted = known & (reach == length if length < order - 1 else reach >= length)
        if length < order - 1:  # a lower order counts the different words before it
            longer = np.flatnonzero(known & (reach > length))
            counted[longer[np.unique(grams[length + 1][longer], return_index=True)[1]]] = True
        counts = np.bincount(gram[counted], minlength=gram.max() + 1)
        discounts = _discounts(counts)[np.minimum(counts, 3)]
        owner = np.zeros(len(counts), np.int64)
        owner[gram] = context
        total = np.bincount(owner, counts)[context[~known]]
        freed = np.bincount(owner, discounts)[context[~known]]
        mixed = ((counts - discounts)[gram[~known]] + freed * shares) / np.maximum(total, 1)
        shares = np.where(total > 0, mixed, shares)
    ends = np.cumsum(lengths[len(training) :])
    return np.split(np.log(shares).astype(np.float32), ends[:-1])


def _numbered(keys: _Numbers) -> _Numbers:
    return np.unique(keys, return_inverse=True)[1]


def _discounts(counts: _Numbers) -> NDArray[np.float64]:
    """For counts of 0, 1, 2 and more, kept in a sound range on very little text."""
    seen = np.maximum(np.bincount(np.minimum(counts, 5), minlength=6)[1:5], 1)
    base = seen[0] / (seen[0] + 2 * seen[1])
    ranks = np.arange(1, 4)
    found = ranks - (ranks + 1) * base * seen[1:] / seen[:-1]
    return np.concatenate([[0], np.clip(found, 0.1, ranks - 0.01)])
