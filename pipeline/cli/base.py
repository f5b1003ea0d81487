"""What all commands share: --home, --json, and the way to build something."""

import functools
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from warehouse.diagnosis import explained
from warehouse.errors import RpgError
from warehouse.home import Home

if TYPE_CHECKING:
    from pipeline.versioning.results import Built

home_option = click.option(
    "--home",
    metavar="FOLDER",
    help="Where all state lives.  [default: RPG_HOME, else ./rpg-data]",
)
workers_option = click.option(
    "--workers", type=int, help="Local worker processes.  [default: one a core]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


@dataclass(frozen=True)
class Output:
    """A command's answer: `data` for --json, else `text`. With `error`, it then fails."""

    data: Any
    text: str
    error: RpgError | None = None


def wants_json() -> bool:
    context = click.get_current_context()
    return bool(context.params["as_json"] or context.find_root().params.get("as_json"))


def command(
    name: str | None = None, *, default_home: str | None = None
) -> Callable[[Callable[..., Output]], click.Command]:
    """Turn `function(home, **options) -> Output` into a command. Put click's options below it."""

    def decorate(function: Callable[..., Output]) -> click.Command:
        @functools.wraps(function)
        def run(home: str | None, as_json: bool, **options: Any) -> None:
            shared = click.get_current_context().find_root().params
            resolved = Home.resolve(home or shared.get("home") or default_home)
            # Whatever a library prints must not end up in the answer.
            with (
                redirect_stdout(sys.stderr),
                explained(resolved, click.ClickException, click.Abort),
            ):
                output = function(resolved, **options)
            if wants_json():
                click.echo(
                    json.dumps(output.data, ensure_ascii=False, allow_nan=False, default=str)
                )
            elif output.text:
                click.echo(output.text)
            if output.error:
                raise output.error

        return json_option(home_option(click.command(name)(run)))

    return decorate


def materialize(
    home: Home,
    targets: Sequence[str],
    overrides: Mapping[str, Mapping[str, Any]] | None = None,
    config: Mapping[str, Mapping[str, Any]] | None = None,
) -> "Built":
    """`pipeline.build.build`, imported late. A failure raises its error."""
    from pipeline.build import build

    return build(home, targets, overrides, config).or_raise()


def table(rows: Sequence[Mapping[str, Any]], decimals: int = 2) -> str:
    """Aligned columns under their names, numbers to the right."""
    if not rows:
        return ""
    columns = []
    for name in rows[0]:
        values = [row.get(name) for row in rows]
        cells = [name, *(cell_text(value, decimals) for value in values)]
        align = str.rjust if any(isinstance(v, int | float) for v in values) else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def count_table(counts: Mapping[str, Any]) -> str:
    return table([{"count": name, "value": value} for name, value in counts.items()])


def printable(text: str) -> str:
    """With spaces for control characters, so that a user's text cannot steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def cell_text(value: Any, decimals: int) -> str:
    if isinstance(value, float):
        return f"{value:,.{decimals}f}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else str(value)
