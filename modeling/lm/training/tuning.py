"""Searching for a recipe on the dev split, with Optuna."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import Trial, TrialState

from modeling.lm.data.texts import Texts
from modeling.lm.data.vocabulary import PretrainedVectors
from modeling.lm.recipes import TEXT_NAMES, Recipe, Task
from modeling.lm.training.options import DivergedError, TrainingOptions
from modeling.lm.training.trainer import MIN_DEV_TOKENS, train
from warehouse.errors import InputError, RpgError

_CHOICES = {
    "g": [25, 50, 100, 200, 400],
    "h": [25, 50, 100, 200, 300],
    "layers": [1, 2, 3],
    "hidden": [50, 100, 256, 384, 512],
    "embedding": [50, 100, 192, 256, 304],
}


@dataclass(frozen=True)
class Search:
    """One model to tune. It is sent to workers, so it holds paths and not data."""

    task: Task
    base: Recipe
    release: Path
    vectors: Path
    options: TrainingOptions

    @property
    def space(self) -> dict[str, BaseDistribution]:
        space: dict[str, BaseDistribution] = {
            name: CategoricalDistribution(sorted({*choices, getattr(self.base, name)}))
            for name, choices in _CHOICES.items()
            if name != "h" or self.task.conditioned
        }
        return space | {"dropout": FloatDistribution(0, max(0.7, self.base.dropout))}

    def dev_perplexity(self, choices: dict[str, Any]) -> float:
        """Train one trial. Whatever its g, it is scored on the same dev tokens."""
        texts, vectors = Texts(self.release), PretrainedVectors.read(self.vectors)
        if sum(len(p.codes) for p in texts.split(self.task.text, "dev")) < MIN_DEV_TOKENS:
            raise InputError(
                f"Tuning compares trials on the dev stories, which have under {MIN_DEV_TOKENS} "
                f"tokens of {TEXT_NAMES[self.task.text]}. Add stories, or tune another model."
            )
        model = train(self.task, replace(self.base, **choices), texts, vectors, self.options)
        return float(model.training["dev_perplexity"])


@dataclass(frozen=True)
class Found:
    choices: dict[str, Any]
    dev_perplexity: float
    trials: list[dict[str, Any]]


def tune(
    search: Search,
    journal: Path,
    executor: Executor,
    *,
    trials: int,
    minutes: float,
    at_once: int = 1,
    report: Callable[[str], None] = lambda _: None,
) -> Found:
    """Add trials to `journal` until it holds `trials`, or until another would not end in time.

    The first is the base recipe, so the result is never worse than that on dev.
    """
    deadline = time.monotonic() + minutes * 60
    study = _open_study(search, journal)
    ended = len(study.get_trials(states=[TrialState.COMPLETE, TrialState.PRUNED]))
    running: dict[Future[float], tuple[Trial, float]] = {}
    duration = (search.options.minutes or 0) * 60

    def has_room() -> bool:
        in_time = time.monotonic() + duration <= deadline or not (ended or running)
        return in_time and len(running) < min(at_once, trials - ended)

    while running or has_room():
        while has_room():
            trial = study.ask(search.space)
            running[executor.submit(search.dev_perplexity, trial.params)] = trial, time.monotonic()
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            trial, started = running.pop(future)
            ended, duration = ended + 1, time.monotonic() - started
            try:
                study.tell(trial, future.result())
                report(f"trial {ended}: dev perplexity {future.result():.1f} with {trial.params}")
            except DivergedError:
                study.tell(trial, state=TrialState.PRUNED)
                report(f"trial {ended} diverged with {trial.params}")
    complete = study.get_trials(states=[TrialState.COMPLETE])
    if not complete:
        raise RpgError("Every trial diverged. Lower train.learning_rate.")
    rows = [{**trial.params, "dev_perplexity": trial.value} for trial in complete]
    return Found(study.best_params, study.best_value, rows)


def _open_study(search: Search, journal: Path) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    journal.parent.mkdir(parents=True, exist_ok=True)
    storage = JournalStorage(JournalFileBackend(str(journal)))
    study = optuna.create_study(storage=storage, study_name="recipe", load_if_exists=True)
    # Seeded by its progress too, or a resumed search would draw its first trials again.
    seed = (search.options.seed + len(study.trials)) % 2**32
    study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=5, constant_liar=True)
    if not study.trials:
        study.enqueue_trial({name: getattr(search.base, name) for name in search.space})
    for interrupted in study.get_trials(states=[TrialState.RUNNING]):
        study.tell(interrupted.number, state=TrialState.FAIL)
        study.enqueue_trial(interrupted.params)
    return study
