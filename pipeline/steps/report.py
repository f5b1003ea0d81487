"""The step that writes the HTML report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.sample_home import MARKER
from pipeline.steps.base import Job, Step
from warehouse.artifacts import Artifact, Outcome, Spec

REPORT_FILE = "report.html"


class Report(Step):
    name = "report"
    group = "report"
    description = (
        "One HTML page that works offline: the corpus beside the paper's, the filter funnel, "
        "perplexities, curves, generations, matching, and stories ranked by interest. "
        "It shows what has been built, and says what has not. "
        "To open it, copy the path under `report` below into a new tab."
    )
    wants = ("corpus", "evaluation", "interest_scores")
    command = "rpg report"

    def plan(self, job: Job) -> Spec:
        return job.spec({"sample": _is_sample(job)})

    def build(self, job: Job, folder: Path) -> Outcome:
        from pipeline.web.page import Sources, render

        found = {name: job.find(name) for name in self.wants}
        corpus, evaluation, scores = found.values()
        page = render(Sources(corpus, evaluation, scores, _is_sample(job)))
        size = (folder / REPORT_FILE).write_bytes(page.encode())
        missing = [name for name, artifact in found.items() if not artifact]
        return Outcome({"bytes": size}, {"missing": missing})

    def display(self, artifact: Artifact) -> Mapping[str, Any]:
        missing = ", ".join(artifact.details["missing"])
        return {"report": artifact.path / REPORT_FILE} | ({"missing": missing} if missing else {})


def _is_sample(job: Job) -> bool:
    return (job.home.root / MARKER).exists()


STEPS: list[Step] = [Report()]
