"""One run of the crawler in a home, from taking its lock to counting what changed."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from rpg_crawler.faults import BudgetSpent, Halt
from rpg_crawler.layout import TABS
from rpg_crawler.planning.fetching import Plan, Site
from rpg_crawler.planning.manners import Manners
from rpg_crawler.planning.progress import Log, ProgressBar
from rpg_crawler.planning.rounds import Round, next_round, pages_left
from rpg_crawler.planning.visit import Visit
from rpg_crawler.settings import CrawlSettings
from rpg_crawler.store import removals, tables
from rpg_crawler.store.erasing import erase_from
from rpg_crawler.store.frontier import Scope, odd_pages
from rpg_crawler.store.local_copy import Clock, LocalCopy
from rpg_crawler.store.repair import open_copy
from rpg_crawler.store.reparse import archived_pages, reparse_page
from rpg_crawler.store.state import State, crawl_lock, holds_crawl, home_site
from warehouse import raw
from warehouse.errors import InputError, RpgError
from warehouse.home import Home
from warehouse.raw.delta import KEEP_OLD_FILES_HOURS

_COUNTS = (
    *("requests", "pages", "added", "edited", "removed", "restored"),
    *("renamed_topics", "moved_topics", "removed_topics", "renamed_members", "repaired"),
)


@dataclass(frozen=True)
class CrawlResult:
    counts: dict[str, int]
    # Each is "URL: reason", or the reason that the run stopped. Any of them means failure.
    problems: list[str]
    # The same for pages that fail in run after run while the site is well. They fail no run.
    odd_pages: list[str]


def scope_of(settings: CrawlSettings) -> Scope:
    forums, topics = (sorted(set(map(int, ids))) for ids in (settings.forums, settings.topics))
    return Scope(forums, topics, [tab for tab in TABS if tab in settings.tabs])


def manners_for(state: State | None, settings: CrawlSettings) -> Manners:
    site = settings.target(state.get("site") if state else None)
    come_back_at = state.get("come_back_at") if state else None
    if come_back_at and come_back_at > time.time():
        until = datetime.fromtimestamp(come_back_at, UTC)
        raise RpgError(f"Nothing was sent: {site} asked us to wait until {until:%F %R} UTC.")
    assert settings.contact
    return Manners(
        site=site,
        contact=settings.contact,
        delay=settings.delay,
        timeout=settings.timeout,
        budget=settings.max_requests,
        has_permission=settings.owner_permission,
    )


class CrawlSession:
    def __init__(self, copy: LocalCopy, settings: CrawlSettings, log: Log | None) -> None:
        self.copy, self._state, self._settings, self._log = copy, copy.state, settings, log
        self._halts: list[Halt] = []

    def manners(self) -> Manners:
        return manners_for(self._state, self._settings)

    def visit(self, manners: Manners) -> Plan[None]:
        copy, state = self.copy, self._state
        round_ = self._take_up_round()

        def left_in_this_run() -> int:
            left = pages_left(state, round_)
            return min(left, manners.budget - manners.requests) if manners.budget else left

        # A mistyped address must not bind the home, so this holds only once something is known.
        state.set("site", manners.site)
        state.set("first_site", state.get("first_site") or manners.site)
        site = Site(manners, copy.clock)
        try:
            with closing(ProgressBar("Crawling", copy.counts, left_in_this_run, self._log)) as bar:
                yield from Visit(copy, site, self._settings, round_, bar).run()
        except BudgetSpent:
            round_.paused = True
        except Halt as halt:
            round_.paused = True
            self._halts.append(halt)
        except GeneratorExit:
            copy.publish()
            raise
        round_.save(state)
        state.set("come_back_at", manners.come_back_at)
        if not state.value("SELECT 1 FROM topics") and not state.get("forums"):
            state.run("DELETE FROM notes WHERE key IN ('site', 'first_site', 'round')")
        elif manners.objection is not None:
            raw.record_terms(copy.home, manners.objection, has_permission=manners.has_permission)
        copy.counts["requests"] = manners.requests
        yield None

    def reparse(self) -> None:
        pages, counts = archived_pages(self.copy), self.copy.counts
        bar = ProgressBar("Parsing", counts, lambda: len(pages) - counts["pages"], self._log)
        with closing(bar):
            for key in pages:
                reparse_page(self.copy, key)
                bar.show()
        lost = self._state.value(
            "SELECT count(*) FROM pages JOIN topics ON id = topic "
            "WHERE read_at AND NOT due AND file IS NULL AND removed_at IS NULL"
        )
        if lost and self._log:
            self._log(f"The archive lacks {lost:,} pages. `rpg crawl --full` fetches them again.")

    def conclude(self) -> CrawlResult:
        copy, state, now = self.copy, self._state, self.copy.clock()
        try:
            removals.require_plausible(state, self._settings.max_removed)
            removals.apply(state, copy.counts, now)
        except Halt as error:
            self._halts.append(error)
        problems = [*map(str, self._halts), *state.problems()]
        for halt in self._halts:
            copy.problem(state.get("site") or "", str(halt))
        left = pages_left(state, Round.load(state))
        if not problems and not left and not self._settings.reparse:
            state.set("finished_at", now)
        counts = {name: copy.counts[name] for name in _COUNTS} | {"pages_left": left}
        if state.get("erase_pending"):
            erase_from(copy)
        copy.publish()
        tables.publish_last_seen(copy.home, state)
        tables.vacuum(copy.home, keep_hours=KEEP_OLD_FILES_HOURS)
        odd = odd_pages(state)
        counts["odd_pages"] = len(odd)
        counts["stories"] = state.value(
            "SELECT count(*) FROM topics WHERE is_game AND removed_at IS NULL"
        )
        counts["posts"] = removals.visible_posts(state)
        return CrawlResult(counts, problems, odd)

    def _take_up_round(self) -> Round:
        state, frontier, full = self._state, self.copy.frontier, self._settings.full
        last, budget = Round.load(state), self._settings.max_requests
        round_ = next_round(state, frontier.scope, full=full, budget=budget, now=self.copy.clock())
        # Asking for a full reread again goes on with an unfinished one.
        if full and not (last and last.full and not last.finished and last.scope == frontier.scope):
            frontier.want_all()
        round_.paused = False
        round_.save(state)
        return round_


@contextmanager
def open_session(
    home: Home, settings: CrawlSettings, log: Log | None, clock: Clock
) -> Iterator[CrawlSession]:
    # Refuse before creating anything.
    if not settings.reparse:
        settings.target(home_site(home))
    elif not holds_crawl(home):
        raise InputError(f"{home.root} has no archived pages to parse again. Crawl first.")
    scope, zone = scope_of(settings), settings.timezone
    with (
        crawl_lock(home),
        open_copy(home, scope, clock=clock, timezone=zone, thorough=settings.reparse) as copy,
    ):
        if copy.state.get("erase_pending"):
            erase_from(copy)
        repaired = copy.counts["repaired"]
        copy.counts.clear()
        copy.counts["repaired"] = repaired
        copy.state.run("DELETE FROM problems")
        copy.state.set("timezone", zone)
        copy.zone = ZoneInfo(zone)
        yield CrawlSession(copy, settings, log)
