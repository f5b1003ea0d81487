"""The one settings model: defaults, then rpg.toml, then flags or Dagster run config."""

import difflib
import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field, ValidationError, field_validator

from modeling.comparison.settings import CompareSettings
from modeling.interest.settings import InterestSettings
from modeling.lm.settings import TrainSettings
from modeling.vectors.settings import VectorSettings
from pipeline.corpus.settings import CorpusSettings
from rpg_crawler.settings import CrawlSettings
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.settings import Section, lasting_values

Overrides = Mapping[str, Mapping[str, Any]]

ASSETS_VARIABLE = "RPG_ASSETS"
"""Names a Python file of the user's own assets."""

_CRON_FIELDS = {
    "minute": (0, 59),
    "hour": (0, 23),
    "day": (1, 31),
    "month": (1, 12),
    "weekday": (0, 7),
}


class PipelineSettings(Section):
    workers: int | None = Field(
        None, ge=1, le=1024, description="Local worker processes. One a core if unset."
    )
    scheduler: str | None = Field(
        None,
        description="Address of a Dask scheduler whose workers see the home at the same path. "
        "RPG_SCHEDULER also sets it.",
    )
    release: str | None = Field(
        None,
        pattern="^[0-9a-f]{16}$",
        description="Version of the corpus release to train on. The current one if unset.",
    )
    recrawl_cron: str = Field(
        "0 3 * * *",
        pattern=r"^(\S+ +){4}\S+$",
        description="When the recrawl's schedule ticks, as five cron fields in UTC.",
    )
    retrain_growth: float = Field(
        0.1,
        gt=0,
        description="Share by which the corpus must grow before the retrain sensor starts a run.",
    )
    keep_versions: int | None = Field(
        None,
        ge=1,
        description="The jobs refresh and retrain end by deleting all but this many of the newest "
        "versions of each artifact, as `rpg prune` does. Nothing is deleted if unset.",
    )
    keep_runs: int = Field(30, ge=1, description="How many runs Dagster's history keeps.")

    @field_validator("recrawl_cron")
    @classmethod
    def _within_range(cls, cron: str) -> str:
        for field, (name, (low, high)) in zip(cron.split(), _CRON_FIELDS.items(), strict=True):
            # What follows a / is a step, and what follows a # counts weeks.
            for number in re.findall(r"(?<![/#\d])\d+", field):
                if not low <= int(number) <= high:
                    raise ValueError(f"the {name} is {number}, but runs from {low} to {high}.")
        return cron


class Settings(Section):
    crawl: CrawlSettings = Field(default_factory=CrawlSettings.model_construct)
    corpus: CorpusSettings = Field(default_factory=CorpusSettings.model_construct)
    vectors: VectorSettings = Field(default_factory=VectorSettings.model_construct)
    train: TrainSettings = Field(default_factory=TrainSettings.model_construct)
    compare: CompareSettings = Field(default_factory=CompareSettings.model_construct)
    interest: InterestSettings = Field(default_factory=InterestSettings.model_construct)
    pipeline: PipelineSettings = Field(default_factory=PipelineSettings.model_construct)


SECTIONS: dict[str, type[Section]] = {
    name: type(section) for name, section in Settings.model_construct()
}


def load_settings(home: Home, *overrides: Overrides) -> Settings:
    """The home's settings under `overrides`, of which the last wins. None overrides nothing."""
    values = lasting_values(home)
    for layer in overrides:
        for section, given in given_only(layer).items():
            lasting = values.get(section, {})
            values[section] = lasting | given if isinstance(lasting, dict) else lasting
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        flagged = {
            (s, key) for layer in overrides for s, keys in given_only(layer).items() for key in keys
        }
        problems = (
            _explain(problem)
            if any(flag[: len(problem["loc"])] == problem["loc"][:2] for flag in flagged)
            else f"{home.settings_file}: {_explain(problem)}"
            for problem in error.errors()
        )
        raise InputError("\n".join(problems)) from None


def given_only(overrides: Overrides) -> dict[str, dict[str, Any]]:
    """Without the flags that were left unset."""
    return {
        section: {key: value for key, value in values.items() if value not in (None, ())}
        for section, values in overrides.items()
    }


def _explain(problem: Mapping[str, Any]) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"there is no setting {name}. {_suggestion(*problem['loc'])}"
    if problem["type"] == "model_type":
        return f"{name} must be a table: write [{name}] above its settings."
    if problem["type"] == "value_error":
        return f"{name}: {problem['ctx']['error']}"
    return f"{name} = {problem['input']!r}: {problem['msg']}."


def _suggestion(*location: str) -> str:
    *parent, key = location
    nearby = list(SECTIONS[parent[0]].model_fields if parent else SECTIONS)
    for section, model in SECTIONS.items():
        if key in model.model_fields:
            return f"Put {key} under [{section}]."
    if close := difflib.get_close_matches(key.lower(), nearby, n=1):
        return f"Did you mean {close[0]}?"
    return f"The choices are {', '.join(nearby)}."
