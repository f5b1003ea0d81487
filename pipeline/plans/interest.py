"""The asset that scores every story of the corpus."""

from modeling.interest.settings import InterestSettings
from modeling.vectors.settings import CORPUS
from modeling.vectors.sources import Source
from modeling.vectors.spacy_model import RELEASE
from pipeline.plans.vectors import pretrained_source
from pipeline.settings import Settings
from pipeline.versioning.plan import Build, Hashed, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Artifact, Check, Outcome, Store, digest
from warehouse.errors import InputError
from warehouse.home import Home

RULES_VERSION = 4
PLOT_FILE = "tsne.png"
TOP_STORIES = 10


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
    import polars as pl

    from modeling.interest import plot
    from modeling.interest.release import POSTS_FILE, STORIES_FILE, score_release
    from modeling.interest.scoring import Scorer

    release, vectors = build.artifacts["corpus"], build.content["english"]
    settings = InterestSettings(**build.settings)
    rules = digest([RULES_VERSION, RELEASE, vectors.name, settings.model_dump()])
    earlier = build.store.current(build.spec.kind)
    rescored = score_release(
        release.path,
        build.folder,
        Scorer(settings, vectors).prepare(),
        rules,
        earlier.path if earlier and _reusable(earlier) else None,
        lambda tasks: build.pool(threads=tasks < 3),
    )

    stories = pl.scan_parquet(build.folder / STORIES_FILE, glob=False)
    rows = stories.select("story_id", "score", "reason", "words", "foreshadowing").collect()
    scored = rows.drop_nulls("score")
    top = scored.sort("score", "story_id", descending=[True, False]).head(TOP_STORIES)
    for best in (
        stories.filter(pl.col("story_id").is_in(top["story_id"][:1].to_list())).collect().to_dicts()
    ):
        if len(plot.plot_words(best, vectors.load())) >= plot.MIN_WORDS:
            plot.plot(best, vectors.load(), build.folder / PLOT_FILE, settings.seed)
    sound = rows.filter(pl.col("score").is_between(0, 1) | pl.col("reason").is_not_null())
    accounted, expected = sound["story_id"].n_unique(), release.counts["stories"]
    build.log(f"Scored {rescored:,} stories, and kept the rows of {rows.height - rescored:,}.")
    posts = pl.scan_parquet(build.folder / POSTS_FILE, glob=False).select(pl.len()).collect().item()
    return Outcome(
        {
            "stories": rows.height,
            "scored": scored.height,
            "posts": posts,
            "words": int(rows["words"].cast(pl.Int64).sum()),
        },
        {
            "top": top.select("story_id", "score", "foreshadowing", "words").to_dicts(),
            "vectors": vectors.name,
        },
        [
            Check(
                "every_story_scored",
                accounted == rows.height == expected,
                f"{accounted:,} of {expected:,} stories have a score or a reason.",
            )
        ],
    )


def _reusable(earlier: Artifact) -> bool:
    return earlier.spec.rule_version == RULES_VERSION and not earlier.damaged_files()
