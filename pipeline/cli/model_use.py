"""Commands that use a trained model. They only read, so they never start a run."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from modeling.lm.recipes import MODELS
from pipeline.cli.base import Output, command, table
from warehouse.errors import InputError, RpgError
from warehouse.home import Home

if TYPE_CHECKING:
    from warehouse.artifacts import Artifact


class ModelName(click.Choice[str]):
    """Also takes the paper's ACTION-LM and the asset's action_lm."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower().replace("_", "-")


MODEL = ModelName(list(MODELS))
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
recipe_option = click.option("--recipe", help="best, paper or tuned.  [default: best]")
device_option = click.option("--device", help="auto, cpu, cuda, cuda:N or mps.  [default: auto]")


def _trained(home: Home, model: str, recipe: str | None) -> "Artifact":
    from pipeline.settings import load_settings
    from warehouse.artifacts import Store

    store = Store(home)
    wanted = load_settings(home, {"train": {"recipe": recipe}}).train.recipe
    artifact = store.current(f"{model}-{wanted}")
    retrain = f"`rpg train {model} --recipe {wanted}`"
    if artifact is None:
        others = [name for name in ("best", "paper", "tuned") if store.current(f"{model}-{name}")]
        hint = f", or add --recipe {others[0]}" if others else ""
        raise InputError(f"There is no {model}-{wanted} in {home.root} yet. Run {retrain}{hint}.")
    if damaged := artifact.damaged_files():
        raise RpgError(f"{artifact.path / damaged[0]} is damaged. Run {retrain} to replace it.")
    return artifact


@command()
@click.argument("model", type=MODEL, metavar="MODEL")
@click.option("--prime", default="ENT", show_default=True, help="The words to continue.")
@click.option("--context", help="Free words that stand for the character's other text.")
@click.option("--context-file", type=_FILE, help="A sheet, or actions, as plain text.")
@click.option("--character", help="A character of the corpus, by id or name.")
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
    recipe: str | None,
    **options: Any,
) -> Output:
    """Continue a prime: actions from a sheet (action-lms), or a sheet from actions (char-lms)."""
    if sum(given is not None for given in (context, context_file, character)) > 1:
        raise InputError("Give only one of --context, --context-file and --character.")
    artifact = _trained(home, model, recipe)
    side: str | list[list[str]] = context or ""
    if context_file or character:
        from pipeline.models.user_texts import character_text, file_text

        if context_file:
            side = file_text(context_file, MODELS[model].text)
        else:
            side = character_text(home, str(character), MODELS[model].text)

    from modeling.lm import load
    from modeling.lm.generation import MAX_TOKENS

    defaults = {
        "max_tokens": 12
        if options["sentences"] == 1
        else min(40 * options["sentences"], MAX_TOKENS),
        "temperature": float(options["top_p"] is not None),
        "top_p": 1.0,
    }
    options = defaults | {name: value for name, value in options.items() if value is not None}
    text = load(artifact.path).generate(prime, side, **options)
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
    from pipeline.models.user_texts import read_entries
    from warehouse.artifacts import Store

    trained = [_trained(home, model, recipe) for model in ("action-lms", "char-lms")]
    cast, acts = read_entries(sheets, "char"), read_entries(actions, "action")

    from modeling.lm import load
    from modeling.lm.matching.matcher import Matcher
    from modeling.lm.matching.pairing import Matching

    action_model, sheet_model = (load(artifact.path) for artifact in trained)
    matcher = None
    if Store(home).current(trained[0].kind.replace("action-lms", "matcher")):
        matcher = Matcher.load(_trained(home, "matcher", recipe).path)
    shares = Matching(action_model, sheet_model, matcher).probabilities(
        [act.tokens for act in acts], [sheet.tokens for sheet in cast], **options
    )
    reverse = options["reverse"]
    asked, offered = (cast, acts) if reverse else (acts, cast)
    question, answer = ("sheet", "action") if reverse else ("action", "sheet")
    results, rows = [], []
    for number, (entry, row) in enumerate(zip(asked, shares, strict=True), 1):
        ranking = [
            {answer: int(n) + 1, "name": offered[n].label, "probability": float(row[n])}
            for n in (-row).argsort(kind="stable")
        ]
        best = ranking[0]["name"]
        results.append({question: number, "name": entry.label, "best": best, "ranking": ranking})
        first, *rest = (f"{found['name']} ({found['probability']:.0%})" for found in ranking)
        rows.append({question: entry.label, "best": first, "then": ", ".join(rest[:2])})
    return Output(results, table(rows))
