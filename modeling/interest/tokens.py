"""Cut sentences into words and punctuation, the same however a text spaces or curls its marks."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from modeling.vectors.table import Ints
from warehouse.text.token_pattern import MARKUP

_PLAIN_MARKS = {
    **dict.fromkeys("\u00ad\u200b", ""),
    **dict.fromkeys("\u2018\u2019\u02bc`\u00b4", "'"),
    **dict.fromkeys(["\u201c", "\u201d", "\u00ab", "\u00bb", "``", "''"], '"'),
    **dict.fromkeys(["\u2013", "\u2014", "--"], " ; "),
    **dict.fromkeys(["\u2026", "..."], "."),
    **{f"n{mark}t": " n't" for mark in "'\u2019"},
    **{f"N{mark}T": " N'T" for mark in "'\u2019"},
}
_HTML = r"</?(?i:b|i|u|p|a|br|em|strong|div|span)(?: [^<>]*=[^<>]*| ?/)?>"
_NOT_PROSE = rf"{MARKUP}|{_HTML}|https?://\S+"
_TOKEN = (
    r"""[nN]'[tT]|'(?i:s|m|re|ve|d|ll)\b|\p{L}[\p{L}\p{M}]*|[0-9]+(?:[.,][0-9]+)*|[.,;:!?"()-]"""
)


@dataclass(frozen=True)
class Tokens:
    """The tokens of many sentences, end to end."""

    types: pl.Series  # each distinct spelling once
    ids: Ints  # for each token, its place in `types`
    lengths: Ints  # tokens in each sentence

    @classmethod
    def of(cls, sentences: pl.Series) -> "Tokens":
        """Index sentences that are already lists of tokens."""
        lengths = sentences.list.len().cast(pl.Int64)
        flat = sentences.filter(lengths > 0).explode().drop_nulls()
        types = flat.unique(maintain_order=True)
        ids = flat.cast(pl.Enum(types)).to_physical().to_numpy().astype(np.int64)
        return cls(types, ids, lengths.to_numpy())


def tokenise(sentences: pl.Series) -> pl.Series:
    """Each sentence as a list of tokens; contractions are split as spaCy splits them."""
    prose = sentences.str.replace_all(_NOT_PROSE, " ")
    plain = prose.str.replace_many(_PLAIN_MARKS, leftmost=True)
    return plain.str.extract_all(_TOKEN)
