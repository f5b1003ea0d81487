"""The asset that crawls the forum."""

from datetime import UTC, datetime, timedelta
from functools import partial

import dagster as dg

from pipeline.defs.graph import RAW
from pipeline.defs.metadata import Results, check_specs, raw_result, tell
from pipeline.defs.resources import Warehouse
from pipeline.history.instance import CRAWL_POOL
from pipeline.sample_home import refuse_sample_home
from rpg_crawler.health import Health, crawl_health
from rpg_crawler.settings import is_loopback
from warehouse.errors import RpgError

FRESH_FOR = timedelta(days=2)
CHECKS = {
    "complete": "No known page is left to fetch.",
    "fresh": f"A crawl has run to its end in the last {FRESH_FOR.days} days.",
    "no_odd_pages": "No page fails in run after run. This only warns.",
}
_GO_ON = (
    "To go on, materialise forum_posts with `crawl.contact` set in the Launchpad or in rpg.toml, "
    "or run `rpg crawl`."
)


@dg.asset(
    group_name="crawl",
    kinds={"scrapy", "deltalake"},
    check_specs=check_specs("forum_posts", CHECKS),
    pool=CRAWL_POOL,
    metadata=RAW,
)
def forum_posts(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """One row a forum post, as plain text and HTML. Materialising crawls or updates the site if a
    contact is set under `crawl`, and otherwise sends nothing."""
    from warehouse.raw import CRAWL_SOURCE

    home, settings = warehouse.home, warehouse.settings.crawl
    counts = {"requests": 0}
    with warehouse.explaining():
        if settings.contact or settings.reparse:
            from rpg_crawler.crawl import crawl

            if not (settings.reparse or is_loopback(settings.site or "")):
                refuse_sample_home(home)
            result = crawl(home, settings, partial(tell, context))
            warehouse.count(context, counts := result.counts)
            if result.problems:
                raise RpgError("\n".join(result.problems))
        checks = _judge(crawl_health(home), may_crawl=bool(settings.contact))
        held = raw_result(home, [CRAWL_SOURCE], counts, checks)
    yield held


def _judge(health: Health | None, *, may_crawl: bool) -> list[dg.AssetCheckResult]:
    """The home's crawl, whether or not this run added to it."""
    if health is None:
        return [_check(name, True, "This home has never been crawled.") for name in CHECKS]
    finished = health.finished_at
    is_fresh = finished is not None and datetime.now(UTC) - finished <= FRESH_FOR
    ended = (
        f"The last whole crawl ended on {finished:%Y-%m-%d}."
        if finished
        else "No crawl has reached its end yet."
    )
    left = f"The crawl has {health.pages_left:,} pages left."
    # A home that was crawled once, on purpose, is still good to build from.
    return [
        _check("complete", not health.pages_left, left),
        _check("fresh", is_fresh, ended, may_crawl),
        dg.AssetCheckResult(
            check_name="no_odd_pages",
            passed=not health.odd_pages,
            description=health.oddities(),
            severity=dg.AssetCheckSeverity.WARN,
        ),
    ]


def _check(name: str, passed: bool, finding: str, blocks: bool = True) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=name,
        passed=passed,
        description=finding if passed else f"{finding} {_GO_ON}",
        severity=dg.AssetCheckSeverity.ERROR if blocks else dg.AssetCheckSeverity.WARN,
    )
