"""The asset that gives the corpus's words their vectors."""

from pathlib import Path

from modeling.vectors.settings import CORPUS, DEFAULT, VectorSettings
from modeling.vectors.sources import Source
from pipeline.versioning.plan import Build, Hashed, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Outcome
from warehouse.home import Home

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
    from modeling.vectors.artifact import build_vectors

    return build_vectors(
        build.artifacts["corpus"],
        build.content.get("vectors"),
        VectorSettings(**build.settings),
        build.folder,
        build.store.earlier(build.spec.kind),
    )
