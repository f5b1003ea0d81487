"""The spider that copies the site's role-plays into a home, or brings the copy up to date."""

import time
from collections.abc import Iterable
from typing import Any

from rpg_crawler.items import PostItem
from rpg_crawler.planning.fetching import Plan
from rpg_crawler.planning.progress import Log
from rpg_crawler.planning.session import CrawlResult, CrawlSession, open_session
from rpg_crawler.settings import CrawlSettings
from rpg_crawler.spiders.base import PlannedSpider
from rpg_crawler.store.local_copy import Clock
from warehouse.errors import InputError
from warehouse.home import Home


class GuildSpider(PlannedSpider):
    """Its arguments are `home`, and any key of [crawl], which overrides the home's rpg.toml."""

    name = "guild"
    session: CrawlSession
    result: CrawlResult | None = None

    def __init__(
        self,
        home: Home | str | None = None,
        crawl_settings: CrawlSettings | None = None,
        progress_log: Log | None = None,
        clock: Clock = time.time,
        **arguments: Any,
    ) -> None:
        super().__init__()
        self._home, self._given, self._arguments = home, crawl_settings, arguments
        self._progress_log, self._clock = progress_log, clock

    def plan(self) -> Plan[None]:
        home = self._home if isinstance(self._home, Home) else Home.resolve(self._home)
        settings = self._given or CrawlSettings.of_home(home, self._arguments)
        if settings.reparse:
            raise InputError("Parsing the archive again sends nothing: use `rpg crawl --reparse`.")
        with open_session(home, settings, self._progress_log, self._clock) as self.session:
            self.manners = self.session.manners()
            yield from self.session.visit(self.manners)
            self.result = self.session.conclude()
        for name, count in self.result.counts.items():
            self.crawler.stats.set_value(f"guild/{name}", count)

    def items(self) -> Iterable[PostItem]:
        return () if self.error else self.session.copy.take_items()

    def report(self) -> list[str]:
        return self.result.problems if self.result else super().report()
