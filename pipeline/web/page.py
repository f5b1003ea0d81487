"""Puts the report together from whichever artifacts exist."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.web.corpus import corpus_section
from pipeline.web.models import models_section
from pipeline.web.stories import stories_section
from warehouse.artifacts import Artifact

NO_VALUE = "–"


@dataclass(frozen=True)
class Sources:
    corpus: Artifact | None = None
    evaluation: Artifact | None = None
    scores: Artifact | None = None
    is_sample: bool = False
    recipe: str = "best"
    stale: Collection[str] = ()
    """The assets among these three that are out of date."""


def render(sources: Sources) -> str:
    # Escaping is always on, and the page forbids scripts and requests besides.
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, percent=percent)
    corpus, evaluation, scores = sources.corpus, sources.evaluation, sources.scores
    return environment.get_template("report.html").render(
        sources=sources,
        corpus=corpus and corpus_section(corpus),
        models=evaluation and models_section(evaluation),
        stories=scores and stories_section(scores),
    )


def number(value: float | None, decimals: int | None = None) -> str:
    if value is None or not math.isfinite(value):
        return NO_VALUE
    if decimals is None:
        decimals = 0 if value == round(value) else 1
    return f"{value:,.{decimals}f}".replace("-", "−")


def percent(share: float | None, decimals: int = 1) -> str:
    return NO_VALUE if share is None else f"{number(100 * share, decimals)}%"
