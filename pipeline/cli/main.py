"""The entry point: gathers the commands and turns errors into exit codes."""

import gc
from typing import Any

import click

from pipeline.cli import building, demo, interest, status, ui
from pipeline.cli.base import home_option, json_option
from pipeline.cli.corpus import browsing, events, export, releases, rules, splits
from pipeline.cli.models import comparing, training
from pipeline.cli.posts import crawl, forget, importing
from warehouse.errors import RpgError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RpgError as error:
            # Notes may quote a member, so they are for the terminal and not for Dagster's history.
            notes = getattr(error, "__notes__", ())
            click.echo("\n".join([f"Error: {error}", *notes]), err=True)
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error}.") from error


@click.group("rpg", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@home_option
@json_option
@click.version_option(package_name="rpg-corpus")
def main(home: str | None, as_json: bool) -> None:
    """Crawl forum role-play, build a corpus, train models and score stories.

    New here? Try `rpg demo`.
    """
    # With the default threshold, the collector takes a fifth of the time that imports do.
    gc.set_threshold(50_000)


for _module in (
    demo,
    crawl,
    building,
    browsing,
    rules,
    splits,
    training,
    comparing,
    interest,
    events,
    importing,
    export,
    releases,
    forget,
    status,
    ui,
):
    for _command in _module.COMMANDS:
        main.add_command(_command)
