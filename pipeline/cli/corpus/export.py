"""The command that writes a release in another format."""

from typing import Any

import click

from pipeline.cli.base import Output, command
from warehouse import exports
from warehouse.artifacts import Store
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.releases.versions import find_release

_FORMAT_OF = {
    "max_words": "chat",
    "creator": "huggingface",
    "contact": "huggingface",
    "url": "huggingface",
    "license_url": "huggingface",
    "scored": "text",
    "speakers": "convokit",
}


@command()
@click.argument("format_name", type=click.Choice(list(exports.FORMATS)))
@click.argument("folder", metavar="FOLDER_OR_URL")
@click.option("--release", default="current", show_default=True, help="The version to export.")
@click.option("--max-words", type=click.IntRange(60), help="chat: of an example.  [default: 700]")
@click.option("--creator", help="huggingface: who publishes it.")
@click.option("--contact", help="huggingface: how a writer who wants to be removed can reach you.")
@click.option("--url", help="huggingface: the page where it will be published.")
@click.option("--license-url", help="huggingface: the terms, if the writers have granted any.")
@click.option("--scored", is_flag=True, help="text: exactly the tokens that models are scored on.")
@click.option(
    "--speakers",
    type=click.Choice(["writers", "characters"]),
    help="convokit: who speaks a post.  [default: writers]",
)
def export(home: Home, format_name: str, folder: str, release: str, **given: Any) -> Output:
    """Write a release in another format, into a new folder or to a URL such as s3://bucket/name.

    chat gives examples for fine-tuning, and huggingface a data set to publish. jsonl and csv give
    a file a table, text gives one sentence a line, and convokit a folder that ConvoKit loads.
    """
    from warehouse.releases.reading import Release

    options = {name: value for name, value in given.items() if value}
    for name in options:
        if _FORMAT_OF[name] != format_name:
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} is for `rpg export {_FORMAT_OF[name]}`, not {format_name}.")
    if options.pop("scored", False):
        from modeling.lm.data.scored_text import write_scored_text

        options["writer"] = lambda chosen, draft: write_scored_text(chosen.path, draft)
    chosen = Release(find_release(Store(home), release))
    done = exports.export(chosen, format_name, folder, **options)
    entries = dict.fromkeys(name.partition("/")[0] for name in done.files)
    lines = [f"Wrote release {chosen.version} to {folder}: {', '.join(entries)}"]
    lines += [f"{count:>9,} {name}" for name, count in done.counts.items()]
    data = {"release": chosen.version, "path": done.place, "files": done.files}
    return Output(data | {"counts": done.counts}, "\n".join(lines))


COMMANDS = [export]
