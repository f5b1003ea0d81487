"""Crawl a site into a home, or bring the home's copy up to date."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from rpg_crawler.faults import BudgetSpent, Halt
from rpg_crawler.health import crawl_health, crawl_lock, pages_left
from rpg_crawler.layout import TABS
from rpg_crawler.middlewares import Manners
from rpg_crawler.planning.rounds import Round, next_round
from rpg_crawler.planning.visit import Visit
from rpg_crawler.progress import Log, ProgressBar
from rpg_crawler.settings import CrawlSettings
from rpg_crawler.spiders.guild import GuildSpider, run_spider
from rpg_crawler.store import removals, tables
from rpg_crawler.store.erasing import erase_from
from rpg_crawler.store.frontier import Scope
from rpg_crawler.store.local_copy import STORAGE_ERRORS, Clock, LocalCopy, open_copy
from rpg_crawler.store.reparse import archived_pages, reparse_page
from rpg_crawler.store.state import State
from warehouse import raw
from warehouse.errors import InputError, RpgError
from warehouse.home import Home

__all__ = ["CrawlResult", "crawl", "crawl_health"]

_COUNTS = (
    *("requests", "pages", "added", "edited", "removed", "restored"),
    *("renamed_topics", "moved_topics", "removed_topics", "renamed_members"),
)
# A build that is running may still be reading the files of an earlier commit.
_KEEP_OLD_FILES_HOURS = 24


@dataclass(frozen=True)
class CrawlResult:
    counts: dict[str, int]
    # Each is "URL: reason", or the reason that the run stopped. Any of them means failure.
    problems: list[str]


def crawl(
    home: Home, settings: CrawlSettings, log: Log | None = None, *, clock: Clock = time.time
) -> CrawlResult:
    """One run. However it ends, the next one goes on. `log` gets a line of progress each minute."""
    if settings.reparse:
        return _reparse(home, settings, log)
    health = crawl_health(home)
    settings.target(health.site if health else None)  # Refuse before creating anything.
    with crawl_lock(home), open_copy(home, scope_of(settings), clock=clock) as copy:
        manners = manners_for(copy.state, settings)
        _begin(copy, settings)
        round_ = _take_up_round(copy, settings)
        return _conclude(copy, settings, _visit(copy, settings, manners, round_, log))


def scope_of(settings: CrawlSettings) -> Scope:
    forums, topics = (sorted(set(map(int, ids))) for ids in (settings.forums, settings.topics))
    return Scope(forums, topics, [tab for tab in TABS if tab in settings.tabs])


def manners_for(state: State | None, settings: CrawlSettings) -> Manners:
    site = settings.target(state.get("site") if state else None)
    come_back_at = state.get("come_back_at") if state else None
    if come_back_at and come_back_at > time.time():
        until = datetime.fromtimestamp(come_back_at, UTC)
        raise RpgError(f"Nothing was sent: {site} asked us to wait until {until:%F %R} UTC.")
    return Manners(site, settings.delay, settings.max_requests)


def _begin(copy: LocalCopy, settings: CrawlSettings) -> None:
    # A home that cannot hold the tables is refused before it has cost the site anything.
    raw.posts_table(copy.home, raw.CRAWL_SOURCE).files()
    copy.state.run("DELETE FROM problems")
    copy.state.set("timezone", settings.timezone)
    copy.zone = ZoneInfo(settings.timezone)


def _take_up_round(copy: LocalCopy, settings: CrawlSettings) -> Round:
    state, scope = copy.state, copy.frontier.scope
    last = Round.load(state)
    budget = settings.max_requests
    round_ = next_round(state, scope, full=settings.full, budget=budget, now=copy.clock())
    # Asking for a full reread again goes on with an unfinished one.
    if settings.full and not (last and last.full and not last.finished and last.scope == scope):
        copy.frontier.want_all()
    round_.paused = False
    round_.save(state)
    return round_


def _visit(
    copy: LocalCopy, settings: CrawlSettings, manners: Manners, round_: Round, log: Log | None
) -> Halt | None:
    state = copy.state

    def left_in_this_run() -> int:
        left = pages_left(state, round_)
        return min(left, manners.budget - manners.requests) if manners.budget else left

    async def job(spider: GuildSpider) -> None:
        await Visit(copy, spider, settings, round_, progress).run()

    # A mistyped address must not bind the home, so this holds only once something is known.
    state.set("site", manners.site)
    state.set("first_site", state.get("first_site") or manners.site)
    progress = ProgressBar("Crawling", copy.counts, left_in_this_run, log)
    halt = None
    try:
        run_spider(manners, settings, job)
    except BudgetSpent:
        round_.paused = True
    except Halt as error:
        round_.paused, halt = True, error
    except (*STORAGE_ERRORS, InputError):
        raise
    except BaseException:
        copy.publish()
        raise
    finally:
        progress.close()
    round_.save(state)
    state.set("come_back_at", manners.come_back_at)
    if not state.value("SELECT 1 FROM topics") and not state.get("forums"):
        state.run("DELETE FROM notes WHERE key IN ('site', 'first_site', 'round')")
    copy.counts["requests"] = manners.requests
    return halt


def _reparse(home: Home, settings: CrawlSettings, log: Log | None) -> CrawlResult:
    if crawl_health(home) is None:
        raise InputError(f"{home.root} has no archived pages to parse again. Crawl first.")
    with crawl_lock(home), open_copy(home) as copy:
        _begin(copy, settings)
        pages = archived_pages(copy)
        progress = ProgressBar(
            "Parsing", copy.counts, lambda: len(pages) - copy.counts["pages"], log
        )
        try:
            for key in pages:
                reparse_page(copy, key)
                progress.show()
        finally:
            progress.close()
        return _conclude(copy, settings, None)


def _conclude(copy: LocalCopy, settings: CrawlSettings, halt: Halt | None) -> CrawlResult:
    state, now = copy.state, copy.clock()
    halts = [halt] if halt else []
    try:
        removals.require_plausible(state, settings.max_removed)
        removals.apply(state, copy.counts, now)
    except Halt as error:
        halts.append(error)
    problems = [*map(str, halts), *state.problems()]
    for stop in halts:
        copy.problem(state.get("site") or "", str(stop))
    left = pages_left(state, Round.load(state))
    if not problems and not left and not settings.reparse:
        state.set("finished_at", now)
    counts = {name: copy.counts[name] for name in _COUNTS} | {"pages_left": left}
    if state.get("erase_pending"):
        erase_from(copy)
    copy.publish()
    tables.publish_last_seen(copy.home, state)
    tables.vacuum(copy.home, keep_hours=_KEEP_OLD_FILES_HOURS)
    counts["stories"] = state.value(
        "SELECT count(*) FROM topics WHERE is_game AND removed_at IS NULL"
    )
    counts["posts"] = removals.visible_posts(state)
    return CrawlResult(counts, problems)
