"""The command that brings posts in from files."""

from pathlib import Path

import click

from pipeline.cli.base import Output, command, materialize
from warehouse.errors import InputError
from warehouse.home import Home


@command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True))
@click.option("--source", default="import", show_default=True, help="The prefix of their ids.")
@click.option(
    "--column",
    "mappings",
    metavar="OURS=YOURS",
    multiple=True,
    help="Read one of our columns from a header of yours, as in text=message. Repeatable.",
)
@click.option("--encoding", help="Of text files that are not Unicode, such as cp1252.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="For dates like 01/02/2016.")
@click.option("--replace", is_flag=True, help="Let these posts replace stored ones with their ids.")
def import_(
    home: Home, files: tuple[str, ...], mappings: tuple[str, ...], **options: str | bool | None
) -> Output:
    """Add posts from Parquet, CSV, TSV or JSON Lines files.

    Each needs the columns story_id, tab (char, ic or ooc), author and text. It may also have
    post_id, position, title, tags, posted_at, character, web_id and url. DDDC.txt is read as
    the release of Louis and Sutton's corpus.
    """
    columns = {}
    for mapping in mappings:
        ours, _, yours = mapping.partition("=")
        if not yours.strip():
            raise InputError(f"--column {mapping} should read OURS=YOURS, as in text=message.")
        columns[ours.strip().lower()] = yours
    config = {"files": [str(Path(file).absolute()) for file in files], "columns": columns} | {
        name: value for name, value in options.items() if value is not None
    }
    built = materialize(home, ["imported_posts"], config={"imported_posts": config})
    counts = built.counts["imported_posts"]
    outcomes = ("added", "replaced", "unchanged", "forgotten")
    return Output(
        counts,
        f"Read {counts['posts']:,} posts in {counts['stories']:,} stories: "
        + ", ".join(f"{counts[name]:,} {name}" for name in outcomes if counts[name])
        + ". `rpg build` makes a release.",
    )


COMMANDS = [import_]
