"""Commands that score stories, and make them more interesting."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipeline.cli import stories
from pipeline.cli.base import Output, command, materialize, table, wants_json
from warehouse.errors import InputError
from warehouse.home import Home

if TYPE_CHECKING:
    from modeling.interest.scoring import Scorer
    from pipeline.settings import Settings

STEP = "interest_scores"

vectors_option = click.option(
    "--vectors", metavar="SOURCE", help="default, corpus, or a GloVe or word2vec file."
)
encoding_option = click.option("--encoding", help="The file's encoding.  [default: UTF-8]")


@command()
@click.argument("file", required=False, type=click.Path(path_type=Path, allow_dash=True))
@click.option("--plot", type=click.Path(path_type=Path), help="Draw t-SNE: .png, .svg or .pdf.")
@click.option("--story", metavar="ID", help="Only this story: its id, or its row in FILE.")
@click.option("--group-by", metavar="COLUMN", help="Join the rows that share this into one story.")
@click.option("--seed", type=int, help="Seed of the plot.")
@vectors_option
@encoding_option
def interest(
    home: Home,
    file: Path | None,
    plot: Path | None,
    story: str | None,
    group_by: str | None,
    seed: int | None,
    vectors: str | None,
    encoding: str | None,
) -> Output:
    """Score a story, a table of stories, or the corpus.

    FILE is text (- for standard input), or Parquet, CSV or JSON Lines with a `text` column.
    Without FILE, the home's corpus is scored. --plot draws the best story of many.
    """
    from modeling.interest import plot as plotting
    from modeling.interest.release.stored import stored_stories
    from modeling.interest.story_files import read_stories
    from pipeline.settings import load_settings
    from pipeline.workers import pool

    if plot:
        plotting.require_format(plot)
    overrides = {"vectors": {"source": _source(vectors)}}
    # The seed is the plot's alone, so that it cannot make a new version of the corpus's scores.
    settings = load_settings(home, {**overrides, "interest": {"seed": seed}})
    if file is None:
        folder = materialize(home, [STEP], overrides).artifacts[STEP].path
        records = stored_stories(folder, story, whole=wants_json() or bool(plot))
    else:
        given = read_stories(file, encoding, group_by)
        given = given if story is None else given.only(story)
        scored = _scorer(home, settings).score(given.posts, partial(pool, settings.pipeline))
        records = [label | record for label, record in zip(given.labels, scored, strict=True)]
    text = stories.describe(records[0]) if len(records) == 1 else stories.ranking(records)
    if plot:
        if not records:
            raise InputError("There is nothing to plot: there are no stories.")
        best = max(records, key=lambda record: record["score"] or 0)
        try:
            plotting.plot(
                best, _scorer(home, settings).vectors.load(), plot, settings.interest.seed
            )
        except InputError as error:
            return Output(records, text, error)
    return Output(records, text)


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
@vectors_option
@encoding_option
def specify(
    home: Home,
    file: Path,
    words: tuple[str, ...],
    details: tuple[str, ...],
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

    settings = load_settings(home, {"vectors": {"source": _source(vectors)}})
    candidates: dict[str, list[str]] = {}
    for general, _, listed in (word.partition("=") for word in words):
        candidates.setdefault(general.strip(), []).extend(listed.split(","))
    found = search(read_story(file, encoding), candidates, details, _scorer(home, settings).vectors)
    lines = [found["text"], "", f"Score {found['plain_score']:.3f} -> {found['score']:.3f}"]
    for choice in found["choices"]:
        options = [option | {"gain": f"{option['gain']:+.4f}"} for option in choice["options"][:8]]
        lines += ["", f"{choice['text']} -> {choice['chosen'] or 'no change'}", table(options)]
    return Output(found, "\n".join(lines))


def _source(flag: str | None) -> str | None:
    """A path on the command line starts from here; one in rpg.toml starts from the home."""
    from modeling.vectors.settings import CORPUS, DEFAULT

    if flag is None or flag in (CORPUS, DEFAULT):
        return flag
    return str(Path(flag).expanduser().resolve())


def _scorer(home: Home, settings: "Settings") -> "Scorer":
    from modeling.interest.scoring import Scorer
    from pipeline.plans.interest import chosen_vectors
    from warehouse.artifacts import Store

    scores = Store(home).current(STEP)
    return Scorer(
        settings.interest, chosen_vectors(home, settings), scores.path if scores else None
    )


COMMANDS = [interest, specify]
