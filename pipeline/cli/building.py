"""Commands that bring artifacts up to date, and say where they are."""

from typing import Any

import click

from pipeline.cli.base import Output, command, count_table, materialize, workers_option
from pipeline.cli.models.using import device_option, recipe_option
from pipeline.web.links import REPORT_FILE
from warehouse.artifacts import CURRENT, Artifact
from warehouse.errors import InputError
from warehouse.home import Home


def _warn(release: Artifact) -> list[str]:
    """Say which corrections no longer apply, and why little was kept."""
    warnings = list(release.details["warnings"])
    for warning in warnings:
        click.echo(warning, err=True)
    return warnings


@command()
@workers_option
@click.option(
    "--action-rule",
    type=click.Choice(["paper", "subject"], case_sensitive=False),
    help="Keep sentences that start with the character's name, or all that have it for their "
    "subject.  [default: paper]",
)
def build(home: Home, workers: int | None, action_rule: str | None) -> Output:
    """Make a corpus release from what the home holds."""
    from pipeline.asset_graph import asset_graph
    from pipeline.versioning.graph import with_upstream

    # Every stage is named, so that the flags of an earlier `rpg build` do not last into this one.
    stages = [node.name for node in with_upstream(asset_graph(), ["corpus"])]
    flags: dict[str, Any] = {
        "pipeline": {"workers": workers},
        "corpus": {"action_rule": action_rule},
    }
    release = materialize(home, stages, flags).artifacts["corpus"]
    warnings = _warn(release)
    return Output(
        {
            "version": release.version,
            "path": release.path,
            "counts": release.counts,
            "warnings": warnings,
        },
        f"{count_table(release.counts)}\n\nRelease {release.version}: {release.path}",
    )


@command()
@recipe_option
def report(home: Home, recipe: str | None) -> Output:
    """Write the HTML report from the corpus, models and scores that exist."""
    built = materialize(home, ["report"], {"train": {"recipe": recipe}})
    page = built.artifacts["report"]
    if stale := page.spec.settings["stale"]:
        click.echo(f"Stale, and marked so: {', '.join(stale)}. `rpg run` rebuilds.", err=True)
    path = page.path / REPORT_FILE
    return Output({"path": path}, str(path))


@command()
@click.argument("names", metavar="[ASSET]...", nargs=-1)
@recipe_option
@click.option("--minutes", type=float, help="Cut each model's training short after this long.")
@device_option
def run(home: Home, names: tuple[str, ...], **train: str | float | None) -> Output:
    """Bring everything stale up to date; crawl only if rpg.toml gives a contact.

    With the names of assets, build only those and what they need.
    """
    from pipeline.asset_graph import asset_graph
    from pipeline.build import build
    from pipeline.settings import load_settings

    crawl = ["forum_posts"] if load_settings(home).crawl.contact else []
    everything = crawl + [name for name, node in asset_graph().items() if not node.is_raw]
    built = build(home, names or everything, {"train": train}, keep_flags=True).or_raise()
    if release := built.artifacts.get("corpus"):
        _warn(release)
    versions = {name: artifact.version for name, artifact in built.artifacts.items()}
    if names:
        return Output({"versions": versions}, f"Up to date: {', '.join(names)}")
    page = built.artifacts["report"].path / REPORT_FILE
    return Output({"versions": versions, "report": page}, f"All up to date. Report: {page}")


@command()
@click.argument("name")
@recipe_option
@click.option("--stable", is_flag=True, help="A path that always leads to the current version.")
def path(home: Home, name: str, recipe: str | None, stable: bool) -> Output:
    """Print where the current corpus, report, model or other artifact is."""
    from pipeline.asset_graph import asset_graph
    from pipeline.versioning.planner import Planner
    from pipeline.versioning.staleness import Survey

    graph, asset = asset_graph(), name.lower().replace("-", "_")
    stored = [node.name for node in graph.values() if node.stored]
    if asset not in stored:
        choices = ", ".join(known.replace("_", "-") for known in stored)
        raise InputError(f"There is no artifact called {name}. The choices are {choices}.")
    planner = Planner(home, graph, {"train": {"recipe": recipe}})
    artifact = planner.require(asset)
    found = artifact.path.with_name(CURRENT) if stable else artifact.path
    if asset == "report":
        found /= REPORT_FILE
        if planner.plan(asset).spec.version != artifact.version:
            sections = Survey(planner, verify=False).behind(graph[asset])
            behind = "".join(f" {it.node.name} is {it.state}." for it in sections)
            click.echo(f"This page is stale; `rpg report` writes a new one.{behind}", err=True)
    return Output({"path": found, "version": artifact.version}, str(found))


COMMANDS = [build, run, report, path]
