"""A table of word vectors, whatever its source, and its two forms on disk."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from filelock import FileLock
from numpy.typing import NDArray

from modeling.vectors.spacy_model import cache_folder
from modeling.vectors.stop_words import STOP_WORDS
from warehouse.releases.layout import table_files

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

TABLE = "vectors"
# By Zipf's law a corpus has about as many words in each doubling of rank, so files come out even.
_FILES_AN_OCTAVE = 32


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Lower-case words, commonest first, each with the row of the matrix at its own place."""

    words: pl.Series
    matrix: Floats

    @property
    def width(self) -> int:
        return int(self.matrix.shape[1])

    def rows(self, words: Iterable[str] | pl.Series) -> Ints:
        """The row of each word, or -1 where it has none."""
        asked = words if isinstance(words, pl.Series) else pl.Series(list(words), dtype=pl.String)
        # Hashing the few words asked for is far cheaper than hashing the whole vocabulary.
        found = self.words.is_in(asked.implode()).arg_true()
        rows = asked.replace_strict(self.words[found], found, default=-1, return_dtype=pl.Int64)
        return rows.to_numpy()

    def at(self, rows: Ints) -> Floats:
        """The vectors in these rows; zeros for -1."""
        vectors = np.zeros((len(rows), self.width), np.float32)
        vectors[rows >= 0] = self.matrix[rows[rows >= 0]]
        return vectors

    def neighbours(self, word: str, count: int, among: int = 50_000) -> list[str]:
        """The words nearest to this one by cosine, out of the commonest `among`."""
        (row,) = self.rows([word.lower()])
        if row < 0:
            return []
        cosines = unit(self.matrix[:among]) @ unit(self.matrix[row])
        nearest = np.argsort(-cosines, kind="stable")[: count + 1]
        return [self.words[int(other)] for other in nearest if other != row][:count]

    def write(self, folder: Path, common: int, others: Ints) -> int:
        """Store the first `common` rows and these others for any tool to read; return how many.

        Each file holds a fixed range of rows, so a new word changes one small file.
        """
        others = np.unique(others[others >= common])
        file = (np.log2(others + 1) * _FILES_AN_OCTAVE).astype(int) + 1
        (folder / f"{TABLE}.parquet").mkdir()
        for number in [0, *np.unique(file)]:
            rows = others[file == number] if number else np.arange(common)
            words = self.words[rows]
            vectors = pl.Series(self.at(rows), dtype=pl.Array(pl.Float32, self.width))
            table = pl.DataFrame(
                {"word": words, "vector": vectors, "stop": words.is_in(STOP_WORDS)}
            )
            path = folder / f"{TABLE}.parquet" / f"rows-{number:04}.parquet"
            table.write_parquet(path, compression="lz4", statistics=False)
        return common + len(others)

    @classmethod
    def read(cls, folder: Path) -> "WordVectors":
        """Those of a word_vectors artifact."""
        table = pl.read_parquet(table_files(folder, TABLE), columns=["word", "vector"], glob=False)
        return cls(table["word"], table["vector"].to_numpy())


def dots(first: Floats, second: Floats) -> Floats:
    """Dot products along the last axis."""
    return np.asarray(np.vecdot(first, second))


def unit(vectors: Floats) -> Floats:
    """Scale to length one along the last axis; zeros stay zeros."""
    lengths = np.maximum(np.sqrt(dots(vectors, vectors)), np.float32(1e-9))
    return np.asarray(vectors * (1 / lengths)[..., None], np.float32)


def cached(
    key: str, make: Callable[[], tuple[pl.DataFrame, Floats]]
) -> tuple[pl.DataFrame, Floats]:
    """A word table and its matrix, made once and then memory-mapped from the user's cache."""
    folder = cache_folder() / "tables" / key
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / f"{key}.lock"):
            if not folder.is_dir():
                words, matrix = make()
                draft = folder.parent / f"{key}.draft"
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                words.write_parquet(draft / "words.parquet", compression="lz4")
                np.save(draft / "matrix.npy", matrix)
                draft.rename(folder)
    matrix = np.asarray(np.load(folder / "matrix.npy", mmap_mode="r"))
    return pl.read_parquet(folder / "words.parquet", glob=False), matrix
