"""The command that scores anyone's model on the release's tasks."""

import textwrap
from pathlib import Path
from typing import Any

import click

from pipeline.cli.base import Output, command, materialize
from pipeline.cli.formats import format_option, table_with_notes
from pipeline.cli.models.using import device_option
from warehouse.errors import InputError
from warehouse.home import Home

_NOTHING_ASKED = "To score a model, give --model NAME_OR_FOLDER or --predictions FILE."


@command()
@click.option(
    "--model",
    metavar="NAME_OR_FOLDER",
    help="A Hugging Face causal model. With {fold} in it, each fold has its own.",
)
@click.option(
    "--predictions",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table with item_id, and bits or choice.",
)
@click.option("--name", help="What to call it in the table.  [default: the end of its path]")
@click.option(
    "--split",
    type=click.Choice(["auto", "test", "dev", "folds"], case_sensitive=False),
    help="folds is all stories. auto is test, unless that has too few sheets.  [default: auto]",
)
@click.option("--limit", type=int, help="Score only so many items of each task.")
@click.option("--clear", is_flag=True, default=None, help="Take earlier results out of the table.")
@device_option
@format_option
def compare(
    home: Home,
    model: str | None,
    predictions: Path | None,
    device: str | None,
    form: str,
    **given: Any,
) -> Output:
    """Score any model, or its predictions, on the release's tasks: next_post and who_acted.

    The result joins the earlier ones in a table, which the report shows too. With neither --model
    nor --predictions, it prints that table.
    """
    from modeling.comparison.tables import flat, sentences, side_by_side
    from pipeline.settings import load_settings
    from warehouse.artifacts import Store

    if model and predictions:
        raise InputError("Give only one of --model and --predictions.")
    if model or predictions:
        # Either one takes the place of whichever rpg.toml has, and of its name there.
        given["name"] = given["name"] or ""
        given["model"] = _from_here(model) if model else ""
        given["predictions"] = str(predictions.absolute()) if predictions else ""
    flags = {"compare": given, "train": {"device": device}}
    name = load_settings(home, flags).compare.label
    table = materialize(home, ["comparison"], flags).artifacts["comparison"]

    results, release = table.details["results"], table.spec.inputs["corpus"]
    if asked := next((result for result in results if result["name"] == name), None):
        path = Store(home).folder(asked["kind"]) / asked["version"]
        data, notes = {**asked, "path": path}, sentences(asked)
    else:
        data = {
            "next_post": {"bits_per_byte": None, "note": _NOTHING_ASKED},
            "who_acted": {"accuracy": None, "note": _NOTHING_ASKED},
        }
        notes = [f"{it['name']}: {caveat}" for it in results for caveat in it["caveats"]]
        notes.append(_NOTHING_ASKED)
    if older := [result["name"] for result in results if result["release"] != release]:
        notes.append(f"Scored on another release than {release}: {', '.join(older)}.")
    notes = [textwrap.fill(note, 100) for note in notes]
    if not results:
        return Output(data | {"results": []}, f"Nothing has been compared. {_NOTHING_ASKED}")
    if asked:
        notes.append(f"Stored, with each item's prediction: {data['path']}")
    rows = list(map(flat, results)) if form == "csv" else side_by_side(results)
    heading = "Models compared, with 95% intervals over stories"
    text = table_with_notes(rows, form, heading, "\n\n".join(notes))
    return Output(data | {"results": results}, text)


def _from_here(model: str) -> str:
    """A folder is relative to where the command runs, whereas a setting's is to the home."""
    from modeling.comparison.settings import FOLD

    path = Path(model).expanduser()
    is_folder = model.startswith(".") or any(
        Path(str(path).replace(FOLD, digit)).exists() for digit in "0123456789"
    )
    return str(Path.cwd().joinpath(path).resolve()) if is_folder else model


COMMANDS = [compare]
