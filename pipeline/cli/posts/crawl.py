"""The command that crawls the site."""

import logging
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from pipeline.cli.base import Output, command, count_table
from warehouse.errors import RpgError
from warehouse.home import Home

if TYPE_CHECKING:
    from rpg_crawler.settings import CrawlSettings


def _split(_context: click.Context, _option: click.Option, value: str | None) -> list[str] | None:
    return None if value is None else value.lower().replace(",", " ").split()


@command()
@click.option("--contact", metavar="EMAIL", help="How the site can reach you. Required.")
@click.option("--site", metavar="URL", help="[default: the home's site, else the live one]")
@click.option("--delay", type=float, metavar="S", help="Seconds between requests.  [default: 1]")
@click.option("--forum", "forums", multiple=True, metavar="ID", help="Only this forum; repeatable.")
@click.option("--topic", "topics", multiple=True, metavar="ID|URL", help="Only this game.")
@click.option("--tabs", callback=_split, metavar="LIST", help="[default: ic,char,ooc]")
@click.option("--full", is_flag=True, default=None, help="Reread every page.")
@click.option("--max-requests", type=int, help="This run's budget; 0 for none.  [default: 5000]")
@click.option("--reread-days", type=float, help="Reread each page this often.  [default: 30]")
@click.option("--max-removed", type=float, help="Share of posts that may go.  [default: 0.2]")
@click.option(
    "--reparse", is_flag=True, default=None, help="Parse the archive again; send nothing."
)
@click.option(
    "--owner-permission",
    is_flag=True,
    default=None,
    help="The owner lets you train on the site, although robots.txt says ai-train=no.",
)
@click.option("--verbose", is_flag=True, help="Show Scrapy's log and statistics.")
@click.option("--dry-run", is_flag=True, help="Only estimate the requests and hours.")
def crawl(home: Home, dry_run: bool, verbose: bool, **flags: Any) -> Output:
    """Crawl the site's role-plays, or bring them up to date. Read the site's rules first."""
    from pipeline.build import build
    from pipeline.settings import load_settings
    from rpg_crawler.health import crawl_health
    from rpg_crawler.store.state import home_site

    if verbose:
        logging.getLogger("scrapy").addHandler(logging.StreamHandler())
        logging.getLogger("scrapy").setLevel(logging.INFO)
    settings = load_settings(home, {"crawl": flags}).crawl
    if dry_run:
        return _estimate(home, settings)
    if not settings.reparse:
        settings.target(home_site(home))
    built = build(home, ["forum_posts"], {"crawl": flags})
    counts = built.counts.get("forum_posts")
    error = built.errors[0] if built.errors else None
    if error and not (counts and isinstance(error, RpgError)):
        raise error
    assert counts
    text = count_table(counts)
    if left := counts["pages_left"]:
        hours = left * settings.delay / 3600
        text += f"\n\nAt least {left:,} pages are left ({hours:.1f} hours). Crawl again to go on."
    if counts["odd_pages"] and (health := crawl_health(home)):
        text += f"\n\n{health.oddities()}"
    return Output(counts, text, error if isinstance(error, RpgError) else None)


def _estimate(home: Home, settings: "CrawlSettings") -> Output:
    from rpg_crawler.estimate import estimate

    cost = estimate(home, settings)
    return Output(
        asdict(cost),
        f"About {cost.estimated_requests:,} requests: {cost.estimated_hours:.1f} hours of waiting "
        f"between them, in {cost.estimated_runs:,} run(s). Nothing was stored.",
    )


COMMANDS = [crawl]
