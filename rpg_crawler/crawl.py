"""Crawl a site into a home from Python, or bring the home's copy up to date."""

import time

from rpg_crawler.health import crawl_health
from rpg_crawler.planning.progress import Log
from rpg_crawler.planning.session import CrawlResult, open_session
from rpg_crawler.settings import CrawlSettings
from rpg_crawler.spiders.guild import GuildSpider
from rpg_crawler.spiders.running import run_spider
from rpg_crawler.store.local_copy import Clock
from warehouse.home import Home

__all__ = ["CrawlResult", "crawl", "crawl_health"]


def crawl(
    home: Home, settings: CrawlSettings, log: Log | None = None, *, clock: Clock = time.time
) -> CrawlResult:
    """One run. However it ends, the next one goes on. `log` gets a line of progress each minute."""
    if settings.reparse:
        with open_session(home, settings, log, clock) as session:
            session.reparse()
            return session.conclude()
    spider = run_spider(
        GuildSpider, home=home, crawl_settings=settings, progress_log=log, clock=clock
    )
    assert spider.result
    return spider.result
