"""All steps, each after those that it reads."""

from collections.abc import Iterable
from graphlib import TopologicalSorter

from pipeline.settings import Settings
from pipeline.steps import corpus, interest, models, report, vectors
from pipeline.steps.base import Job, Step
from warehouse.artifacts import Artifact
from warehouse.home import Home

FORUM_POSTS = "forum_posts"
IMPORTED_POSTS = "imported_posts"
SOURCES = (FORUM_POSTS, IMPORTED_POSTS)

_BY_NAME: dict[str, Step] = {
    step.name: step
    for module in (corpus, vectors, interest, models, report)
    for step in module.STEPS
}
_ORDER = TopologicalSorter({name: step.needs + step.wants for name, step in _BY_NAME.items()})

STEPS = {name: _BY_NAME[name] for name in _ORDER.static_order() if name in _BY_NAME}


def with_upstream(targets: Iterable[str]) -> list[Step]:
    """The steps among `targets` and all that they need, in the order to build them."""
    chosen = set(targets)
    for step in reversed(STEPS.values()):
        if step.name in chosen:
            chosen.update(step.needs)
    return [step for step in STEPS.values() if step.name in chosen]


def run_on_worker(name: str, home: Home, settings: Settings) -> Artifact:
    """A whole step as one task. It lives here so that a worker need not import Dagster."""
    return Job(STEPS[name], home, settings).run()
