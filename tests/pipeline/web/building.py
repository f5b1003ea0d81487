from benchmarks.corpus.building import build_assets


def build_report(home, *targets):
    """Build `targets` and then the report, without a Dagster run, and give the page's path."""
    return build_assets(home, *targets, "report")["report"].path / "report.html"
