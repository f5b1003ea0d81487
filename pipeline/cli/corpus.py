"""Commands that show the corpus rules at work."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import click

from pipeline.cli.base import Output, command
from warehouse.errors import InputError
from warehouse.home import Home


def _read_text(file: Path) -> str:
    """The text exactly as written, line ends included, so that offsets into it hold."""
    from warehouse.tabular import read_text

    if str(file) != "-":
        return read_text(file)
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"Standard input is not UTF-8 text, from byte {error.start}.") from None


@command()
@click.option(
    "--name", required=True, help="The character, as a sheet would give it: 'Ana \"Red\" Roe'."
)
@click.option(
    "--kind",
    type=click.Choice(["action", "description"], case_sensitive=False),
    default="action",
    show_default=True,
    help="Whether the text is a story post or a sheet.",
)
@click.argument(
    "file",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
)
def normalize(home: Home, name: str, kind: Literal["action", "description"], file: Path) -> Output:
    """Apply the corpus rules to one text, from FILE or standard input."""
    from pipeline.corpus.normalize import normalize as apply_rules

    rules = {}
    # Loading the settings takes a quarter of this command's time, so only if there are any.
    if home.settings_file.exists():
        from pipeline.settings import load_settings

        used = {"action_rule", "min_tokens", "pronouns", "personality_words"}
        rules = load_settings(home).corpus.model_dump(include=used)
    # In an ASCII locale, an accented argument arrives as undecoded bytes.
    name = name.encode(errors="surrogateescape").decode(errors="replace")
    result = apply_rules(_read_text(file), name, kind, **rules)
    if not result.tokens:
        print(f"Nothing is kept: too few tokens pass the {kind} filter.", file=sys.stderr)
    return Output(asdict(result), "\n".join(map(" ".join, result.tokens)))


@command()
@click.argument("story")
def show(home: Home, story: str) -> Output:
    """Print a game with its kept and dropped sentences. STORY is an id or part of a title."""
    from pipeline.corpus.display import explain_story, render
    from warehouse.artifacts import Store

    release = Store(home).current("corpus")
    if release is None:
        raise InputError(f"There is no corpus in {home.root} yet. Run `rpg build`.")
    explained = explain_story(release.path, story)
    return Output(explained, render(explained))


COMMANDS = [normalize, show]
