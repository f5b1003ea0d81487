"""Tuning one model of a home. A search is no artifact: it grows, and resumes from its journal."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from typing import Any

from modeling.lm.recipes import MODELS, Recipe
from modeling.lm.training.options import TrainingOptions
from modeling.lm.training.tuning import Found, Search, tune
from pipeline.plans.models.recipes import keep_tuned
from pipeline.plans.models.training import asset_name
from pipeline.versioning.planner import Planner
from pipeline.workers import pool, scheduler_address


class _Here(Executor):
    """Runs a task in the calling thread, where it has every core and Ctrl-C reaches it."""

    def submit(self, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(task(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


def tune_model(
    planner: Planner,
    model: str,
    trials: int,
    minutes: float,
    at_once: int,
    report: Callable[[str], None],
) -> Found:
    home, settings, plan = planner.home, planner.settings, planner.checked_plan(asset_name(model))
    spec, train = plan.spec, settings.train
    search = Search(
        MODELS[model],
        Recipe.from_stored(spec.settings["recipe"]),
        plan.artifacts["corpus"].path,
        plan.artifacts["word_vectors"].path,
        TrainingOptions(train.seed, train.device, train.minutes),
    )
    journal = home.work / "tuning" / f"{spec.kind}-{spec.version}.jsonl"
    spread = at_once > 1 or scheduler_address(settings.pipeline)
    workers = pool(settings.pipeline) if spread else nullcontext(_Here())
    with home.lock(f"tuning-{model}"), workers as executor:
        found = tune(
            search,
            journal,
            executor,
            trials=trials,
            minutes=minutes,
            at_once=at_once,
            report=report,
        )
    keep_tuned(home, model, train.recipe, found.choices)
    return found
