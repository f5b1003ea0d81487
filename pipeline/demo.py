"""Every asset, run on a sample forum on this machine."""

from typing import Any

import polars as pl

from pipeline.asset_graph import asset_graph
from pipeline.build import build
from pipeline.sample_home import claim_for_sample
from pipeline.web.links import REPORT_FILE
from rpg_crawler.health import follow_sample
from rpg_crawler.sample.games import sample_posts
from rpg_crawler.sample.server import SampleForum
from warehouse.artifacts import Artifact
from warehouse.files import read_json
from warehouse.home import Home

GENERATIONS_A_MODEL = 4


def run_demo(home: Home) -> dict[str, Any]:
    """Gives a few figures and samples from each part."""
    claim_for_sample(home)
    with SampleForum(sample_posts()) as forum:
        follow_sample(home, forum.url)
        crawl = {"site": forum.url, "contact": "demo@example.org", "delay": 0.0}
        built = build(home, list(asset_graph()), {"crawl": crawl}).or_raise()
    return _results(built.artifacts)


def _results(artifacts: dict[str, Artifact]) -> dict[str, Any]:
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
        "report": artifacts["report"].path / REPORT_FILE,
    }
