"""The step that evaluates one recipe's models."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from modeling.lm.recipes import MODELS, Task, Text
from pipeline.settings import Settings
from pipeline.steps.base import Job, Step
from pipeline.steps.model_training import asset_name, reporter, train_into
from warehouse.artifacts import Artifact, Outcome, Spec, digest
from warehouse.errors import InputError
from warehouse.files import read_json, write_json

_TEXTS: tuple[Text, ...] = ("action", "char")


class EvaluationStep(Step):
    name = "evaluation"
    group = "models"
    description = (
        "The four models' perplexities beside n-gram baselines, the gain from side information, "
        "and how often a character's actions pick out its sheet."
    )
    section = "train"
    needs = ("corpus", "word_vectors", *map(asset_name, MODELS), "matcher")
    follows_pin = True
    command = "rpg evaluate"

    def kind(self, settings: Settings) -> str:
        return f"evaluation-{settings.train.recipe}"

    def plan(self, job: Job) -> Spec:
        models = [job.input(asset_name(model)) for model in MODELS]
        seeds = [sibling.version for model in models for sibling in _seeds(job, model.spec)]
        return job.spec(seeds=digest(sorted(seeds)))

    def build(self, job: Job, folder: Path) -> Outcome:
        from modeling.lm import load
        from modeling.lm.data.texts import Texts
        from modeling.lm.devices import reserved
        from modeling.lm.evaluation.examples import example_generations
        from modeling.lm.evaluation.perplexity import Comparison, Evaluation
        from modeling.lm.matching.matcher import Matcher

        current = {model: current_model(job, model) for model in MODELS}
        groups = {
            text: (_seeds(job, current[f"{text}-lms"].spec), _controls(job, text))
            for text in _TEXTS
        }
        stored = [*current.values(), *(a for group in groups.values() for g in group for a in g)]
        with reserved(job.settings.train.device) as device:
            loaded = {path: load(path, device) for path in {artifact.path for artifact in stored}}
            models = {name: loaded[artifact.path] for name, artifact in current.items()}
            comparisons = {
                text: Comparison(*([loaded[a.path] for a in side] for side in group))
                for text, group in groups.items()
            }
            matcher = Matcher.load(current_model(job, "matcher").path, device)
            texts = Texts(job.input("corpus").path)
            evaluation = Evaluation(texts, reporter(job))
            figures = evaluation.figures(models, comparisons, matcher)
            figures["recipe"] = job.settings.train.recipe
            evaluation.write_log_probs(models, folder / "log_probs.parquet")
            write_json(folder / "generations.json", example_generations(models, texts))
        write_json(folder / "evaluation.json", figures)
        counts = {
            f"{asset_name(model)}_test_perplexity": figures["perplexity"][model]["test"]
            for model in MODELS
        } | {"matching_accuracy": figures["matching"]["accuracy"]}
        return Outcome({name: n for name, n in counts.items() if n is not None}, figures)

    def display(self, artifact: Artifact) -> Mapping[str, Any]:
        figures = artifact.details
        return {
            "perplexity": perplexity_rows(figures),
            "side_gain": [{"text": t, **gain} for t, gain in figures["side_gain"].items() if gain],
            "matching": [figures["matching"]],
            "generations": read_json(artifact.path / "generations.json", []),
        }


def perplexity_rows(figures: Mapping[str, Any]) -> list[dict[str, Any]]:
    rows = []
    for text in _TEXTS:
        for name, found in figures["baselines"][text].items():
            rows.append({"model": f"{text} {name.replace('_', '-')}", "train": None, **found})
        rows += [{"model": m, **figures["perplexity"][m]} for m in (f"{text}-lm", f"{text}-lms")]
    return rows


def current_model(job: Job, model: str) -> Artifact:
    """Refuses a model of an earlier release, whose training stories may now be held out."""
    artifact = job.input(asset_name(model))
    if artifact.spec.inputs["corpus"] != job.input("corpus").version:
        raise InputError(
            f"{artifact.kind} was trained on another release. Run `rpg train`, or "
            f"materialise {asset_name(model)}."
        )
    return artifact


def _seeds(job: Job, spec: Spec) -> list[Artifact]:
    """The stored models that differ from `spec` in their seed at most."""

    def unseeded(other: Spec) -> str:
        return replace(other, settings={**other.settings, "seed": None}).version

    found = [a for a in job.store.versions(spec.kind) if unseeded(a.spec) == unseeded(spec)]
    return sorted(found, key=lambda artifact: artifact.version)


def _controls(job: Job, text: Text) -> list[Artifact]:
    """The LMS network without side information, with the same budget.

    In recipe `best` that is the LM. Otherwise it is trained here, once for each seed of the LMS.
    """
    informed, plain = job.input(f"{text}_lms").spec, job.input(f"{text}_lm").spec
    if twins := _seeds(job, replace(informed, kind=plain.kind)):
        return twins
    kind = f"{text}-control-{job.settings.train.recipe}"
    recipe = {**informed.settings["recipe"], "features": 0}

    def control(seed: int) -> Artifact:
        settings = {**informed.settings, "recipe": recipe, "seed": seed}
        spec = replace(informed, kind=kind, settings=settings)
        task, report = Task(text, conditioned=False), reporter(job, f"training {kind}, ")
        return job.store.publish(spec, lambda folder: train_into(folder, job, spec, task, report))

    return [control(sibling.spec.settings["seed"]) for sibling in _seeds(job, informed)]
