"""From settings to a model's recipe, and the recipes that tuning has found."""

from dataclasses import replace
from typing import Any

from modeling.lm.recipes import MODELS, Recipe, best_recipe, paper_recipe, with_epochs
from modeling.lm.settings import TrainSettings
from warehouse.artifacts import Artifact, require_known_format
from warehouse.errors import InputError
from warehouse.files import read_json, write_json
from warehouse.home import Home

FORMAT_VERSION = 1
_OVERRIDES = {"g", "h", "layers", "hidden", "embedding", "dropout", "learning_rate"}


def filtered_tokens(release: Artifact) -> int:
    return int(release.counts["action_tokens"] + release.counts["description_tokens"])


def recipe_for(model: str, settings: TrainSettings, release: Artifact, home: Home) -> Recipe:
    base, choices = _tuned(home, model) if settings.recipe == "tuned" else (settings.recipe, {})
    recipe = paper_recipe(model) if base == "paper" else best_recipe(filtered_tokens(release))
    recipe = replace(recipe, **choices | settings.model_dump(include=_OVERRIDES, exclude_none=True))
    return with_epochs(recipe, settings.epochs) if settings.epochs else recipe


def keep_tuned(home: Home, model: str, base: str, choices: dict[str, Any]) -> None:
    with home.lock("tuned", quiet=True):
        models = _read(home)
        models.pop(model, None)
        models[model] = {"base": base, "choices": choices}
        write_json(home.state / "tuned.json", {"format_version": FORMAT_VERSION, "models": models})


def _tuned(home: Home, model: str) -> tuple[str, dict[str, Any]]:
    """A model that was not tuned follows its twin's `best` network, so that it is a control."""
    models = _read(home)
    if not models:
        raise InputError("There is no tuned recipe yet. Run `rpg tune`, or use --recipe best.")
    twins = (found for name, found in models.items() if MODELS[name].text == MODELS[model].text)
    found = models.get(model) or next((twin for twin in twins if twin["base"] == "best"), None)
    return (found["base"], found["choices"]) if found else ([*models.values()][-1]["base"], {})


def _read(home: Home) -> dict[str, Any]:
    path = home.state / "tuned.json"
    stored = read_json(path, {"format_version": FORMAT_VERSION, "models": {}})
    require_known_format(stored["format_version"], FORMAT_VERSION, path)
    return dict(stored["models"])
