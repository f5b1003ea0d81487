"""The HTML report."""

from dataclasses import replace

from pipeline.sample_home import MARKER
from pipeline.versioning.plan import Build, Plan
from pipeline.versioning.planner import Inputs
from pipeline.versioning.staleness import Survey
from pipeline.web.links import REPORT_FILE
from warehouse.artifacts import Outcome


def report(inputs: Inputs) -> Plan:
    """The page says which sections are stale, so that is part of its version."""
    survey = Survey(replace(inputs.planner, named=()), verify=False)
    settings = {
        "sample": str(inputs.home.root) if (inputs.home.root / MARKER).exists() else None,
        "recipe": inputs.settings.train.recipe,
        "stale": [name for name in inputs.artifacts if survey[name].state != "fresh"],
    }
    return inputs.plan(_write, settings)


def _write(build: Build) -> Outcome:
    from pipeline.web.report.page import ReportSources, render

    found = {
        name: build.artifacts.get(name) for name in ("corpus", "evaluation", "interest_scores")
    }
    corpus, evaluation, scores = found.values()
    sample, recipe, stale = (build.settings[name] for name in ("sample", "recipe", "stale"))
    comparison = build.artifacts.get("comparison")
    page = render(ReportSources(corpus, evaluation, scores, sample, recipe, stale, comparison))
    size = (build.folder / REPORT_FILE).write_bytes(page.encode())
    missing = [name for name, artifact in found.items() if not artifact]
    return Outcome({"bytes": size}, {"missing": missing})
