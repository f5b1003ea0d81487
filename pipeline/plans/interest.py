"""The asset that scores every story of the corpus."""

from pathlib import Path

from modeling.interest.settings import (
    DEFAULT_WEIGHTS,
    REFIT,
    SHIPPED_WEIGHTS,
    WEIGHTS_FILE,
    WEIGHTS_KIND,
    InterestSettings,
)
from modeling.vectors.settings import CORPUS
from modeling.vectors.sources import Source
from modeling.vectors.spacy_model import RELEASE
from pipeline.plans.vectors import pretrained_source
from pipeline.settings import Settings
from pipeline.versioning.plan import Build, Hashed, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Artifact, Outcome, Store, checksum
from warehouse.errors import InputError
from warehouse.home import Home


def chosen_vectors(home: Home, settings: Settings) -> Source:
    if source := pretrained_source(home, settings.vectors):
        return source
    trained = Store(home).current("word_vectors")
    if trained is None or trained.spec.settings.get("source") != CORPUS:
        raise InputError(
            f"No vectors have been trained on the corpus in {home.root}. "
            "Run `rpg interest --vectors corpus` without a file first."
        )
    return Source.trained(trained.path)


def chosen_weights(home: Home, settings: Settings) -> Path:
    """The folder of the weights that `interest.weights` names."""
    name, store = settings.interest.weights, Store(home)
    if name == DEFAULT_WEIGHTS:
        return SHIPPED_WEIGHTS
    stored = (
        store.current(WEIGHTS_KIND)
        if name == REFIT
        else next((it for it in store.versions(WEIGHTS_KIND) if it.version == name), None)
    )
    folder = stored.path if stored else home.root / Path(name).expanduser()
    if not (folder / WEIGHTS_FILE).is_file():
        raise InputError(
            f"There are no weights called {name} in {home.root}. Make some with `rpg interest "
            f"--ratings FILE --refit`, or set interest.weights to '{DEFAULT_WEIGHTS}'."
        )
    return folder


def interest_scores(inputs: Inputs) -> Plan:
    vectors = _source_of(inputs.artifacts["word_vectors"], inputs)
    # The scores read all of a pretrained source, whose name is in word_vectors' own version.
    english, folder = Hashed(RELEASE, vectors), chosen_weights(inputs.home, inputs.settings)
    weights = Hashed(checksum(folder / WEIGHTS_FILE)[:16], folder)
    settings = inputs.settings.interest.model_dump(exclude={"weights"})
    return inputs.plan(_score, settings, english=english, weights=weights)


def _source_of(stored: Artifact, inputs: Inputs) -> Source:
    """The vectors that `stored` was made from, whatever the settings have become."""
    if stored.spec.settings.get("source") == CORPUS:
        return Source.trained(stored.path)
    name = stored.spec.inputs["vectors"]
    if name == Source().name:
        return Source()
    source = pretrained_source(inputs.home, inputs.planner.settings_of("word_vectors").vectors)
    if source is None or source.name != name:
        raise InputError(
            f"word_vectors was built from {name}, which the settings no longer name. "
            "Materialise word_vectors first, or run `rpg interest`."
        )
    return source


def _score(build: Build) -> Outcome:
    from modeling.interest.overall.formula import read_weights
    from modeling.interest.release.building import score_release
    from modeling.interest.scoring import Scorer

    settings, weights = InterestSettings(**build.settings), read_weights(build.content["weights"])
    return score_release(
        build.artifacts["corpus"],
        build.folder,
        Scorer(settings, build.content["english"], weights=weights).prepare(),
        build.spec.rule_version,
        build.store.earlier(build.spec.kind),
        lambda tasks: build.pool(threads=tasks < 3),
    )
