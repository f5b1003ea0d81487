"""One run's work, in order: forgotten members, listings, the pages that are due, failed pages."""

from collections import Counter

from rpg_crawler.faults import BudgetSpent, Flawed, Halt
from rpg_crawler.layout import PageKey
from rpg_crawler.planning.failures import Failures
from rpg_crawler.planning.fetching import Plan, Site
from rpg_crawler.planning.listings import Sweep
from rpg_crawler.planning.pages import PageReader
from rpg_crawler.planning.progress import ProgressBar
from rpg_crawler.planning.rounds import DAY, Round
from rpg_crawler.settings import CrawlSettings
from rpg_crawler.store import removals
from rpg_crawler.store.local_copy import STORAGE_ERRORS, LocalCopy
from warehouse.errors import RpgError

# A page can fall due again while its topic is being read, when a later page shows a new count.
_READS_PER_PAGE = 2
_WATCHED_PAGES = 3
_ODD_PAGE_DAYS = 7
# Any other fault, foreseen or not, is one page's, and the run goes on.
_END_THE_RUN = (BudgetSpent, RpgError, *STORAGE_ERRORS)


class Visit:
    def __init__(
        self, copy: LocalCopy, site: Site, settings: CrawlSettings, round_: Round, bar: ProgressBar
    ) -> None:
        self._copy, self._site, self._settings = copy, site, settings
        self._round, self._bar = round_, bar
        self._state, self._frontier = copy.state, copy.frontier
        self._reader = PageReader(copy, site)
        self._failures = Failures(copy, site, self._reader)

    def run(self) -> Plan[None]:
        yield from self._site.read_robots()
        yield from self._watch_forgotten()
        if self._round.swept_at is None:
            yield from self._sweep()
            self._plan_rereads()
        yield from self._read_due(with_failed=False)
        # Pages that failed before come last, and do not keep the round from ending.
        self._round.finished = True
        yield from self._read_due(with_failed=True)

    def _watch_forgotten(self) -> Plan[None]:
        """See a post of each forgotten member first, or a new name would let their new posts in."""
        state, met = self._state, self._copy.scrubber.posts_met
        for member in state.column("SELECT id FROM members WHERE forgotten"):
            posts = set(state.column("SELECT id FROM posts WHERE member = ?", member))
            pages = state.run(
                "SELECT topic, tab, page FROM posts p JOIN topics t ON t.id = topic "
                "JOIN pages USING (topic, tab, page) "
                "WHERE member = ? AND p.removed_at IS NULL AND t.removed_at IS NULL "
                "GROUP BY 1, 2, 3 ORDER BY failed, max(p.last_seen) DESC LIMIT ?",
                (member, _WATCHED_PAGES),
            )
            for key in (PageKey(*page) for page in pages.fetchall()):
                if posts.isdisjoint(met) and key not in self._failures.in_this_run:
                    yield from self._read(key)
            seen = [(self._copy.clock(), post) for post in posts & met]
            state.db.executemany("UPDATE posts SET last_seen = ? WHERE id = ?", seen)

    def _sweep(self) -> Plan[None]:
        round_, failures = self._round, self._failures
        sweep = Sweep(self._copy, self._site, round_)
        errors: dict[str, Exception] = {}
        try:
            if round_.listings is None:
                if error := (yield from sweep.begin()):
                    errors["/"] = error
                else:
                    failures.listing_read("/")
            while round_.listings:
                path = round_.listings[0][1]
                try:
                    yield from sweep.step()
                    failures.listing_read(path)
                    self._copy.counts["pages"] += 1
                except (Halt, *_END_THE_RUN):
                    raise
                except Exception as error:
                    errors[path] = error
                    if not isinstance(error, Flawed):
                        sweep.skip()
                        yield from failures.stop_if_site_is_down()
                round_.save(self._state)
                self._checkpoint()
        finally:
            others_work = round_.listing_pages > 0
            round_.sweep_failed |= failures.listings_failed(errors, others_work=others_work)
        sweep.check_unlisted()

    def _plan_rereads(self) -> None:
        round_, copy, frontier = self._round, self._copy, self._frontier
        for topic in round_.scope.topics:
            if copy.mirror.meet_topic(topic, f"/topics/{topic}")["is_game"] == 0:
                copy.problem(f"{self._site.url}/topics/{topic}", "it is no role-play")
            frontier.check_topic(topic)
        round_.swept_at = now = copy.clock()
        frontier.want_oldest(*round_.rereads(frontier, now, self._settings.reread_days))
        frontier.want_odd(failed_before=now - _ODD_PAGE_DAYS * DAY)
        round_.rereads_planned_at[repr(round_.scope)] = now
        round_.save(self._state)

    def _read_due(self, *, with_failed: bool) -> Plan[None]:
        tried: set[int] = set()
        while topics := [t for t in self._frontier.due_topics(with_failed) if t not in tried]:
            for topic in topics:
                yield from self._read_topic(topic, with_failed)
            tried.update(topics)

    def _read_topic(self, topic: int, with_failed: bool) -> Plan[None]:
        reads: Counter[PageKey] = Counter()

        def is_wanted(key: PageKey) -> bool:
            return reads[key] < _READS_PER_PAGE and key not in self._failures.in_this_run

        is_new = self._copy.mirror.topic(topic)["is_game"] is None
        while key := next(filter(is_wanted, self._frontier.due_in(topic, with_failed)), None):
            reads[key] += 1
            yield from self._read(key)
        known = self._copy.mirror.topic(topic)
        if is_new and known and known["is_game"] == 0 and topic in self._round.scope.topics:
            self._copy.problem(self._site.url + known["root"], "it is no role-play")
        if self._state.value("SELECT 1 FROM posts WHERE topic = ? AND missing", topic):
            removals.require_plausible(self._state, self._settings.max_removed)

    def _read(self, key: PageKey) -> Plan[None]:
        path = self._reader.path(key)
        try:
            yield from self._reader.read(key)
            self._copy.counts["pages"] += 1
        except _END_THE_RUN:
            raise
        except Exception as error:
            # A page at which the run halts is marked too, or it would stand first in every run.
            yield from self._failures.page_failed(key, path, error)
            if isinstance(error, Halt):
                raise
            yield from self._failures.stop_if_site_is_down()
        self._checkpoint()

    def _checkpoint(self) -> None:
        self._copy.checkpoint()
        self._bar.show()
