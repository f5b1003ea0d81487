"""A Bloom filter for each file of posts, by which a search passes over most files unread.

It records every run of one, two and three words. A word here is a run of ASCII letters and digits,
so a phrase in another script rules out no file.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Filters are stored in releases, so another way of hashing needs another name here.
FOLDER = "search_index"
# With these, about 2% of the files that lack a word are read, and up to 20% for a phrase.
BITS_A_WORD = 5
SPARE_BYTES = 2048  # for a short file, more of whose words are distinct
PROBES = (4, 2, 2)  # for runs of one, two and three words

_FOLDED = bytes(ord(chr(c).lower()) if c < 128 and chr(c).isalnum() else 0 for c in range(256))
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # of Fibonacci hashing

Hashes = NDArray[np.uint64]


def write_filter(posts_file: Path, texts: pl.Series) -> None:
    words = _words(texts.str.join(" ").item())
    bits = np.zeros(8 * (SPARE_BYTES + len(words) * BITS_A_WORD // 8), bool)
    for hashes in _probes(words):
        bits[hashes * len(bits) >> 32] = True
    path = _filter_file(posts_file)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(np.packbits(bits, bitorder="little").tobytes())


class PhraseFilter:
    def __init__(self, phrase: str) -> None:
        self._hashes: list[int] = np.concatenate(list(_probes(_words(phrase)))).tolist()

    def may_be_in(self, posts_file: Path) -> bool:
        """False only if no post of the file has the phrase. Early releases have no filters."""
        path = _filter_file(posts_file)
        if not path.exists():
            return True
        with path.open("rb", buffering=0) as file:
            bits = 8 * path.stat().st_size
            for hashed in self._hashes:
                byte, bit = divmod(hashed * bits >> 32, 8)
                file.seek(byte)
                if not int.from_bytes(file.read(1)) >> bit & 1:
                    return False
        return True


def _filter_file(posts_file: Path) -> Path:
    return posts_file.parents[1] / FOLDER / f"{posts_file.stem}.bloom"


def _words(text: str) -> Hashes:
    """Each word's first eight letters, in lower case, as one number."""
    # A search in any letter case takes the long s and the Kelvin sign for ASCII letters.
    plain = text.replace("\u017f", "s").replace("\u212a", "k")
    folded = f" {plain}{' ' * 8}".encode().translate(_FOLDED)
    is_letter = np.frombuffer(folded, np.uint8) != 0
    starts, ends = (np.flatnonzero(is_letter[1:] != is_letter[:-1]) + 1).reshape(-1, 2).T
    eight_bytes: Hashes = np.ndarray(len(folded) - 7, "<u8", folded, strides=(1,))
    beyond = np.maximum(8 - (ends - starts), 0).astype(np.uint64)
    return eight_bytes[starts] << 8 * beyond


def _probes(words: Hashes) -> Iterator[Hashes]:
    """For each probe, a 32-bit hash of every run of words."""
    runs = np.zeros_like(words)
    for last, count in enumerate(PROBES):
        runs = runs[: len(words[last:])] + words[last:]
        for _ in range(count):
            runs = (runs ^ runs >> 32) * _MULTIPLIER
            yield runs >> np.uint64(32)
