"""The steps that train the four language models."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from modeling.lm.recipes import MODELS, RULES_VERSION, Recipe, Task
from pipeline.settings import Settings
from pipeline.steps.base import Job, Step
from pipeline.steps.model_recipes import recipe_for
from warehouse.artifacts import Artifact, Check, Outcome, Spec

_DESCRIPTIONS = {
    "action-lm": "ACTION-LM: an LSTM language model of actions.",
    "action-lms": "ACTION-LMS: an LSTM language model of actions, given the character's sheet.",
    "char-lm": "CHAR-LM: an LSTM language model of character sheets.",
    "char-lms": "CHAR-LMS: an LSTM language model of a sheet, given the character's actions.",
}


def asset_name(model: str) -> str:
    return model.replace("-", "_")


def reporter(job: Job, subject: str = "") -> Callable[[str], None]:
    """Progress for the run's history, and for a terminal, where that history is not echoed."""

    def report(message: str) -> None:
        job.log(subject + message)
        if sys.stderr.isatty():
            print(f"{job.step.name}: {subject}{message}", file=sys.stderr)

    return report


class ModelStep(Step):
    group = "models"
    section = "train"
    rule_version = RULES_VERSION
    needs = ("corpus", "word_vectors")
    checks: Mapping[str, str] = {
        "beats_unigram": "Dev perplexity is finite, and below a unigram model's."
    }
    follows_pin = True
    remote = True

    def __init__(self, model: str) -> None:
        self.model = model
        self.name = asset_name(model)
        self.description = _DESCRIPTIONS[model]
        self.command = f"rpg train {model}"

    def kind(self, settings: Settings) -> str:
        return f"{self.model}-{settings.train.recipe}"

    def plan(self, job: Job) -> Spec:
        settings = job.settings.train
        recipe = recipe_for(self.model, settings, job.input("corpus"), job.home)
        return job.spec(
            {"recipe": asdict(recipe), "seed": settings.seed, "minutes": settings.minutes}
        )

    def build(self, job: Job, folder: Path) -> Outcome:
        return train_into(folder, job, self.plan(job), MODELS[self.model], reporter(job))

    def display(self, artifact: Artifact) -> Mapping[str, Any]:
        return {
            "device": artifact.details["device"],
            "learning_curve": artifact.path / "curve.png",
            "evaluations": artifact.details["curve"],
            "model_card": artifact.path / "README.md",
        }


def _draw_curve(record: Mapping[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((5, 2.8), dpi=90, layout="constrained")
    axes = figure.subplots()
    curve = record["curve"]
    steps = [point["step"] for point in curve]
    axes.plot(steps, [point["dev_perplexity"] for point in curve], ".-", label="dev")
    axes.plot(steps, [math.exp(min(p["train_loss"], 20)) for p in curve], ".:", label="training")
    axes.set(xlabel="step", ylabel="perplexity", xlim=(0, None), ylim=(0, None))
    axes.legend()
    figure.savefig(path)


def train_into(
    folder: Path, job: Job, spec: Spec, task: Task, report: Callable[[str], None]
) -> Outcome:
    """Train the model that `spec` describes. Its checkpoint outlives an interrupted run."""
    from modeling.lm.card import model_card
    from modeling.lm.data.texts import Texts
    from modeling.lm.data.vocabulary import WordVectors
    from modeling.lm.training.trainer import Run, train

    release, vectors = job.input("corpus"), job.input("word_vectors")
    checkpoint = job.home.work / spec.kind / f"{spec.version}.safetensors"
    for earlier in set(checkpoint.parent.glob("*")) - {checkpoint}:
        earlier.unlink()
    settings = spec.settings
    run = Run(
        settings["seed"], job.settings.train.device, settings["minutes"], checkpoint, report=report
    )
    recipe = Recipe(**settings["recipe"])
    model = train(task, recipe, Texts(release.path), WordVectors.read(vectors.path), run)
    record = model.training
    record.update(release=release.version, vectors=vectors.details["vectors"])
    model.save(folder)
    (folder / "README.md").write_text(model_card(spec.kind, model), encoding="utf-8")
    _draw_curve(record, folder / "curve.png")
    checkpoint.unlink(missing_ok=True)

    dev, unigram = record["dev_perplexity"], record["unigram_dev_perplexity"]
    passed = math.isfinite(dev) and dev < unigram
    verdict = f"Dev perplexity is {dev:.1f} after {record['steps']:,} steps; a unigram model has "
    advice = "" if passed else " Add stories, or run `rpg train` with more --epochs or --minutes."
    counted = ("dev_perplexity", "unigram_dev_perplexity", "steps", "tokens", "seconds")
    return Outcome(
        {name: record[name] for name in counted} | {"vocabulary": len(model.vocabulary)},
        record,
        [Check("beats_unigram", passed, f"{verdict}{unigram:.1f}.{advice}")],
    )
