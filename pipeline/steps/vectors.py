"""The step that gives the corpus's words their vectors."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modeling.vectors.settings import CORPUS, DEFAULT, VectorSettings
from modeling.vectors.sources import ARTIFACT_FILE, Source
from pipeline.steps.base import Job, Step
from warehouse.artifacts import Artifact, Check, Outcome, Spec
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


class WordVectorsStep(Step):
    name = "word_vectors"
    group = "models"
    section = "vectors"
    description = (
        "One row a word, with its vector: spaCy's English vectors, a GloVe or word2vec file, or "
        "word2vec trained on the training split with gensim."
    )
    needs = ("corpus",)
    checks: Mapping[str, str] = {"covers_corpus": "The vectors know some of the corpus's words."}
    follows_pin = True
    command = "rpg train"

    def prepare(self, job: Job) -> None:
        if source := pretrained_source(job.home, job.settings.vectors):
            source.load()

    def plan(self, job: Job) -> Spec:
        settings = job.settings.vectors
        if source := pretrained_source(job.home, settings):
            return job.spec({"common_words": settings.common_words}, vectors=source.name)
        return job.spec(settings.model_dump(include=_WORD2VEC_SETTINGS))

    def build(self, job: Job, folder: Path) -> Outcome:
        import numpy as np
        import polars as pl

        from modeling.vectors.word2vec import train_word2vec

        settings, release = job.settings.vectors, job.input("corpus").path
        source = pretrained_source(job.home, settings)
        training = _sentences(release, "pretraining")
        vectors = source.load() if source else train_word2vec(training, settings, folder)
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
        vectors.write_parquet(folder / ARTIFACT_FILE, kept)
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

    def display(self, artifact: Artifact) -> Mapping[str, Any]:
        return {"vectors": artifact.details["vectors"]}


def _sentences(release: Path, table: str) -> "pl.LazyFrame":
    import polars as pl

    tokens = pl.scan_parquet(release / f"{table}.parquet").select(pl.col("tokens").explode())
    return tokens.drop_nulls()


STEPS = [WordVectorsStep()]
