"""The command that writes a release in another format."""

from pathlib import Path

import click

from pipeline.cli.base import Output, command
from warehouse.home import Home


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
    from warehouse.releases.reading import Release
    from warehouse.releases.versions import find_release

    chosen = Release(find_release(Store(home), release))
    files = exports.export(chosen, format_name, folder)
    return Output(
        {"release": chosen.version, "path": str(folder.resolve()), "files": files},
        f"Wrote release {chosen.version} to {folder}: {', '.join(files)}",
    )


COMMANDS = [export]
