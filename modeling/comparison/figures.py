"""The figures of one model's predictions, with baselines on the same items."""

from typing import Any

import polars as pl

from modeling.comparison.intervals import ratio, share
from modeling.comparison.items import Items
from warehouse.releases.layout import SPLITS
from warehouse.releases.reading import Release


def figures(release: Release, items: Items, predictions: pl.DataFrame) -> dict[str, Any]:
    stories = pl.concat(rows.select("story_id", "split") for rows in items.tables).unique()
    posts, lineups = (
        rows.join(predictions, on="item_id", maintain_order="left") for rows in items.tables
    )
    return {
        "split": items.split,
        "stories_by_split": {split: stories.filter(split=split).height for split in SPLITS},
        "next_post": _next_post(posts),
        "who_acted": _who_acted(release, lineups),
    }


def _next_post(items: pl.DataFrame) -> dict[str, Any]:
    size = pl.col("text").str.len_bytes()
    value, low, high = ratio(items, pl.col("bits"), size) if items.height else (None, None, None)
    found = {"bits_per_byte": value, "low": low, "high": high, **_counts(items)}
    return found | {name: _against(items, name, size) for name in ("other_sheet", "no_sheet")}


def _against(items: pl.DataFrame, condition: str, size: pl.Expr) -> dict[str, Any] | None:
    """The `gain` is the share of this condition's bits that the right sheet saves, post by post."""
    bits = pl.col(f"bits_{condition}")
    if not items.select(bits.sum()).item():
        return None
    gain, low, high = ratio(items, bits - pl.col("bits"), bits)
    verdict = "too few stories to tell"
    if low is not None and high is not None:
        verdict = "helps" if low > 0 else "harms" if high < 0 else "may be chance"
    return {
        "bits_per_byte": ratio(items, bits, size)[0],
        "gain": gain,
        "low": low,
        "high": high,
        "verdict": verdict,
    }


def _who_acted(release: Release, items: pl.DataFrame) -> dict[str, Any]:
    if items.is_empty():
        return dict.fromkeys(("accuracy", "low", "high", "tfidf", "chance")) | _counts(items)
    accuracy, low, high = share(items, pl.col("choice") == pl.col("answer"))
    return {
        "accuracy": accuracy,
        "low": low,
        "high": high,
        "tfidf": (_tfidf_choices(release, items) == items["answer"]).mean(),
        "chance": (1 / items["sheets"].list.len()).mean(),
        **_counts(items),
    }


def _tfidf_choices(release: Release, items: pl.DataFrame) -> pl.Series:
    """The sheet with the greatest cosine. Words are weighted by all of the task's text."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    own_sheet = pl.col("sheets").list.get(pl.col("answer"))
    texts = pl.concat(release.scan("who_acted").select("actions", own_sheet).collect())
    vectorizer = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+")
    vectors, row_of = vectorizer.fit_transform(texts), {text: n for n, text in enumerate(texts)}
    return pl.Series(
        (vectors[[row_of[sheet] for sheet in sheets]] @ vectors[row_of[actions]].T)
        .toarray()
        .argmax()
        for actions, sheets in items.select("actions", "sheets").iter_rows()
    )


def _counts(items: pl.DataFrame) -> dict[str, int]:
    return {"items": items.height, "stories": items["story_id"].n_unique()}
