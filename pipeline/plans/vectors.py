"""The asset that gives the corpus's words their vectors."""

from pathlib import Path
from typing import TYPE_CHECKING

from modeling.vectors.settings import CORPUS, DEFAULT, VectorSettings
from modeling.vectors.sources import ARTIFACT_FILE, Source
from pipeline.versioning.plan import Build, Hashed, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Check, Outcome
from warehouse.home import Home

if TYPE_CHECKING:
    import polars as pl

_WORD2VEC_SETTINGS = {"source", "width", "epochs", "min_count", "seed"}


def pretrained_source(home: Home, settings: VectorSettings) -> Source | None:
    """The vectors that the settings name, or None if they are trained on the corpus."""
    if settings.source == CORPUS:
        return None
    if settings.source == DEFAULT:
        return Source()
    return Source.file(home.root / Path(settings.source).expanduser())


def word_vectors(inputs: Inputs) -> Plan:
    settings = inputs.settings.vectors
    if source := pretrained_source(inputs.home, settings):
        kept = {"common_words": settings.common_words}
        return inputs.plan(_store_vectors, kept, vectors=Hashed(source.name, source))
    return inputs.plan(_store_vectors, settings.model_dump(include=_WORD2VEC_SETTINGS))


def _store_vectors(build: Build) -> Outcome:
    import numpy as np
    import polars as pl

    from modeling.vectors.word2vec import train_word2vec

    settings, release = VectorSettings(**build.settings), build.artifacts["corpus"].path
    source = build.content.get("vectors")
    training = _sentences(release, "pretraining")
    vectors = source.load() if source else train_word2vec(training, settings, build.folder)
    text = pl.concat([training, *(_sentences(release, t) for t in ("actions", "descriptions"))])
    uses = (
        text.select(word=pl.col("tokens").explode())
        .filter(pl.col("word") == pl.col("word").str.to_lowercase())
        .group_by("word")
        .len()
        .collect(engine="streaming")
    )
    rows = vectors.rows(uses["word"])
    common = min(settings.common_words, len(vectors.words)) if source else len(vectors.words)
    kept = np.union1d(rows[rows >= 0], np.arange(common))
    vectors.write_parquet(build.folder / ARTIFACT_FILE, kept)
    tokens = uses["len"].to_numpy()
    coverage = float(tokens[rows >= 0].sum() / max(tokens.sum(), 1))
    return Outcome(
        {"words": len(kept), "width": vectors.width, "token_coverage": round(coverage, 4)},
        {"vectors": source.name if source else "word2vec, trained on the training split"},
        [
            Check(
                "covers_corpus",
                coverage > 0 or not len(tokens) or source == Source(),
                f"The vectors know {coverage:.1%} of the corpus's tokens.",
            )
        ],
    )


def _sentences(release: Path, table: str) -> "pl.LazyFrame":
    import polars as pl

    tokens = pl.scan_parquet(release / f"{table}.parquet").select(pl.col("tokens").explode())
    return tokens.drop_nulls()
