"""Tuning one model of a home. A search is no artifact: it grows, and resumes from its journal."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from typing import Any

from modeling.lm.recipes import MODELS, Recipe
from modeling.lm.training.trainer import Run
from modeling.lm.training.tuning import Found, Search, tune
from pipeline.settings import Settings
from pipeline.steps.base import Job
from pipeline.steps.graph import STEPS
from pipeline.steps.model_recipes import keep_tuned
from pipeline.steps.model_training import asset_name
from pipeline.workers import scheduler_address
from warehouse.home import Home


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
    home: Home,
    settings: Settings,
    model: str,
    trials: int,
    minutes: float,
    at_once: int,
    report: Callable[[str], None],
) -> Found:
    job = Job(STEPS[asset_name(model)], home, settings)
    spec, train = job.step.plan(job), settings.train
    search = Search(
        MODELS[model],
        Recipe(**spec.settings["recipe"]),
        job.input("corpus").path,
        job.input("word_vectors").path,
        Run(train.seed, train.device, train.minutes),
    )
    journal = home.work / "tuning" / f"{spec.kind}-{spec.version}.jsonl"
    spread = at_once > 1 or scheduler_address(settings.pipeline)
    with home.lock(f"tuning-{model}"), job.pool() if spread else nullcontext(_Here()) as executor:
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
