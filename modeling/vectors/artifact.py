"""Build the artifact word_vectors: the vectors of a release's words, and of the commonest ones."""

from pathlib import Path

import polars as pl

from modeling.vectors.settings import VectorSettings
from modeling.vectors.sources import Source
from modeling.vectors.word2vec import train_word2vec
from warehouse.artifacts import Artifact, Check, Outcome
from warehouse.parts import build_parts, part_digests
from warehouse.releases.layout import table_files

# English text comes above 0.95, and other languages in Latin letters well above this.
MIN_COVERAGE = 0.1
_TOKEN_TABLES = ("pretraining", "actions", "descriptions")


def build_vectors(
    release: Artifact,
    source: Source | None,
    settings: VectorSettings,
    folder: Path,
    earlier: Artifact | None,
) -> Outcome:
    """Without a `source`, word2vec is trained on the training split."""
    if source:
        vectors = source.load()
    else:
        training = _sentences(table_files(release.path, "pretraining"))
        vectors = train_word2vec(training, settings, folder)
    uses = _word_counts(release, folder, earlier)
    rows, counts = vectors.rows(uses["word"]), uses["count"].to_numpy()
    common = min(settings.common_words, len(vectors.words)) if source else len(vectors.words)
    words = vectors.write(folder, common, rows[rows >= 0])
    coverage = float(counts[rows >= 0].sum() / max(counts.sum(), 1))
    passed = coverage >= MIN_COVERAGE or uses.is_empty()
    cure = "" if passed else " Set vectors.source to 'corpus', or to vectors for its language."
    message = f"The vectors know {coverage:.1%} of the corpus's tokens.{cure}"
    return Outcome(
        {"words": words, "width": vectors.width, "token_coverage": round(coverage, 4)},
        {"vectors": source.name if source else "word2vec, trained on the training split"},
        [Check("covers_corpus", passed, message)],
    )


def _word_counts(release: Artifact, folder: Path, earlier: Artifact | None) -> pl.DataFrame:
    """Each `word` of the release and its `count`. Only the parts that changed are read."""
    counts = folder / "word_counts.parquet"
    counts.mkdir()

    def count(part: str) -> None:
        files = [path for table in _TOKEN_TABLES for path in table_files(release.path, table)]
        tokens = _sentences([path for path in files if path.stem.endswith(part)])
        uses = tokens.select(word=pl.col("tokens").explode()).group_by("word").len("count")
        # ENT, NAME and NUM are the only tokens in capitals.
        words = uses.filter(pl.col("word") == pl.col("word").str.to_lowercase()).sort("word")
        words.collect().write_parquet(counts / f"{part}.parquet", statistics=False)

    keys = part_digests(release, tuple(f"{table}.parquet" for table in _TOKEN_TABLES))
    build_parts(folder, earlier, keys, lambda parts: map(count, parts))
    by_part = pl.scan_parquet(table_files(folder, "word_counts"), glob=False)
    return by_part.group_by("word").agg(pl.col("count").cast(pl.Int64).sum()).collect()


def _sentences(files: list[Path]) -> pl.LazyFrame:
    none = pl.LazyFrame(schema={"tokens": pl.List(pl.List(pl.String))})
    tables = [pl.scan_parquet(path, glob=False).select("tokens") for path in files]
    return pl.concat([none, *tables]).select(pl.col("tokens").explode()).drop_nulls()
