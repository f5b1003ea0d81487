"""Commands that show the corpus rules at work, and correct what they found."""

import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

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


def _positions(context: click.Context, option: click.Parameter, value: str | None) -> range | None:
    if value is None:
        return None
    found = re.fullmatch(r"(\d+)|(\d*)(?:-|:|\.\.)(\d*)", value.strip())
    if not found:
        raise click.BadParameter("Give a position or a range of them, such as 7, 10-20 or 50-.")
    first, last = found[1] or found[2] or 0, found[1] or found[3] or sys.maxsize - 1
    return range(int(first), int(last) + 1)


@command()
@click.argument("story")
@click.option(
    "--posts",
    "positions",
    metavar="FIRST-LAST",
    callback=_positions,
    help="Only the posts at these positions, from 0, in the story or in --tab.",
)
@click.option("--tab", type=click.Choice(["ic", "char", "ooc"]), help="Only this tab's posts.")
def show(home: Home, story: str, positions: range | None, tab: str | None) -> Output:
    """Print a game: its cast, segments and verdicts. STORY is an id or part of a title."""
    from pipeline.corpus.display import explain_story, render
    from warehouse.artifacts import Store

    release = Store(home).current("corpus")
    if release is None:
        raise InputError(f"There is no corpus in {home.root} yet. Run `rpg build`.")
    explained = explain_story(
        release.path, story, tab or (None if positions is None else "ic"), positions
    )
    return Output(explained, render(explained))


@command()
@click.argument("character_id", required=False)
@click.option("--name", help="Give the character this name.")
@click.option("--alias", help="Add a name that the character also goes by.")
@click.option("--merge-into", metavar="ID", help="Make it one with this character of its story.")
@click.option("--remove", is_flag=True, help="It is no character.")
@click.option("--post", metavar="POST_ID", help="With --character: a post of the writer.")
@click.option("--character", metavar="NAME", help="Whom the writer of --post plays.")
def correct(
    home: Home, character_id: str | None, post: str | None, character: str | None, **change: Any
) -> Output:
    """Correct a game's cast, for every later build. With no arguments, list the corrections."""
    from pipeline.corpus.correct import correct_character, correct_writer
    from pipeline.corpus.corrections import corrections_file, read_corrections

    changes = any(value not in (None, False) for value in change.values())
    if character_id and post is None and character is None:
        made = correct_character(home, character_id, **change)
    elif post and character is not None and not (character_id or changes):
        made = correct_writer(home, post, character)
    elif character_id or changes or post or character:
        raise click.UsageError(
            "Give a CHARACTER_ID with one of --name, --alias, --merge-into and --remove, or give "
            "--post with --character."
        )
    else:
        listed = read_corrections(home)
        lines = [f"{number}. {each}" for number, each in enumerate(listed, 1)]
        data = [each.model_dump(exclude_defaults=True) for each in listed]
        return Output(data, "\n".join(lines) or "There are no corrections.")
    return Output(
        made.model_dump(exclude_defaults=True),
        f"Stored in {corrections_file(home)}: {made}.\n`rpg build` makes a release with it.",
    )


COMMANDS = [normalize, show, correct]
