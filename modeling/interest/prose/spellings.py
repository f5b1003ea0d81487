"""Each distinct token as the vectors and the tagger know it."""

import numpy as np
import polars as pl

from modeling.vectors.english import UNSEEN_RANK, english
from warehouse.text.tokens import Tokens
from warehouse.text.vocabulary import Kind

_PROSE = r"""^(?:'?\p{L}|[0-9]|[.,;:!?"()]$)"""
_PLAIN_MARKS = {Kind.DOUBLE_QUOTE: '"', Kind.DASH: ";", Kind.ELLIPSIS: "."}
# Some texts come with "can't" already cut into "ca n't", and both must read the same.
_NEGATED = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}


def plain_spellings(tokens: Tokens) -> pl.Series:
    """One form for each spelling of `tokens`, or null for markup, links and stray symbols.

    Marks lose their style and "didn't" becomes "did". A compound without a vector of its own
    becomes its last part.
    """
    word, kinds = tokens.vocabulary.lower, tokens.vocabulary.kinds
    stem = word.str.strip_suffix("n't")
    is_stem = (stem != word) | word.is_in(["ca", "wo"])
    word = stem.replace(_NEGATED).zip_with(is_stem, word)
    compounds = word.str.contains(r"\w-\w").arg_true()
    unknown = compounds.filter(english().vectors.rows(word[compounds]) < 0)
    word = word.scatter(unknown, word[unknown].str.replace(r"^.*-", ""))
    word = word.str.replace(r"^([.!?])[.!?]+$", "$1")
    for kind, mark in _PLAIN_MARKS.items():
        word = word.scatter(np.flatnonzero(kinds & kind), mark)
    capitalised = word.str.head(1).str.to_uppercase() + word.str.slice(1)
    word = capitalised.zip_with(pl.Series(kinds & Kind.CAPITAL != 0), word)
    word = word.str.to_uppercase().zip_with(pl.Series(kinds & Kind.SHOUTED != 0), word)
    is_address = word.str.contains(r"://|^www\.")
    return word.set(is_address | ~word.str.contains(_PROSE), None)


def look_up(spellings: pl.Series) -> pl.DataFrame:
    """Each `spelling`, its `word` in lower case, its vector's `row` and the lexicon's entry."""
    words = spellings.str.to_lowercase()
    rows = english().vectors.rows(words)
    known = english().lexicon.select(pl.all().gather(pl.Series(rows).replace(-1, None)))
    ranks = pl.col("lower_rank", "title_rank").fill_null(UNSEEN_RANK)
    return known.with_columns(ranks, spelling=spellings, word=words, row=rows)
