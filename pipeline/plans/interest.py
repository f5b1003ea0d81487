"""The asset that scores every story of the corpus."""

from modeling.interest.settings import InterestSettings
from modeling.vectors.settings import CORPUS
from modeling.vectors.sources import Source
from modeling.vectors.spacy_model import RELEASE
from pipeline.plans.vectors import pretrained_source
from pipeline.settings import Settings
from pipeline.versioning.plan import Build, Hashed, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Artifact, Outcome, Store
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


def interest_scores(inputs: Inputs) -> Plan:
    vectors = _source_of(inputs.artifacts["word_vectors"], inputs)
    # The scores read all of a pretrained source, whose name is in word_vectors' own version.
    return inputs.plan(_score, english=Hashed(RELEASE, vectors))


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
    from modeling.interest.release.building import score_release
    from modeling.interest.scoring import Scorer

    return score_release(
        build.artifacts["corpus"],
        build.folder,
        Scorer(InterestSettings(**build.settings), build.content["english"]).prepare(),
        build.spec.rule_version,
        build.store.earlier(build.spec.kind),
        lambda tasks: build.pool(threads=tasks < 3),
    )
