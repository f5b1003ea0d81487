"""Build the artifact interest_scores from a release, reusing all that has not changed."""

from pathlib import Path

import polars as pl

from modeling.interest import plot
from modeling.interest.overall.features import FACTORS, FEATURES
from modeling.interest.records import FIGURES
from modeling.interest.release.columns import DESCRIPTIONS, schemas
from modeling.interest.release.event_order import add_temporal_ordering
from modeling.interest.release.parts import Pool, score_parts
from modeling.interest.release.stored import stored_stories
from modeling.interest.scoring import Scorer
from modeling.vectors.spacy_model import RELEASE
from warehouse.artifacts import Artifact, Check, Outcome, digest
from warehouse.files import link_or_copy
from warehouse.parts import build_parts, part_digests
from warehouse.releases.by_story import scan_table

PLOT_FILE = "tsne.png"
TOP_STORIES = 10
_READ = ("stories.parquet", "posts.parquet", "segments.parquet")


def score_release(
    release: Artifact,
    folder: Path,
    scorer: Scorer,
    rule_version: int,
    earlier: Artifact | None,
    pool: Pool,
) -> Outcome:
    """Write the tables, the event order and the best story's plot into `folder`."""
    if earlier and earlier.damaged_files():
        earlier = None
    settings = scorer.settings.model_dump(exclude={"seed", "weights"})
    # The corpus's rules cover the tokenizer, which the scores share.
    versions = [rule_version, release.spec.rule_version, RELEASE, scorer.vectors.name]
    rules = digest([versions, settings, repr(scorer.weights), repr(schemas(scorer.weights))])
    written: list[str] = []

    def build(parts: list[str]) -> list[None]:
        before = earlier.path if earlier else None
        score_parts(release.path, parts, folder, scorer, rules, before, pool)
        written.extend(parts)
        return [None] * len(parts)

    keys = {part: [content, rules] for part, content in part_digests(release, _READ).items()}
    build_parts(folder, earlier, keys, build)
    order = add_temporal_ordering(release.path, folder, written, earlier)

    shown = ("story_id", "score", "foreshadowing", "words")
    rows = scan_table(folder, "stories").select(*shown, "reason", "digest").collect()
    scored = rows.drop_nulls("score")
    top = scored.sort("score", "story_id", descending=[True, False]).head(TOP_STORIES)
    sound = rows.filter(pl.col("score").is_between(0, 1) | pl.col("reason").is_not_null())
    accounted, expected = sound["story_id"].n_unique(), release.counts["stories"]
    return Outcome(
        {
            "stories": rows.height,
            "scored": scored.height,
            "scenes": scan_table(folder, "scenes").select(pl.len()).collect().item(),
            "posts": scan_table(folder, "posts").select(pl.len()).collect().item(),
            "words": int(rows["words"].cast(pl.Int64).sum()),
        },
        {
            "top": top.select(shown).to_dicts(),
            "vectors": scorer.vectors.name,
            "figures": {name: DESCRIPTIONS[name] for name in FIGURES},
            "parts": _definitions(scorer),
            "event_order": order,
            "plot": _plot_best(top, folder, scorer, earlier),
        },
        [
            Check(
                "every_story_scored",
                accounted == rows.height == expected,
                f"{accounted:,} of {expected:,} stories have a score or a reason.",
            )
        ],
    )


def _definitions(scorer: Scorer) -> dict[str, dict[str, str | float | None]]:
    """What each part means and weighs, so that the artifact explains itself."""
    weights = {name: part.weight for name, part in scorer.weights.items()}
    return {
        name: {"meaning": (FEATURES | FACTORS)[name].meaning, "weight": weights.get(name)}
        for name in [*weights, *FACTORS]
    }


def _plot_best(top: pl.DataFrame, folder: Path, scorer: Scorer, earlier: Artifact | None) -> str:
    """Draw the best story, unless `earlier` holds that plot. Returns a hash of what it shows."""
    shows = digest([top["digest"][:1].to_list(), scorer.settings.seed])
    if earlier and earlier.details.get("plot") == shows and PLOT_FILE in earlier.checksums:
        link_or_copy(earlier.path / PLOT_FILE, folder / PLOT_FILE)
    elif top.height:
        best, vectors = stored_stories(folder, top["story_id"][0])[0], scorer.vectors.load()
        if len(plot.plot_words(best, vectors)) >= plot.MIN_WORDS:
            plot.plot(best, vectors, folder / PLOT_FILE, scorer.settings.seed)
    return shows
