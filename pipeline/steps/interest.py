"""The step that scores every story of the corpus."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modeling.vectors.settings import CORPUS
from modeling.vectors.sources import Source
from modeling.vectors.spacy_model import RELEASE
from pipeline.settings import Settings
from pipeline.steps.base import Job, Step
from pipeline.steps.vectors import pretrained_source
from warehouse.artifacts import Artifact, Check, Outcome, Spec, Store, digest
from warehouse.errors import InputError
from warehouse.home import Home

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


class InterestScoresStep(Step):
    name = "interest_scores"
    group = "interestingness"
    section = "interest"
    description = (
        "One row a story and one a post: score, foreshadowing, unexpectedness, keyword clusters "
        "and the four quality proxies. Only stories that changed are scored again."
    )
    rule_version = 4
    needs = ("corpus", "word_vectors")
    checks: Mapping[str, str] = {
        "every_story_scored": "Each story has one row, with a finite score or a reason for none."
    }
    command = "rpg interest"

    def prepare(self, job: Job) -> None:
        Source().load()

    def plan(self, job: Job) -> Spec:
        return job.spec(job.settings.interest.model_dump(), english=RELEASE)

    def build(self, job: Job, folder: Path) -> Outcome:
        import polars as pl

        from modeling.interest import plot
        from modeling.interest.release import POSTS_FILE, STORIES_FILE, score_release
        from modeling.interest.scoring import Scorer

        release, settings, vectors = (
            job.input("corpus"),
            job.settings.interest,
            chosen_vectors(job.home, job.settings),
        )
        rules = digest([self.rule_version, RELEASE, vectors.name, settings.model_dump()])
        earlier = job.store.current(self.name)
        rescored = score_release(
            release.path,
            folder,
            Scorer(settings, vectors).prepare(),
            rules,
            earlier.path if earlier and self._reusable(earlier) else None,
            lambda tasks: job.pool(threads=tasks < 3),
        )

        stories = pl.scan_parquet(folder / STORIES_FILE, glob=False)
        rows = stories.select("story_id", "score", "reason", "words", "foreshadowing").collect()
        scored = rows.drop_nulls("score")
        top = scored.sort("score", "story_id", descending=[True, False]).head(TOP_STORIES)
        for best in (
            stories.filter(pl.col("story_id").is_in(top["story_id"][:1].to_list()))
            .collect()
            .to_dicts()
        ):
            if len(plot.plot_words(best, vectors.load())) >= plot.MIN_WORDS:
                plot.plot(best, vectors.load(), folder / PLOT_FILE, settings.seed)
        sound = rows.filter(pl.col("score").is_between(0, 1) | pl.col("reason").is_not_null())
        accounted, expected = sound["story_id"].n_unique(), release.counts["stories"]
        job.log(f"Scored {rescored:,} stories, and kept the rows of {rows.height - rescored:,}.")
        posts = pl.scan_parquet(folder / POSTS_FILE, glob=False).select(pl.len()).collect().item()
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

    def _reusable(self, earlier: Artifact) -> bool:
        return earlier.spec.rule_version == self.rule_version and not earlier.damaged_files()

    def display(self, artifact: Artifact) -> Mapping[str, Any]:
        import pyarrow.parquet as pq

        picture = artifact.path / PLOT_FILE
        return {
            "most_interesting": artifact.details["top"],
            "vectors": artifact.details["vectors"],
            "columns": pq.read_schema(artifact.path / "stories.parquet"),
            **({"keywords_of_the_top_story": picture} if picture.exists() else {}),
        }


STEPS = [InterestScoresStep()]
