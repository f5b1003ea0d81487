"""Training text that copies dev or test text. The held-out copy is always the one kept."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.corpus.reading.keys import MIX, Keys, among, distinct, sieve_of
from pipeline.corpus.reading.normal_form import NormalForm
from warehouse.text.tokens import Index, Mask, integers, spread, starts_of

TEXT_RUN = 3
SENTENCE_RUN = 6
# Shorter actions and sentences recur by chance: "ENT nodded and looked at NAME".
MIN_ACTION_TOKENS = 15
MIN_SENTENCE_TOKENS = 8
# With this many shared triples, a text is a copy even if the other one goes on for longer.
CONTAINED_TRIPLES = 40
# A stock phrase points to only so many held-out texts, which keeps the search linear.
MAX_HOLDERS = 8
CANDIDATES = 3
# A triple's key holds the number of its text in these bits, so that one sort orders by both.
_TEXT_BITS = np.uint64((1 << 23) - 1)


def _word_keys(words: pl.Series) -> Keys:
    # In a retelling, or a sheet used for another game, the hero may be a minor figure.
    hero, other = pl.Series(["ENT", "NAME"]).hash()
    keys = words.hash().to_numpy(writable=True)
    keys[keys == hero] = other
    return keys


def _runs(words: Keys, size: int) -> Keys:
    """A key for the `size` words from each place on."""
    keys = words[: max(len(words) - size + 1, 0)] * MIX
    for step in range(1, size):
        keys += words[step : step + len(keys)]
        keys *= MIX
    return keys


def _runs_within(texts: pl.DataFrame, lengths: Index, size: int) -> tuple[Index, Keys]:
    """The runs that stay inside one of the stretches of these lengths: the stretch, and the key."""
    words = texts["tokens"].explode(empty_as_null=False).explode(empty_as_null=False)
    counts = np.maximum(lengths - size + 1, 0)
    inside = spread(starts_of(lengths), counts)
    return np.repeat(np.arange(len(counts)), counts), _runs(_word_keys(words), size).take(inside)


def _triples(texts: pl.DataFrame) -> Keys:
    text, keys = _runs_within(texts, integers(texts["length"]), TEXT_RUN)
    return distinct(_in_text(keys, text))


def _in_text(triples: Keys, text: Index) -> Keys:
    return np.asarray(triples & ~_TEXT_BITS | text.astype(np.uint64))


def _text_of(triples: Keys) -> Index:
    return (triples & _TEXT_BITS).astype(np.int64)


def _comparable(texts: pl.DataFrame) -> pl.DataFrame:
    long_enough = (pl.col("kind") == "description") | (pl.col("length") >= MIN_ACTION_TOKENS)
    return texts.filter(long_enough)


def _similarity(shared: pl.Expr) -> pl.Expr:
    sizes = ("size", "other_size")
    smaller, larger = pl.min_horizontal(sizes), pl.max_horizontal(sizes)
    return shared / pl.when(shared >= CONTAINED_TRIPLES).then(smaller).otherwise(larger)


def _load(folder: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))


def _likely_pairs(triples: Keys, index: Path, similarity: float) -> pl.DataFrame:
    """For each text, the few held-out texts that seem to share most of its triples."""
    held_out, sizes = _load(index, "triples"), _load(index, "sizes")
    first = np.searchsorted(held_out, triples & ~_TEXT_BITS)
    holders = np.searchsorted(held_out, triples | _TEXT_BITS, side="right") - first
    holders = np.minimum(holders, MAX_HOLDERS)
    texts = _text_of(triples)
    hits = np.repeat(texts, holders) * len(sizes) + _text_of(held_out[spread(first, holders)])
    pair, votes = np.unique(hits, return_counts=True)
    text, other = np.divmod(pair, max(len(sizes), 1))
    pairs = pl.DataFrame(
        {"text": text, "other": other, "size": np.bincount(texts)[text], "other_size": sizes[other]}
    )
    # Half the needed share will do here, since stock phrases are undercounted.
    likely = pairs.with_columns(votes=votes).with_columns(rank=_similarity(2 * pl.col("votes")))
    likely = likely.filter(pl.col("rank") >= similarity)
    return likely.sort("rank", "other", descending=[True, False]).group_by("text").head(CANDIDATES)


def _near_copies(texts: pl.DataFrame, index: Path, similarity: float) -> pl.DataFrame:
    triples = _triples(texts)
    own = pl.DataFrame({"text": _text_of(triples), "triple": triples})
    pairs = _likely_pairs(triples, index, similarity).join(own, on="text")
    wanted = _in_text(pairs["triple"].to_numpy(), integers(pairs["other"]))
    pairs = pairs.with_columns(shared=among(wanted, _load(index, "triples"), is_sorted=True))
    counted = pairs.group_by("text", "other", "size", "other_size").agg(pl.col("shared").sum())
    scored = counted.select("text", "other", similarity=_similarity(pl.col("shared")))
    best = scored.filter(pl.col("similarity") >= similarity).sort(-pl.col("similarity"), "other")
    best = best.filter(pl.col("text").is_first_distinct())
    return texts[best["text"]].hstack(best.drop("text"))


def write_index(held_out: pl.DataFrame, index: Path) -> None:
    """Store what is searched of the dev and test texts, for the workers to map into memory."""
    sentence_lengths = integers(held_out["tokens"].explode(empty_as_null=False).list.len())
    texts = _comparable(held_out).filter(pl.col("whole").is_first_distinct())
    triples = _triples(texts)
    runs = distinct(_runs_within(held_out, sentence_lengths, SENTENCE_RUN)[1])
    for name, array in {
        "runs": runs,
        "sieve": sieve_of(runs),
        "triples": triples,
        "sizes": np.bincount(_text_of(triples), minlength=texts.height),
    }.items():
        np.save(index / f"{name}.npy", array)
    texts.select("whole", copy_of="post_id").write_ipc(index / "texts.arrow")


def find_copies(training: pl.DataFrame, index: Path, similarity: float) -> pl.DataFrame:
    """The training texts that copy a held-out one, each with the post that it is a `copy_of`."""
    texts = _comparable(training)
    known = pl.read_ipc((index / "texts.arrow").read_bytes())
    wholes = known.select("whole", other=pl.int_range(pl.len()))
    exact = texts.join(wholes, on="whole").with_columns(similarity=1.0)
    near = _near_copies(texts.join(wholes, on="whole", how="anti"), index, similarity)
    copies = pl.concat([exact, near]).sort("row", "character")
    columns = ("story_id", "post_id", "character_id", "kind", "row", "character", "similarity")
    return copies.select(*columns, known["copy_of"].gather(copies["other"]))


def repeats_held_out(form: NormalForm, index: Path) -> Mask:
    """Whether half or more of each sentence's runs of six words occur in dev or test text."""
    runs = _runs(_word_keys(form.words).take(form.ids), SENTENCE_RUN)
    found = np.flatnonzero(
        among(runs, _load(index, "runs"), is_sorted=True, sieve=_load(index, "sieve"))
    )
    starts, counts = starts_of(form.lengths), form.lengths - SENTENCE_RUN + 1
    repeated = np.searchsorted(found, starts + counts) - np.searchsorted(found, starts)
    return np.asarray((form.lengths >= MIN_SENTENCE_TOKENS) & (2 * repeated >= counts))
