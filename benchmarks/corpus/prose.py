"""The right name from a prose sheet alone, beside the commonest capitalised word.

    python -m benchmarks.corpus.prose

The rules were tuned on stories with an even id; those with an odd id are scored here.
"""

import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common import shared
from benchmarks.corpus.building import build_release, import_posts, table
from benchmarks.corpus.scoring import report
from warehouse.home import Home
from warehouse.text.english import FUNCTION_WORDS

PARAGRAPHS = 3


def commonest_capitalised_word(text: str) -> str:
    words = (
        word for word in re.findall(r"\b[A-Z][\w-]*", text) if word.lower() not in FUNCTION_WORDS
    )
    return next((word for word, _ in Counter(words).most_common(1)), "")


def scores(sheets: pl.DataFrame, found: str) -> dict[str, float]:
    """The share of names that are exactly the page's title, and of those that share a word."""
    name, truth = pl.col(found).fill_null(""), pl.col("character")
    overlap = name.str.split(" ").list.set_intersection(truth.str.split(" ")).list.len() > 0
    return sheets.select(exact=(name == truth).mean(), shares_a_word=overlap.mean()).row(
        0, named=True
    )


def with_found_names(sheets: pl.DataFrame) -> pl.DataFrame:
    with TemporaryDirectory() as folder:
        home = Home(Path(folder))
        import_posts(home, sheets.drop("character"))
        found = table(build_release(home), "characters").unique("post_id", keep="first")
    found = found.select(
        "name", post_id=pl.col("post_id").str.extract(r"(\d+)$").cast(sheets.schema["post_id"])
    )
    baseline = pl.Series([commonest_capitalised_word(text) for text in sheets["text"]])
    return sheets.with_columns(baseline=baseline).join(found, on="post_id", how="left")


def backstories(posts: pl.DataFrame) -> pl.DataFrame:
    """A harder sheet: the first paragraphs of the biography, which do not introduce anyone."""
    told = (
        posts.filter(tab="ic").sort("position").group_by("story_id", "author", maintain_order=True)
    )
    texts = told.agg(pl.col("text").head(PARAGRAPHS).str.join("\n\n"))
    return posts.filter(tab="char").drop("text").join(texts, on=["story_id", "author"])


def main() -> None:
    for name in ("wookieepedia", "comics"):
        posts = pl.read_parquet(shared() / "data" / name / "posts.parquet").filter(
            pl.col("story_id") % 2 == 1
        )
        for kind, sheets in {
            "sheets": posts.filter(tab="char"),
            "backstories": backstories(posts),
        }.items():
            named = with_found_names(sheets)
            rows = {
                "ours": scores(named, "name"),
                "commonest capitalised word": scores(named, "baseline"),
            }
            report(f"{name}, {named.height} {kind}", rows)


if __name__ == "__main__":
    main()
