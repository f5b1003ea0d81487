"""Commands that train, evaluate and tune the language models."""

import sys
import textwrap
from collections.abc import Mapping
from typing import Any

import click

from modeling.lm.evaluation.notes import perplexity_rows
from modeling.lm.recipes import MODELS
from pipeline.cli.base import Output, command, materialize, table
from pipeline.cli.formats import format_option, table_with_notes
from pipeline.cli.models.using import (
    MODEL,
    ModelName,
    device_option,
    generate,
    match,
    recipe_option,
)
from pipeline.models.trained import UNTRAINED
from warehouse.errors import InputError
from warehouse.home import Home

_TRAINED = [*MODELS, "matcher"]


def _require_device(device: str | None) -> None:
    """Before the corpus is built, and also where a stored model would hide the mistake."""
    if device not in (None, "auto", "cpu"):
        from modeling.lm.devices import choose_device

        choose_device(str(device))


@command()
@click.argument("models", nargs=-1, type=ModelName(_TRAINED), metavar="[MODEL]...")
@recipe_option
@click.option("--epochs", type=int, help="Passes over the text.  [default: the recipe's]")
@click.option("--minutes", type=float, help="Cut each model's training short after this long.")
@device_option
@click.option("--seed", type=int, help="Seeds the weights, the order and dropout.  [default: 0]")
def train(home: Home, models: tuple[str, ...], **settings: Any) -> Output:
    """Train action-lm, action-lms, char-lm, char-lms and the matcher, or those named.

    A run that was interrupted resumes when it is started again.
    """
    _require_device(settings["device"])
    assets = {model: model.replace("-", "_") for model in models or _TRAINED}
    built = materialize(home, list(assets.values()), {"train": settings})
    results, rows, notes = {}, [], []
    for model, asset in assets.items():
        artifact = built.artifacts[asset]
        results[model] = {"version": artifact.version, "path": artifact.path}
        if why := artifact.details.get(UNTRAINED):
            results[model][UNTRAINED] = why
            notes.append(f"{artifact.kind} is not trained. {why}")
            continue
        record = {key: artifact.details[key] for key in ("planned_steps", "device")}
        results[model] |= {**artifact.counts, **record}
        rows.append(
            {
                "model": artifact.kind,
                "dev perplexity": artifact.counts.get("dev_perplexity"),
                "unigram": artifact.counts.get("unigram_dev_perplexity"),
                "steps": artifact.counts["steps"],
                "planned": record["planned_steps"],
                "seconds": round(artifact.counts["seconds"]),
                "version": artifact.version,
            }
        )
        if artifact.details.get("checked_split") == "train":
            notes.append(f"{artifact.kind}: {artifact.outcome.checks[0].message}")
    if models and not rows:
        raise InputError(" ".join(notes))
    return Output(results, "\n".join([table(rows), *notes]))


@command()
@recipe_option
@device_option
@format_option
def evaluate(home: Home, form: str, **settings: str | None) -> Output:
    """Print perplexities, the gain from side information, and matching accuracy."""
    _require_device(settings["device"])
    artifact = materialize(home, ["evaluation"], {"train": settings}).artifacts["evaluation"]
    text = describe(artifact.details, form, f"Per token: {artifact.path / 'log_probs.parquet'}")
    return Output({**artifact.details, "version": artifact.version, "path": artifact.path}, text)


def describe(figures: Mapping[str, Any], form: str = "text", *more: str) -> str:
    heading = f"Perplexity, recipe {figures['recipe']}"
    notes = [textwrap.fill(note, 100) for note in figures["notes"].values() if note]
    return table_with_notes(perplexity_rows(figures), form, heading, "\n\n".join([*notes, *more]))


@command()
@click.argument("model", type=MODEL, default="action-lms", metavar="[MODEL]")
@click.option("--recipe", type=click.Choice(["best", "paper"]), default="best", show_default=True)
@click.option("--trials", type=click.IntRange(1), default=20, show_default=True, help="In all.")
@click.option(
    "--minutes",
    type=click.FloatRange(0, 100_000, min_open=True),
    default=60,
    show_default=True,
    help="Start no trial that would end later than this.",
)
@click.option("--trial-minutes", type=float, help="Cut each trial short.  [default: 3 at most]")
@click.option("--parallel", type=click.IntRange(1), default=1, help="Trials at once, for Dask.")
@device_option
@click.option("--seed", type=int, help="Seeds the search and its trials.  [default: 0]")
def tune(
    home: Home,
    model: str,
    trials: int,
    minutes: float,
    trial_minutes: float | None,
    parallel: int,
    **given: Any,
) -> Output:
    """Search g, h, layers, sizes and dropout on dev, and keep the result as recipe `tuned`.

    Run it again to resume, or with more --trials to go on.
    """
    from pipeline.asset_graph import asset_graph
    from pipeline.plans.models.tuning import tune_model
    from pipeline.versioning.planner import Planner

    _require_device(given["device"])
    each = min(3, minutes / 3) if trial_minutes is None else trial_minutes
    graph = asset_graph()
    planner = Planner(home, graph, {"train": given | {"minutes": each}}, named=graph)
    materialize(home, ["word_vectors"])
    found = tune_model(
        planner, model, trials, minutes, parallel, lambda m: print(m, file=sys.stderr)
    )
    ranked = sorted(found.trials, key=lambda trial: trial["dev_perplexity"])
    return Output(
        {"choices": found.choices, "dev_perplexity": found.dev_perplexity, "trials": found.trials},
        f"{table(ranked)}\n\nTo train with the first: rpg train {model} --recipe tuned",
    )


COMMANDS = [train, evaluate, generate, match, tune]
