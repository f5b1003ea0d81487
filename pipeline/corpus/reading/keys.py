"""64-bit keys that stand for words, phrases and pairs."""

import numpy as np
from numpy.typing import NDArray

from warehouse.text.tokens import Mask

Keys = NDArray[np.uint64]

# Multiplying by it, with wrap-around, makes room to add one more key.
MIX = np.uint64(0x9E3779B97F4A7C15)
_SIEVE_SLOTS_PER_KEY = 8
# A larger sieve would not stay in the processor's cache.
_MAX_SIEVE_BITS = 26


def distinct(keys: Keys) -> Keys:
    """The keys in order, each once. Several times quicker than np.unique."""
    keys = np.sort(keys)
    return np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])


def sieve_of(known: Keys) -> Mask:
    """Marks the low bits of the known keys, which rules most other keys out at a glance."""
    slots = 1 << min((_SIEVE_SLOTS_PER_KEY * len(known)).bit_length(), _MAX_SIEVE_BITS)
    sieve = np.zeros(slots, dtype=bool)
    sieve[known.view(np.int64) & (slots - 1)] = True
    return sieve


def among(keys: Keys, known: Keys, *, is_sorted: bool = False, sieve: Mask | None = None) -> Mask:
    """Like np.isin, but quick when most keys are absent."""
    found = np.zeros(len(keys), dtype=bool)
    if not len(known):
        return found
    known = known if is_sorted else distinct(known)
    if sieve is None and len(keys) > len(known) // 4:
        sieve = sieve_of(known)
    if sieve is not None:
        likely = np.flatnonzero(sieve.take(keys.view(np.int64) & (len(sieve) - 1)))
    else:
        likely = np.arange(len(keys))
    # Searching in order keeps the table in the cache.
    likely = likely[np.argsort(keys[likely])]
    wanted = keys[likely]
    found[likely] = known.take(np.searchsorted(known, wanted), mode="clip") == wanted
    return found
