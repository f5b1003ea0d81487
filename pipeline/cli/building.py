"""Commands that bring artifacts up to date, and say where they are."""

import click

from pipeline.cli.base import Output, command, materialize, table
from pipeline.cli.model_use import device_option, recipe_option
from warehouse.errors import InputError
from warehouse.home import Home


@command()
@click.option("--workers", type=int, help="Local worker processes.  [default: one a core]")
def build(home: Home, workers: int | None) -> Output:
    """Make a corpus release from what the home holds."""
    release = materialize(home, ["corpus"], {"pipeline": {"workers": workers}}).artifacts["corpus"]
    rows = [{"count": name, "value": value} for name, value in release.counts.items()]
    return Output(
        {"version": release.version, "path": release.path, "counts": release.counts},
        f"{table(rows)}\n\nRelease {release.version}: {release.path}",
    )


@command()
@recipe_option
def report(home: Home, recipe: str | None) -> Output:
    """Write the HTML report from the corpus, models and scores that exist."""
    built = materialize(home, ["report"], {"train": {"recipe": recipe}})
    path = built.artifacts["report"].path / "report.html"
    return Output({"path": path}, str(path))


@command()
@recipe_option
@click.option("--minutes", type=float, help="Cut each model's training short after this long.")
@device_option
def run(home: Home, **train: str | float | None) -> Output:
    """Bring everything stale up to date; crawl only if rpg.toml gives a contact."""
    from pipeline.build import build
    from pipeline.settings import load_settings
    from pipeline.steps.graph import FORUM_POSTS, STEPS

    crawl = [FORUM_POSTS] if load_settings(home).crawl.contact else []
    built = build(home, [*crawl, *STEPS], {"train": train}, keep_flags=True).or_raise()
    versions = {name: artifact.version for name, artifact in built.artifacts.items()}
    page = built.artifacts["report"].path / "report.html"
    return Output({"versions": versions, "report": page}, f"All up to date. Report: {page}")


@command()
@click.argument("name")
@recipe_option
@click.option("--stable", is_flag=True, help="A path that always leads to the current version.")
def path(home: Home, name: str, recipe: str | None, stable: bool) -> Output:
    """Print where the current corpus, report, model or other artifact is."""
    from pipeline.settings import load_settings
    from pipeline.steps.base import Job
    from pipeline.steps.graph import STEPS
    from warehouse.artifacts import CURRENT

    step = STEPS.get(name.lower().replace("-", "_"))
    if step is None:
        choices = ", ".join(known.replace("_", "-") for known in STEPS)
        raise InputError(f"There is no artifact called {name}. The choices are {choices}.")
    artifact = Job(step, home, load_settings(home, {"train": {"recipe": recipe}})).input(step.name)
    found = artifact.path.with_name(CURRENT) if stable else artifact.path
    if step.name == "report":
        found /= "report.html"
    return Output({"path": found, "version": artifact.version}, str(found))


COMMANDS = [build, run, report, path]
