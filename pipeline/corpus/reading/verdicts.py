"""What a filter says of each sentence: whose it is, and the reason if it is dropped."""

from dataclasses import dataclass

import polars as pl

from pipeline.corpus.reasons import Reason
from warehouse.text.tokens import Index

REASONS = tuple(Reason)
REASON_TYPE = pl.Enum(map(str, REASONS))
KEPT = -1


def code(reason: Reason) -> int:
    return REASONS.index(reason)


def reason_names(codes: Index) -> pl.Series:
    """Reasons by name, and null for KEPT."""
    return pl.Series([*map(str, REASONS), None], dtype=REASON_TYPE).gather(codes)


@dataclass(frozen=True)
class Verdicts:
    """For each sentence, its character or NOBODY, and KEPT or the code of a reason."""

    character: Index
    reason: Index


def with_reason(sentences: pl.DataFrame, dropped: pl.Expr, reason: Reason) -> pl.DataFrame:
    """Drop these sentences too. One that is already dropped keeps its first reason."""
    new = pl.when(dropped).then(pl.lit(str(reason), REASON_TYPE))
    return sentences.with_columns(reason=pl.coalesce("reason", new))
