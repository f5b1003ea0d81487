"""The whole pipeline on a sample forum."""

from shlex import quote
from typing import Any

from pipeline.cli.base import Output, command, table
from warehouse.home import Home


@command(default_home="rpg-demo")
def demo(home: Home) -> Output:
    """Crawl a sample forum on this machine and run every asset on it.

    Its home is ./rpg-demo unless --home names another.
    """
    from pipeline.demo import run_demo

    results = run_demo(home)
    return Output(results, _summary(results, home))


def _summary(results: dict[str, Any], home: Home) -> str:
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
            f"\nReport: {results['report']}",
            f"See the assets in Dagster: rpg ui --home {quote(str(home.root))}",
            f"Read, search and correct the games: rpg browse --home {quote(str(home.root))}",
        ]
    )


COMMANDS = [demo]
