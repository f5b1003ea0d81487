"""A dry run: what a crawl would cost. It stores nothing."""

import math
import time
from dataclasses import dataclass

from rpg_crawler import layout
from rpg_crawler.crawl import manners_for, scope_of
from rpg_crawler.faults import BudgetSpent, Halt
from rpg_crawler.parsing.listings import Forum
from rpg_crawler.planning.listings import read_forums
from rpg_crawler.planning.rounds import Round
from rpg_crawler.settings import CrawlSettings
from rpg_crawler.spiders.guild import GuildSpider, run_spider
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


def estimate(home: Home, settings: CrawlSettings) -> Estimate:
    scope = scope_of(settings)
    forums: dict[int, Forum] = {}

    async def job(spider: GuildSpider) -> None:
        forums.update(await read_forums(spider, scope.forums))

    with reading(home) as state:
        manners = manners_for(state, settings.model_copy(update={"max_requests": 0}))
        try:
            run_spider(manners, settings, job)
        except (Halt, BudgetSpent) as error:
            raise RpgError(str(error)) from None
        numbers = layout.ROLEPLAY_FORUMS if scope.is_whole_site else scope.forums
        chosen = [forums[number] for number in numbers if number in forums]
        requests = 2 + _listing_pages(chosen, scope) + _topic_pages(chosen, scope, state, settings)
    runs = math.ceil(requests / settings.max_requests) if settings.max_requests else 1
    return Estimate(manners.requests, requests, round(requests * manners.delay / 3600, 2), runs)


def _listing_pages(forums: list[Forum], scope: Scope) -> int:
    pages = sum(math.ceil(forum.topics / layout.FORUM_ROWS_PER_PAGE) or 1 for forum in forums)
    topics = sum(forum.topics for forum in forums)
    return pages + (topics // layout.INDEX_ROWS_PER_PAGE + 1 if scope.is_whole_site else 0)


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
