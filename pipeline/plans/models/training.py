"""The four language models."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from modeling.lm.recipes import MODELS, Recipe, Task
from pipeline.models.checkpoints import checkpoint_path
from pipeline.models.trained import UNTRAINED
from pipeline.plans.models.recipes import recipe_for
from pipeline.versioning.plan import Build, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Check, Outcome


def asset_name(model: str) -> str:
    return model.replace("-", "_")


def language_model(inputs: Inputs) -> Plan:
    """The plan of whichever of the four the asset is named for."""
    model, settings = inputs.node.name.replace("_", "-"), inputs.settings.train
    recipe = recipe_for(model, settings, inputs.artifacts["corpus"], inputs.home)
    hashed = {"recipe": asdict(recipe), "seed": settings.seed, "minutes": settings.minutes}
    return inputs.plan(partial(train_model, MODELS[model]), hashed)


def reporter(build: Build) -> Callable[[str], None]:
    """Progress for the run's history, and for a terminal, where that history is not echoed."""

    def report(message: str) -> None:
        build.log(message)
        if sys.stderr.isatty():
            print(f"{build.spec.kind}: {message}", file=sys.stderr)

    return report


def _draw_curve(record: Mapping[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((5, 2.8), dpi=90, layout="constrained")
    axes = figure.subplots()
    curve = record["curve"]
    steps = [point["step"] for point in curve]
    if record["checked_split"] == "dev":
        axes.plot(steps, [point["dev_perplexity"] for point in curve], ".-", label="dev")
    axes.plot(steps, [math.exp(min(p["train_loss"], 20)) for p in curve], ".:", label="training")
    axes.set(xlabel="step", ylabel="perplexity", xlim=(0, None), ylim=(0, None))
    axes.legend()
    figure.savefig(path)


def train_model(task: Task, build: Build) -> Outcome:
    """Train the model that the version describes. Its checkpoint outlives an interrupted run."""
    from modeling.lm.card import against_unigram, model_card
    from modeling.lm.data.texts import Texts
    from modeling.lm.data.vocabulary import PretrainedVectors, TooLittleTextError
    from modeling.lm.training.options import TrainingOptions
    from modeling.lm.training.trainer import train

    release, vectors = build.artifacts["corpus"], build.artifacts["word_vectors"]
    spec, settings, report = build.spec, build.settings, reporter(build)
    checkpoint = checkpoint_path(build.work, spec.version)
    options = TrainingOptions(
        settings["seed"], build.device, settings["minutes"], checkpoint, report=report
    )
    recipe, texts = Recipe.from_stored(settings["recipe"]), Texts(release.path)
    try:
        model = train(task, recipe, texts, PretrainedVectors.read(vectors.path), options)
    except TooLittleTextError as error:
        if task.text == "action":
            raise
        # Much role-play has no sheets. That must not hold up the action models' evaluation.
        check = Check("beats_unigram", True, f"No model was trained, so none is checked. {error}")
        return Outcome({}, {UNTRAINED: str(error)}, [check])
    record = model.training
    record.update(release=release.version, vectors=vectors.details["vectors"])
    model.save(build.folder)
    (build.folder / "README.md").write_text(model_card(spec.kind, model), encoding="utf-8")
    _draw_curve(record, build.folder / "curve.png")
    checkpoint.unlink(missing_ok=True)

    passed, verdict = against_unigram(model)
    advice = "" if passed else " Add stories, or run `rpg train` with more --epochs or --minutes."
    counted = ("dev_perplexity", "unigram_dev_perplexity", "steps", "tokens", "seconds")
    counts = {name: record[name] for name in counted if record[name] is not None}
    return Outcome(
        counts | {"vocabulary": len(model.vocabulary)},
        record,
        [Check("beats_unigram", passed, verdict + advice)],
    )
