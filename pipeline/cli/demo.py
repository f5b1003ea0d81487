"""The whole pipeline on a sample forum."""

from typing import TYPE_CHECKING, Any

from pipeline.cli.base import Output, command, materialize, table
from warehouse.home import Home

if TYPE_CHECKING:
    from warehouse.artifacts import Artifact

GENERATIONS_A_MODEL = 4


@command(default_home="rpg-demo")
def demo(home: Home) -> Output:
    """Crawl a sample forum on this machine and run every asset on it.

    Its home is ./rpg-demo unless --home names another.
    """
    from pipeline.asset_graph import asset_graph
    from pipeline.sample_home import claim_for_sample
    from rpg_crawler.health import follow_sample
    from rpg_crawler.sample.games import sample_posts
    from rpg_crawler.sample.server import SampleForum

    claim_for_sample(home)
    with SampleForum(sample_posts()) as forum:
        follow_sample(home, forum.url)
        crawl = {"site": forum.url, "contact": "demo@example.org", "delay": 0.0}
        built = materialize(home, list(asset_graph()), {"crawl": crawl})
    results = _results(built.artifacts)
    return Output(results, _summary(results, home))


def _results(artifacts: dict[str, "Artifact"]) -> dict[str, Any]:
    import polars as pl

    from warehouse.files import read_json

    generations = pl.DataFrame(read_json(artifacts["evaluation"].path / "generations.json"))
    stories = pl.read_parquet(artifacts["interest_scores"].path / "stories.parquet")
    return {
        "counts": artifacts["corpus"].counts,
        "perplexity": artifacts["evaluation"].details["perplexity"],
        "generations": generations.group_by("model", maintain_order=True)
        .head(GENERATIONS_A_MODEL)
        .to_dicts(),
        "most_interesting": stories.top_k(1, by="score")
        .select("story_id", "title", "score", "setup", "payoff")
        .row(0, named=True),
        "report": artifacts["report"].path / "report.html",
    }


def _summary(results: dict[str, Any], home: Home) -> str:
    from shlex import quote

    counts = ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in results["counts"].items())
    story = results["most_interesting"]
    hints = [
        f"  {label}: {story[key]['text']}"
        for key, label in (("setup", "Set-up"), ("payoff", "Pay-off"))
        if story[key]
    ]
    perplexities = [{"model": model} | row for model, row in results["perplexity"].items()]
    return "\n".join(
        [
            f"\nCorpus (model-written sample games): {counts}",
            f"\nPerplexity\n{table(perplexities)}",
            f"\nGenerations\n{table(results['generations'])}",
            f"\nMost interesting story: {story['title']} (score {story['score']:.2f})",
            *hints,
            f"\nBrowse it: rpg ui --home {quote(str(home.root))}",
            f"Report: {results['report']}",
        ]
    )


COMMANDS = [demo]
