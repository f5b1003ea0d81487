"""Commands that use a trained model. They only read, so they never start a run."""

from pathlib import Path
from typing import Any

import click

from modeling.lm import load
from modeling.lm.recipes import MODELS, OTHER
from pipeline.cli.base import Output, command, table
from pipeline.models.trained import require_trained
from warehouse.errors import InputError
from warehouse.home import Home


class ModelName(click.Choice[str]):
    """Also takes the paper's ACTION-LM and the asset's action_lm."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower().replace("_", "-")


MODEL = ModelName(list(MODELS))
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
recipe_option = click.option("--recipe", help="best, paper or tuned.  [default: best]")
device_option = click.option("--device", help="auto, cpu, cuda, cuda:N or mps.  [default: auto]")


@command()
@click.argument("model", type=MODEL, metavar="MODEL")
@click.option("--prime", default="ENT", show_default=True, help="The words to continue.")
@click.option("--context", help="Free words that stand for the character's other text.")
@click.option("--context-file", type=_FILE, help="A sheet, or actions, as plain text.")
@click.option("--character", help="A character of the corpus, by id or name.")
@click.option("--name", help="The character's name, if no sheet gives it.")
@click.option("--sentences", type=click.IntRange(1), default=1, show_default=True)
@click.option("--max-tokens", type=int, help="[default: 12 for one sentence, else 40 for each]")
@click.option("--temperature", type=float, help="0 is greedy.  [default: 0, or 1 with --top-p]")
@click.option("--top-p", type=float, help="Sample from the likeliest words with this total share.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)
@recipe_option
def generate(
    home: Home,
    model: str,
    prime: str,
    context: str | None,
    context_file: Path | None,
    character: str | None,
    name: str | None,
    recipe: str | None,
    **options: Any,
) -> Output:
    """Continue a prime: actions from a sheet (action-lms), or a sheet from actions (char-lms).

    A prime that uses the character's name gives ordinary text, and one with ENT gives tokens.
    """
    if sum(given is not None for given in (context, context_file, character)) > 1:
        raise InputError("Give only one of --context, --context-file and --character.")
    artifact = require_trained(home, model, recipe)
    given = {key: value for key, value in options.items() if value is not None}
    if context_file or character or name:
        from pipeline.models.plain_text import PlainTextModel
        from pipeline.models.user_texts import character_text, entry_of, file_text

        predicted = MODELS[model].text
        if character:
            side = character_text(home, character, predicted)
            if not side.tokens:
                lacks = "sheet" if predicted == "action" else "actions"
                click.echo(f"{character} has no {lacks} in the corpus to go by.", err=True)
        elif context_file:
            side = file_text(context_file, name, OTHER[predicted])
        else:
            side = entry_of(name, context or "", OTHER[predicted])
        text = PlainTextModel(load(artifact.path)).continued(prime, side, **given)
    else:
        text = load(artifact.path).generate(prime, context or "", **given)
    return Output({"text": text, "model": artifact.kind, "version": artifact.version}, text)


@command()
@click.option("--sheets", type=_FILE, required=True, help="Character sheets: text or a table.")
@click.option("--actions", type=_FILE, required=True, help="Actions: text or a table.")
@click.option("--one-to-one", is_flag=True, help="No two actions are by the same character.")
@click.option("--reverse", is_flag=True, help="Rank the actions for each sheet.")
@recipe_option
def match(home: Home, sheets: Path, actions: Path, recipe: str | None, **options: bool) -> Output:
    """Say which character acted, by ranking the sheets for each action.

    In a text file, each name field starts a sheet. Otherwise an empty line ends each text or, if
    there is none, a line is one text. A table has a `text` column and may have `character`;
    rows of one character are read together.
    """
    from pipeline.models.matching import match_files

    results, rows = match_files(home, sheets, actions, recipe, **options), []
    question = "sheet" if options["reverse"] else "action"
    for result in results:
        first, *rest = (f"{it['name']} ({it['probability']:.0%})" for it in result["ranking"])
        rows.append({question: result["name"], "best": first, "then": ", ".join(rest[:2])})
    return Output(results, table(rows))
