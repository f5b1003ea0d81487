"""Commands for reading a release: search, and the browser."""

import sys
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from pipeline.cli.base import Output, command, printable
from pipeline.web.links import DEFAULT_PORT, LOOPBACK
from warehouse.home import Home

if TYPE_CHECKING:
    from warehouse.releases.search import Hit

KINDS = ("action", "speech", "thought", "narration", "ooc", "quote")


def _choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


@command()
@click.argument("words", metavar="PHRASE", nargs=-1, required=True)
@click.option("--kind", type=_choice(*KINDS), help="Only in segments of this kind.")
@click.option("--character", metavar="NAME", help="Only what a character does, says or thinks.")
@click.option("--story", help="Only in this game: an id, or part of a title.")
@click.option("--split", type=_choice("train", "dev", "test"), help="Only in this split.")
@click.option("--tab", type=_choice("ic", "char", "ooc"), help="Only in this tab's posts.")
@click.option("--limit", type=click.IntRange(1), help="Stop after this many posts.")
def search(
    home: Home, words: tuple[str, ...], story: str | None, limit: int | None, **scope: Any
) -> Output:
    """Find the posts that have a phrase, as whole words in any letter case."""
    from warehouse import open_release

    release = open_release(home.root)
    if story:
        from pipeline.corpus.display import find_story

        story = find_story(release.path, story)["story_id"]
    hits = list(islice(release.search(" ".join(words), story=story, **scope), limit))
    if not hits:
        print("No post has that phrase.", file=sys.stderr)
    return Output([hit._asdict() for hit in hits], "\n".join(map(_line, hits)))


def _line(hit: "Hit") -> str:
    place = printable(f"{hit.story_id} {hit.tab} {hit.position}  {hit.post_id}")
    before, found, after = map(printable, hit[-3:])
    return f"{click.style(place, dim=True)}  {before}{click.style(found, bold=True)}{after}"


@command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 takes any free one.",
)
@click.option(
    "--listen",
    metavar="ADDRESS",
    default=LOOPBACK,
    show_default=True,
    help="For a container. Whoever reaches the address can read and correct the corpus.",
)
def browse(home: Home, port: int, listen: str) -> Output:
    """Read, search and correct the current release in a web browser."""
    from pipeline.web.browser.app import serve

    serve(home, port, listen)
    return Output(None, "")


COMMANDS = [browse, search]
