"""Commands that score stories, and make them more interesting."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipeline.cli import stories
from pipeline.cli.base import Output, command, materialize, table, wants_json
from warehouse.errors import InputError
from warehouse.home import Home

if TYPE_CHECKING:
    from modeling.interest.scoring import Scorer
    from modeling.interest.story_files import StoryFile
    from pipeline.settings import Overrides, Settings

ASSET = "interest_scores"

vectors_option = click.option(
    "--vectors", metavar="SOURCE", help="default, corpus, or a GloVe or word2vec file."
)
weights_option = click.option(
    "--weights",
    metavar="WHICH",
    help="The score's: default, refit, or a refit's version or folder.",
)
encoding_option = click.option("--encoding", help="The file's encoding.  [default: UTF-8]")


@command()
@click.argument("file", required=False, type=click.Path(path_type=Path, allow_dash=True))
@click.option("--plot", type=click.Path(path_type=Path), help="Draw t-SNE: .png, .svg or .pdf.")
@click.option("--story", metavar="ID", help="Only this story: its id, or its row in FILE.")
@click.option("--group-by", metavar="COLUMN", help="Join the rows that share this into one story.")
@click.option("--seed", type=int, help="Seed of the plot.")
@click.option(
    "--ratings",
    metavar="FILE|REACTION",
    help="Set every measure against a table of ratings, all `reactions`, or one such as `like`.",
)
@click.option("--rating-column", default="rating", show_default=True, help="Where they are.")
@click.option(
    "--refit", is_flag=True, help="Also fit the score to the ratings, and keep the weights."
)
@weights_option
@vectors_option
@encoding_option
def interest(
    home: Home,
    file: Path | None,
    plot: Path | None,
    story: str | None,
    group_by: str | None,
    seed: int | None,
    ratings: str | None,
    rating_column: str,
    refit: bool,
    weights: str | None,
    vectors: str | None,
    encoding: str | None,
) -> Output:
    """Score a story, a table of stories, or the corpus, and rank their scenes.

    FILE is text (- for standard input), or Parquet, CSV, JSON Lines or Excel with a `text` column.
    Without FILE, the home's corpus is scored. --plot draws the best story of many.
    """
    from modeling.interest import plot as plotting
    from modeling.interest.records import FIGURES
    from modeling.interest.release.stored import best_scenes, stored_stories
    from modeling.interest.story_files import read_stories
    from pipeline.settings import load_settings

    if plot:
        plotting.require_format(plot)
    if refit and not ratings:
        raise InputError("--refit needs --ratings.")
    if ratings and (plot or story):
        raise InputError(
            "--ratings takes all the stories, so it goes with neither --story nor --plot."
        )
    overrides = _overrides(vectors, weights)
    settings = load_settings(home, overrides)
    if ratings:
        return _against_ratings(
            home, overrides, ratings, rating_column, refit, file, group_by, encoding
        )
    if file is None:
        folder = materialize(home, [ASSET], overrides).artifacts[ASSET].path
        records = stored_stories(folder, story, whole=wants_json() or bool(plot))
        scenes = best_scenes(folder, stories.SCENES_LISTED)
    else:
        given = read_stories(file, encoding, group_by)
        given = given if story is None else given.only(story)
        labelled = list(zip(given.labels, _score(home, settings, given), strict=True))
        records = [label | record for label, record in labelled]
        scenes = [label | scene for label, record in labelled for scene in record["scenes"]]
    text = (
        stories.describe(records[0], FIGURES)
        if len(records) == 1
        else stories.ranking(records, scenes)
    )
    if plot:
        if not records:
            raise InputError("There is nothing to plot: there are no stories.")
        best = max(records, key=lambda record: record["score"] or 0)
        # The seed is the plot's alone, so that it cannot make a new version of the scores.
        seed = load_settings(home, {"interest": {"seed": seed}}).interest.seed
        try:
            plotting.plot(best, _scorer(home, settings).vectors.load(), plot, seed)
        except InputError as error:
            return Output(records, text, error)
    return Output(records, text)


def _against_ratings(
    home: Home,
    overrides: "Overrides",
    source: str,
    column: str,
    refit: bool,
    file: Path | None,
    group_by: str | None,
    encoding: str | None,
) -> Output:
    from modeling.interest.ratings import files, matching
    from modeling.interest.ratings.comparison import compare
    from modeling.interest.story_files import read_stories
    from pipeline.settings import load_settings
    from warehouse.artifacts import Store
    from warehouse.raw.tables import snapshot

    if (path := Path(source).expanduser()).exists() or path.suffix or file:
        ratings = files.read_ratings(path, column, encoding)
        file = file or (path if "text" in ratings.columns else None)
    else:
        ratings = files.reaction_counts(snapshot(home).reactions(), source)
    if file:
        given = read_stories(file, encoding, group_by)
        records = _score(home, load_settings(home, overrides), given)
        # A file that holds both rates each row, whatever ids its rows share.
        labels = [] if file == path and not group_by else given.labels
        rated = matching.rated_records(ratings, labels, records)
    else:
        rated = matching.rated_in_corpus(
            ratings, materialize(home, [ASSET], overrides).artifacts[ASSET].path
        )
    found = compare(rated, refit_into=Store(home) if refit else None)
    return Output(found, stories.agreements(found))


@command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--word",
    "words",
    multiple=True,
    metavar="WORD[=A,B]",
    help="A general word to make specific, and its candidates.",
)
@click.option(
    "--detail", "details", multiple=True, help="An optional sentence to find a place for."
)
@weights_option
@vectors_option
@encoding_option
def specify(
    home: Home,
    file: Path,
    words: tuple[str, ...],
    details: tuple[str, ...],
    weights: str | None,
    vectors: str | None,
    encoding: str | None,
) -> Output:
    """Choose the details and specific words that raise a story's score and still fit.

    In FILE, [this] is an optional detail, {weapon} is a general word for which the vectors give
    candidates, and {weapon: sword | axe} lists your own.
    """
    from modeling.interest.specify import specify as search
    from modeling.interest.story_files import read_story
    from pipeline.settings import load_settings

    scorer = _scorer(home, load_settings(home, _overrides(vectors, weights)))
    candidates: dict[str, list[str]] = {}
    for general, _, listed in (word.partition("=") for word in words):
        candidates.setdefault(general.strip(), []).extend(listed.split(","))
    found = search(read_story(file, encoding), candidates, details, scorer.vectors, scorer.weights)
    lines = [found["text"], "", f"Score {found['plain_score']:.3f} -> {found['score']:.3f}"]
    for choice in found["choices"]:
        options = [option | {"gain": f"{option['gain']:+.4f}"} for option in choice["options"][:8]]
        lines += ["", f"{choice['text']} -> {choice['chosen'] or 'no change'}", table(options)]
    return Output(found, "\n".join(lines))


def _overrides(vectors: str | None, weights: str | None) -> "Overrides":
    """A path on the command line starts from here; one in rpg.toml starts from the home."""
    from modeling.vectors.settings import CORPUS, DEFAULT

    if vectors and vectors not in (CORPUS, DEFAULT):
        vectors = str(Path(vectors).expanduser().resolve())
    if weights and Path(weights).name != weights:
        weights = str(Path(weights).expanduser().resolve())
    return {"vectors": {"source": vectors}, "interest": {"weights": weights}}


def _scorer(home: Home, settings: "Settings") -> "Scorer":
    from modeling.interest.overall.formula import read_weights
    from modeling.interest.scoring import Scorer
    from pipeline.plans.interest import chosen_vectors, chosen_weights
    from warehouse.artifacts import Store

    scores, weights = Store(home).current(ASSET), read_weights(chosen_weights(home, settings))
    vectors = chosen_vectors(home, settings)
    return Scorer(settings.interest, vectors, scores.path if scores else None, weights)


def _score(home: Home, settings: "Settings", given: "StoryFile") -> list[dict[str, Any]]:
    from pipeline.workers import pool

    return _scorer(home, settings).score(given.posts, partial(pool, settings.pipeline))


COMMANDS = [interest, specify]
