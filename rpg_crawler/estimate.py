"""A dry run: what a crawl would cost. It stores nothing."""

import math
import time
from dataclasses import dataclass

from rpg_crawler import layout
from rpg_crawler.faults import BadPage, Halt
from rpg_crawler.parsing.listings import Forum
from rpg_crawler.planning.fetching import Plan, Site
from rpg_crawler.planning.listings import no_forums, read_forums
from rpg_crawler.planning.manners import Manners
from rpg_crawler.planning.rounds import Round
from rpg_crawler.planning.session import manners_for, scope_of
from rpg_crawler.settings import CrawlSettings
from rpg_crawler.spiders.base import PlannedSpider
from rpg_crawler.spiders.running import run_spider
from rpg_crawler.store.frontier import Frontier, Scope
from rpg_crawler.store.state import State, reading
from warehouse.errors import RpgError
from warehouse.home import Home


@dataclass(frozen=True)
class Estimate:
    # What the dry run itself sent: robots.txt and the home page.
    requests: int
    estimated_requests: int
    # The waits between requests. The site's time to answer comes on top.
    estimated_hours: float
    estimated_runs: int


class _HomePageSpider(PlannedSpider):
    name = "guild-estimate"

    def __init__(self, manners: Manners, named: list[int]) -> None:
        super().__init__()
        self.manners, self._named = manners, named
        self.forums: dict[int, Forum] = {}

    def plan(self) -> Plan[None]:
        site = Site(self.manners, time.time)
        try:
            self.forums = yield from read_forums(site, self._named)
        except BadPage as error:
            raise no_forums(site, error) from None


def estimate(home: Home, settings: CrawlSettings) -> Estimate:
    scope = scope_of(settings)
    with reading(home) as state:
        manners = manners_for(state, settings.model_copy(update={"max_requests": 0}))
        try:
            forums = run_spider(_HomePageSpider, manners=manners, named=scope.forums).forums
        except Halt as error:
            raise RpgError(str(error)) from None
        numbers = layout.ROLEPLAY_FORUMS if scope.is_whole_site else scope.forums
        chosen = [forums[number] for number in numbers if number in forums]
        requests = 2 + _listing_pages(chosen, scope) + _topic_pages(chosen, scope, state, settings)
    runs = math.ceil(requests / settings.max_requests) if settings.max_requests else 1
    return Estimate(manners.requests, requests, round(requests * manners.delay / 3600, 2), runs)


def _listing_pages(forums: list[Forum], scope: Scope) -> int:
    pages = sum(math.ceil(forum.topics / layout.FORUM_ROWS_PER_PAGE) or 1 for forum in forums)
    topics = sum(forum.topics for forum in forums)
    return pages + (
        math.ceil(topics / layout.INDEX_ROWS_PER_PAGE) + 1 if scope.is_whole_site else 0
    )


def _topic_pages(
    forums: list[Forum], scope: Scope, state: State | None, settings: CrawlSettings
) -> int:
    # A named topic takes one request to find its address.
    unseen = round(sum(map(_pages_of, forums)) * len(scope.tabs) / len(layout.TABS))
    unseen += len(scope.topics) * (1 + len(scope.tabs))
    last = Round.load(state) if state else None
    if state is None or last is None:
        return unseen
    frontier = Frontier(state, scope)
    due, read = frontier.pages_due(), frontier.pages_read()
    if not last.sweeps_all or last.swept_at is None:
        due = max(due, unseen - read)
    if settings.full:
        return due + read
    share, overdue_before = last.rereads(frontier, time.time(), settings.reread_days)
    return due + max(share, frontier.pages_overdue(overdue_before))


def _pages_of(forum: Forum) -> float:
    """Expected pages, if the lengths of tabs fall off exponentially."""
    tabs = forum.topics * len(layout.TABS)
    if not tabs or not forum.posts:
        return tabs
    return tabs / -math.expm1(-layout.SLOTS_PER_PAGE * tabs / forum.posts)
