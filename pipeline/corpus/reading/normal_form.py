"""Sentences as the corpus holds them, kept as word indices until they are written."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from warehouse.text.tokens import Index, Mask


@dataclass(frozen=True)
class NormalForm:
    """Every sentence's tokens, end to end, as indices into `words`."""

    words: pl.Series
    ids: NDArray[np.int32]
    lengths: Index

    def take(self, chosen: Mask) -> "NormalForm":
        return NormalForm(
            self.words, self.ids[np.repeat(chosen, self.lengths)], self.lengths[chosen]
        )

    def sentences(self) -> pl.Series:
        """Each sentence that has tokens, as a list of strings."""
        return nest(self.words.gather(self.ids), self.lengths)


def nest(values: pl.Series, lengths: Index) -> pl.Series:
    """Cut a series into consecutive lists, none of them empty."""
    edges = pl.Series(np.append(0, np.cumsum(lengths[lengths > 0]))).to_arrow()
    flat = values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    return pl.Series("tokens", pa.LargeListArray.from_arrays(edges, flat))
