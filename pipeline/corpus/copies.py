"""Training text that copies dev or test text. The held-out copy is always the one kept."""

from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.corpus import partitions
from pipeline.corpus.keys import MIX, Keys, among
from pipeline.corpus.normal_form import NormalForm
from warehouse.text.tokens import Index, Mask, encode, integers, spread, starts_of

TEXT_GRAM = 3
SENTENCE_GRAM = 6
# Shorter actions and sentences recur by chance: "ENT nodded and looked at NAME".
MIN_ACTION_TOKENS = 15
MIN_SENTENCE_TOKENS = 8
# With this many shared triples, a text is a copy even if the other one goes on for longer.
CONTAINED_GRAMS = 40
# A stock phrase points to only so many held-out texts, which keeps the search linear.
MAX_HOLDERS = 8
CANDIDATES = 3
COPIES_FILE = "copies.parquet"
_RUNS = "held_out_runs"


def _grams(form: NormalForm, size: int) -> tuple[Index, Keys]:
    """Each run of `size` tokens within a sentence: the sentence, and a key for the run."""
    # A sheet reused for another game may have a new name, or the old one as a minor figure.
    token = form.words.replace("ENT", "NAME").hash().to_numpy().take(form.ids)
    key = token[: max(len(token) - size + 1, 0)].copy()
    for step in range(1, size):
        key *= MIX
        key += token[step : step + len(key)]
    counts = np.maximum(form.lengths - size + 1, 0)
    return np.repeat(np.arange(len(counts)), counts), key.take(
        spread(starts_of(form.lengths), counts)
    )


def _flatten(texts: pl.DataFrame, lengths: pl.Series) -> NormalForm:
    flat = texts["tokens"].explode(empty_as_null=False).explode(empty_as_null=False)
    return NormalForm(*encode(flat), integers(lengths))


def _triples(texts: pl.DataFrame) -> pl.DataFrame:
    """Each text's distinct word triples."""
    text, gram = _grams(_flatten(texts, texts["length"]), TEXT_GRAM)
    return pl.DataFrame({"text": text, "gram": gram}).unique()


def _comparable(texts: pl.DataFrame) -> pl.DataFrame:
    return texts.filter((pl.col("kind") == "description") | (pl.col("length") >= MIN_ACTION_TOKENS))


def _held_out_texts(normalized: Path, held_out: pl.Series) -> pl.DataFrame:
    files = [part / "texts.parquet" for part in partitions.parts_in(normalized)]
    texts = pl.scan_parquet(files, glob=False).filter(pl.col("story_id").is_in(held_out.implode()))
    return texts.collect(engine="streaming")


def _likely_pairs(triples: pl.DataFrame, index: Path, similarity: float) -> pl.DataFrame:
    """For each text, the few held-out texts that share most of its triples, by the capped index."""
    gram, holder, sizes = (_load(index, name) for name in ("gram", "holder", "sizes"))
    own = triples["gram"].to_numpy()
    first = np.searchsorted(gram, own)
    holders = np.searchsorted(gram, own, side="right") - first
    text, other = np.repeat(integers(triples["text"]), holders), holder[spread(first, holders)]
    pair, votes = np.unique(text * len(sizes) + other, return_counts=True)
    text, other = np.divmod(pair, max(len(sizes), 1))
    pairs = pl.DataFrame(
        {
            "text": text,
            "other": other,
            "size": np.bincount(triples["text"])[text],
            "other_size": sizes[other],
        }
    )
    # Half the needed share will do here, since the index leaves stock phrases out.
    pairs = pairs.with_columns(similarity=_similarity(2 * pl.lit(pl.Series(votes))))
    likely = pairs.filter(pl.col("similarity") >= similarity)
    return (
        likely.sort("similarity", "other", descending=[True, False])
        .group_by("text")
        .head(CANDIDATES)
    )


def _similarity(shared: pl.Expr) -> pl.Expr:
    smaller, larger = (
        pl.min_horizontal("size", "other_size"),
        pl.max_horizontal("size", "other_size"),
    )
    return shared / pl.when(shared >= CONTAINED_GRAMS).then(smaller).otherwise(larger)


