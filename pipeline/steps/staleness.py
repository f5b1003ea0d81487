"""Whether each step's artifact is up to date, and if not, why."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pipeline.request import Request
from pipeline.steps.base import Job, Step
from warehouse.artifacts import Artifact, Spec
from warehouse.errors import RpgError


@dataclass(frozen=True)
class Standing:
    step: Step
    state: Literal["fresh", "stale", "missing", "damaged"]
    artifact: Artifact | None = None
    reason: str = ""


def survey(request: Request, steps: Iterable[Step]) -> dict[str, Standing]:
    """The standing of `steps`, which come each after those that it reads."""
    standings: dict[str, Standing] = {}
    for step in steps:
        standings[step.name] = _standing(request.job(step), standings)
    return standings


def _standing(job: Job, before: dict[str, Standing]) -> Standing:
    step = job.step
    try:
        artifact = job.store.current(step.kind(job.settings))
    except RpgError as error:
        return Standing(step, "damaged", reason=str(error))
    if artifact is None:
        return Standing(step, "missing")
    if damaged := artifact.damaged_files():
        return Standing(step, "damaged", artifact, f"{damaged[0]} differs from its checksum")
    try:
        wanted = step.plan(job)
    except RpgError as error:
        return Standing(step, "stale", artifact, str(error))
    if wanted.version != artifact.version:
        return Standing(step, "stale", artifact, _difference(artifact.spec, wanted))
    pinned = step.follows_pin and job.settings.pipeline.release
    for name in step.needs + step.wants:
        upstream = before.get(name)
        if upstream and upstream.state != "fresh" and not (pinned and name == "corpus"):
            return Standing(step, "stale", artifact, f"{name} is {upstream.state}")
    return Standing(step, "fresh", artifact)


def _difference(built: Spec, wanted: Spec) -> str:
    inputs = sorted(built.inputs.keys() | wanted.inputs.keys())
    reasons = [f"{k} changed" for k in inputs if built.inputs.get(k) != wanted.inputs.get(k)]
    # Through JSON, as the stored settings went, so that a tuple equals its list.
    settings = json.loads(json.dumps(wanted.settings))
    reasons += [f"setting {k} changed" for k, v in settings.items() if built.settings.get(k) != v]
    return ", ".join(reasons) or "this rpg-corpus has newer rules"
