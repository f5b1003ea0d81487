"""Puts the report together from whichever artifacts exist."""

from collections.abc import Collection
from dataclasses import dataclass
from shlex import quote

from pipeline.web import templating
from pipeline.web.links import DEFAULT_ORIGIN, Links
from pipeline.web.report.comparison import comparison_section
from pipeline.web.report.corpus import corpus_section
from pipeline.web.report.models import models_section
from pipeline.web.report.stories import stories_section
from warehouse.artifacts import Artifact


@dataclass(frozen=True)
class ReportSources:
    corpus: Artifact | None = None
    evaluation: Artifact | None = None
    scores: Artifact | None = None
    sample_home: str | None = None
    """The demo's home, which its commands must name. A user's own stays out of a shared page."""
    recipe: str = "best"
    stale: Collection[str] = ()
    """The assets that are out of date."""
    comparison: Artifact | None = None


def render(sources: ReportSources) -> str:
    corpus, evaluation, scores = sources.corpus, sources.evaluation, sources.scores
    return templating.render(
        "report/report.html",
        sources=sources,
        links=Links(DEFAULT_ORIGIN),
        home_flag=f" --home {quote(sources.sample_home)}" if sources.sample_home else "",
        corpus=corpus and corpus_section(corpus),
        models=evaluation and models_section(evaluation),
        comparison=sources.comparison and comparison_section(sources.comparison, evaluation),
        stories=scores and stories_section(scores, corpus),
    )
