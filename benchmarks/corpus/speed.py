"""The whole `rpg build`, beside spaCy's parser and bare sentencizer on the same cores.

    python -m benchmarks.corpus.speed [--words MILLIONS ...] [--prose] [--shapes] [--keep FOLDER]

The input is the real forum or, with --prose, Wookieepedia and the comics, repeated under new ids
and without a `character` column. Memory is the peak of the summed proportional set sizes of all the
build's processes.
"""

import argparse
import multiprocessing
import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common import RPG, measure, shared
from benchmarks.corpus.building import import_posts
from warehouse.home import Home

PEER_POSTS = {"parser": 600, "sentencizer": 6_000}  # for each core
COLUMNS = ("story_id", "tab", "position", "author", "text")


def words_in(posts: pl.DataFrame) -> int:
    return int(posts["text"].str.count_matches(r"\S+").sum())


def prose() -> pl.DataFrame:
    return pl.concat(
        pl.read_parquet(shared() / "data" / name / "posts.parquet")
        .select(COLUMNS)
        .with_columns(story_id=pl.format("{}-{}", pl.lit(name), "story_id"))
        for name in ("wookieepedia", "comics")
    ).sort("story_id", "tab", "position")


def repeated(posts: pl.DataFrame, words: int) -> Iterator[pl.DataFrame]:
    whole, rest = divmod(words / words_in(posts), 1)
    for copy, rows in enumerate([posts.height] * int(whole) + [int(rest * posts.height)]):
        yield posts.head(rows).with_columns(story_id=pl.format("{}-{}", pl.lit(copy), "story_id"))


def shapes(posts: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Inputs of awkward proportions."""
    sheets, told = posts.filter(tab="char"), posts.filter(tab="ic")
    players = (
        told.group_by("author").len().sort("len", "author", descending=True).head(170)["author"]
    )
    long_game = (
        pl.concat([sheets, told]).filter(pl.col("author").is_in(players.implode())).head(5_000)
    )
    number = pl.int_range(pl.len())
    pairs = told.unique("author", keep="first", maintain_order=True).join(
        sheets, on=["story_id", "author"]
    )
    pairs = pl.concat([pairs, pairs]).head(10_000).with_columns(story_id=number)
    one_post = pl.concat([sheets.head(1), told.filter(author=sheets["author"][0]).head(1)])
    long_text = " ".join(told["text"].head(1_000))[:150_000]
    return {
        "one 5,000-post game": long_game.with_columns(story_id=1, position=number),
        "10,000 tiny games": pl.concat(
            [
                pairs.select(COLUMNS),
                pairs.with_columns(tab=pl.lit("char"), text="text_right").select(COLUMNS),
            ]
        ),
        "a 150,000-character post": one_post.with_columns(
            text=pl.Series([sheets["text"][0], long_text])
        ),
        "one short game": one_post,
    }


def forum() -> pl.DataFrame:
    posts = pl.read_parquet(shared() / "data" / "roleplay" / "forum" / "posts.parquet")
    return posts.select(COLUMNS).sort("story_id", "tab", "position")


def _read_with_spacy(peer: str, texts: list[str]) -> tuple[float, float]:
    import spacy
    from threadpoolctl import threadpool_limits

    from modeling.vectors.spacy_model import model_folder

    if peer == "parser":
        pipeline = spacy.load(model_folder(), enable=["tok2vec", "parser"])
    else:
        pipeline = spacy.blank("en")
        pipeline.add_pipe("sentencizer")
    with threadpool_limits(1):
        start, cpu = time.perf_counter(), time.process_time()
        sum(len(list(document.sents)) for document in pipeline.pipe(texts, batch_size=64))
    return time.perf_counter() - start, time.process_time() - cpu


def peer_rates(peer: str, posts: pl.DataFrame) -> tuple[float, float]:
    """Words a second with a process on each core, and words a CPU second. Start-up is left out."""
    cores = len(os.sched_getaffinity(0))
    sample = posts.sample(PEER_POSTS[peer] * cores, seed=0)
    shares = [share["text"].to_list() for share in sample.iter_slices(PEER_POSTS[peer])]
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
        seconds, cpu = zip(*pool.map(_read_with_spacy, [peer] * cores, shares), strict=True)
    return words_in(sample) / max(seconds), words_in(sample) / sum(cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=float, nargs="*", default=[30], help="sizes, in millions")
    parser.add_argument("--prose", action="store_true", help="not the real forum")
    parser.add_argument("--shapes", action="store_true", help="also time the awkward shapes")
    parser.add_argument("--keep", type=Path, help="make the homes here, and leave them")
    options = parser.parse_args()
    posts = prose() if options.prose else forum()
    rates = {peer: peer_rates(peer, posts) for peer in PEER_POSTS}
    for peer, (rate, cpu_rate) in rates.items():
        print(f"spaCy's {peer}: {rate:,.0f} words a second, {cpu_rate:,.0f} a CPU second")
    inputs = {f"{size:g}M words": repeated(posts, int(size * 1e6)) for size in options.words}
    inputs |= {
        name: iter([rows]) for name, rows in (shapes(prose()) if options.shapes else {}).items()
    }
    for name, tables in inputs.items():
        with TemporaryDirectory() as folder:
            home, words = Home((options.keep or Path(folder)) / name.replace(" ", "-")), 0
            for number, table in enumerate(tables):
                import_posts(home, table, f"copy{number}")
                words += words_in(table)
            seconds, cpu, gigabytes = measure([RPG, "build"], home.root)
        print(f"{name:<26}{seconds:6.1f} s {cpu:6.1f} CPU s {gigabytes:5.2f} GB")
        for peer, (rate, cpu_rate) in rates.items():
            ratio, cpu_ratio = words / seconds / rate, words / cpu / cpu_rate
            print(f"  {ratio:.2f} times the {peer} ({cpu_ratio:.2f} by CPU time)")


if __name__ == "__main__":
    main()
