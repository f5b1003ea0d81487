from pipeline.settings import load_settings
from pipeline.steps.base import Job
from pipeline.steps.graph import with_upstream


def build_report(home, *targets):
    """Build `targets` and then the report, without Dagster, and give the page's path."""
    for step in with_upstream([*targets, "report"]):
        artifact = Job(step, home, load_settings(home)).run()
    return artifact.path / "report.html"
