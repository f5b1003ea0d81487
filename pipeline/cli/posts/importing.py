"""The command that brings posts in from files."""

from collections.abc import Sequence
from pathlib import Path

import click

from pipeline.cli.base import Output, command, materialize, printable, table
from pipeline.importers.options import MARKUPS, ImportReport
from warehouse.errors import InputError
from warehouse.home import Home

LISTED_THREADS = 100
NAME_WIDTH = 60


@command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True))
@click.option("--source", default="import", show_default=True, help="The prefix of their ids.")
@click.option(
    "--column",
    "columns",
    metavar="OURS=YOURS",
    multiple=True,
    help="Read one of our columns from a header of yours, as in text=message. Repeatable.",
)
@click.option(
    "--set",
    "constants",
    metavar="COLUMN=VALUE",
    multiple=True,
    help="Give a column one value in every row, as in tab=ic. Repeatable.",
)
@click.option(
    "--tab",
    "tabs",
    metavar="THREAD=TAB",
    multiple=True,
    help="Put an export's threads of this name (* is a wildcard) in ic, char or ooc, or skip them.",
)
@click.option(
    "--game",
    "games",
    metavar="[THREAD=]NAME",
    multiple=True,
    help="Put an export's threads of this name, or all of them, in one game.",
)
@click.option("--markup", type=click.Choice(MARKUPS), help="Of the text, where a guess is wrong.")
@click.option("--encoding", help="Of text files that are not Unicode, such as cp1252.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="For dates like 01/02/2016.")
@click.option("--replace", is_flag=True, help="Let these posts replace stored ones with their ids.")
def import_(
    home: Home,
    files: tuple[str, ...],
    columns: tuple[str, ...],
    constants: tuple[str, ...],
    tabs: tuple[str, ...],
    games: tuple[str, ...],
    **options: str | bool | None,
) -> Output:
    """Add posts from tables, or from exports of Discord, Telegram and forums.

    The files of DiscordChatExporter (JSON, CSV), Telegram Desktop (JSON) and forum-dl (JSON Lines)
    need no options. A table (Parquet, CSV, TSV, JSON, Excel) needs the columns story_id, tab (char,
    ic or ooc), author and text. It may also have post_id, position, title, tags, posted_at,
    character, web_id and url. DDDC.txt is read as the release of Louis and Sutton's corpus.
    """
    config = {
        "files": [str(Path(file).absolute()) for file in files],
        "columns": _pairs("--column", columns, "OURS=YOURS, as in text=message"),
        "set": _pairs("--set", constants, "COLUMN=VALUE, as in tab=ic"),
        "tabs": _pairs("--tab", [tab.lower() for tab in tabs], "THREAD=TAB, as in lounge=ooc"),
        "games": _pairs("--game", [g if "=" in g else f"*={g}" for g in games], "THREAD=NAME"),
    } | {name: value for name, value in options.items() if value is not None}
    built = materialize(home, ["imported_posts"], config={"imported_posts": config})
    counts, report = built.counts["imported_posts"], built.import_report
    outcomes = ("added", "replaced", "unchanged", "forgotten")
    summary = (
        f"Read {counts['posts']:,} posts in {counts['stories']:,} stories: "
        + ", ".join(f"{counts[name]:,} {name}" for name in outcomes if counts[name])
        + ". `rpg build` makes a release."
    )
    details = {name: value for name, value in vars(report).items() if value}
    return Output(counts | details, "\n".join([*report.notes, *_decisions(report), summary]))


def _pairs(flag: str, given: Sequence[str], form: str) -> dict[str, str]:
    pairs = {}
    for pair in given:
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or not value:
            raise InputError(f"{flag} {pair} should read {form}.")
        pairs[name.lower()] = value
    return pairs


def _decisions(report: ImportReport) -> list[str]:
    if not report.threads:
        return []
    threads = sorted(report.threads, key=lambda thread: thread["story_id"] or "")
    rows = [
        {
            "thread": printable(thread["name"] or thread["thread_id"] or "")[:NAME_WIDTH],
            "tab": thread["tab"],
            "story": thread["story_id"],
        }
        for thread in threads[:LISTED_THREADS]
    ]
    lines = [table(rows)]
    if more := len(threads) - len(rows):
        lines.append(f"and {more:,} more, which --json lists")
    return [*lines, "To change this, import again with --tab THREAD=TAB or --game THREAD=NAME."]


COMMANDS = [import_]