def _load(index: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.load(index / f"{name}.npy", mmap_mode="r"))


def _copies_in(part: Path, index: Path, held_out: pl.Series, similarity: float) -> pl.DataFrame:
    texts = partitions.read(part, "texts")
    texts = _comparable(texts.filter(~pl.col("story_id").is_in(held_out.implode())))
    whole = pl.DataFrame({"whole": _load(index, "whole")}).with_columns(
        other=pl.int_range(pl.len())
    )
    exact = texts.select(text=pl.int_range(pl.len()), whole=pl.col("tokens").hash()).join(
        whole, on="whole"
    )

    triples = _triples(texts).join(exact, on="text", how="anti").sort("gram")
    pairs = _likely_pairs(triples, index, similarity).join(triples, on="text")
    keys = pairs["gram"].to_numpy() * MIX + pairs["other"].to_numpy().astype(np.uint64)
    pairs = pairs.with_columns(shared=among(keys, _load(index, "pairs"), is_sorted=True))
    near = pairs.group_by("text", "other", "size", "other_size").agg(pl.col("shared").sum())
    found = pl.concat(
        [
            exact.select("text", "other", similarity=1.0),
            near.select("text", "other", similarity=_similarity(pl.col("shared"))),
        ]
    ).filter(pl.col("similarity") >= similarity)
    best = found.sort("text", "similarity", "other", descending=[False, True, False])
    best = best.filter(pl.col("text").is_first_distinct())
    described = texts.select("story_id", "post_id", "character_id", "kind", "row", "character")
    return described[best["text"]].hstack(best.select("other", "similarity"))


def find_copies(
    normalized: Path, held_out: pl.Series, folder: Path, *, similarity: float, pool: Executor
) -> pl.DataFrame:
    """Record the copies in `folder`, with the word runs that pretraining text must not repeat."""
    everything = _held_out_texts(normalized, held_out)
    sentence_lengths = everything["tokens"].explode(empty_as_null=False).list.len()
    np.save(
        folder / f"{_RUNS}.npy",
        np.unique(_grams(_flatten(everything, sentence_lengths), SENTENCE_GRAM)[1]),
    )

    texts = _comparable(everything)
    texts = texts.filter(texts["tokens"].hash().is_first_distinct())
    triples = _triples(texts).sort("gram", "text")
    capped = triples.filter(pl.col("gram").shift(MAX_HOLDERS).ne_missing(pl.col("gram")))
    arrays = {
        "gram": capped["gram"].to_numpy(),
        "holder": integers(capped["text"]),
        "pairs": np.sort(
            triples["gram"].to_numpy() * MIX + triples["text"].to_numpy().astype(np.uint64)
        ),
        "sizes": np.bincount(integers(triples["text"]), minlength=texts.height),
        "whole": texts["tokens"].hash().to_numpy(),
    }
    with TemporaryDirectory(dir=folder) as scratch:
        for name, array in arrays.items():
            np.save(Path(scratch) / f"{name}.npy", array)
        task = partial(_copies_in, index=Path(scratch), held_out=held_out, similarity=similarity)
        copies = pl.concat(
            partitions.run_parts(pool, task, partitions.parts_in(normalized), "Finding copies")
        )
    copies = copies.with_columns(copy_of=texts["post_id"].gather(copies["other"])).drop("other")
    copies.write_parquet(folder / COPIES_FILE)
    return copies


def repeats_held_out(form: NormalForm, splits: Path) -> Mask:
    """Whether half or more of each sentence's runs of six words occur in dev or test text."""
    sentence, gram = _grams(form, SENTENCE_GRAM)
    found = among(gram, _load(splits, _RUNS), is_sorted=True)
    repeated = np.bincount(sentence[found], minlength=len(form.lengths))
    return np.asarray(
        (form.lengths >= MIN_SENTENCE_TOKENS) & (2 * repeated >= form.lengths - SENTENCE_GRAM + 1)
    )
