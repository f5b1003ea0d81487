"""Commands that bring posts in, take releases out, and forget a member."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipeline.cli import releases
from pipeline.cli.base import Output, command, materialize
from warehouse.errors import InputError
from warehouse.home import Home

if TYPE_CHECKING:
    from pipeline.privacy.forget import Plan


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


@command()
@click.argument("format_name", type=click.Choice(["jsonl", "csv", "text", "convokit"]))
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--release", default="current", show_default=True, help="The version to export.")
def export(home: Home, format_name: str, folder: Path, release: str) -> Output:
    """Write a release into a new FOLDER in another format.

    jsonl and csv give a file a table, text gives one sentence a line for language modelling, and
    convokit gives a folder that ConvoKit loads.
    """
    from warehouse import exports
    from warehouse.artifacts import Store
    from warehouse.release import Release
    from warehouse.versions import find_release

    chosen = Release(find_release(Store(home), release))
    files = exports.export(chosen, format_name, folder)
    return Output(
        {"release": chosen.version, "path": str(folder.resolve()), "files": files},
        f"Wrote release {chosen.version} to {folder}: {', '.join(files)}",
    )


@command()
@click.argument("author")
@click.option("--yes", is_flag=True, help="Don't ask first.")
@click.option("--unseen", is_flag=True, help="Accept a name that the home does not hold yet.")
def forget(home: Home, author: str, yes: bool, unseen: bool) -> Output:
    """Remove a member's writing for good, and keep it from coming back.

    AUTHOR is a handle, present or former, or a pseudonym from a release.
    """
    from pipeline.pinning import pinned_release
    from pipeline.privacy import forget as forgetting
    from pipeline.settings import load_settings
    from warehouse.raw import snapshot

    load_settings(home)  # A mistake there would stop the new release after the old ones had gone.
    forgetting.finish_pending(home)
    if not yes:
        click.echo(_describe(forgetting.plan(home, author, unseen=unseen), "will be"), err=True)
        click.confirm("This cannot be undone. Go on?", abort=True, err=True)
    pinned = pinned_release(home)
    done = forgetting.forget(home, author, unseen=unseen)
    lines = [_describe(done, "are")]
    if pinned and not pinned_release(home):
        lines.append(f"The pinned release {pinned} is gone, so training follows the current one.")
    version = None
    if not snapshot(home).posts().head(1).collect().is_empty():
        version = materialize(home, ["corpus"]).artifacts["corpus"].version
        lines.append(f"The clean release is {version}. `rpg run` rebuilds the rest.")
    lines.append("Copies and exports outside the home are yours to delete.")
    return Output(asdict(done) | {"version": version}, "\n".join(lines))


def _describe(plan: "Plan", be: str) -> str:
    by_source = ", ".join(f"{count:,} in {source}" for source, count in plan.posts.items())
    return "\n".join(
        (
            f"Member: {', also known as '.join(plan.names)}",
            f"  Their posts {be} removed: {by_source or 'none'}",
            f"  Games that they run {be} kept, without their 0th posts: {plan.games_run:,}",
            f"  Others' posts that quote or mention them {be} redacted: {plan.redacted_posts:,}",
            f"  Releases, models and other artifacts {be} withdrawn: {len(plan.withdrawn):,}",
            *(f"    {name}" for name in plan.withdrawn),
            f"  Checkpoints, caches and exports in the home {be} deleted.",
        )
    )


COMMANDS = [import_, export, *releases.COMMANDS, forget]
