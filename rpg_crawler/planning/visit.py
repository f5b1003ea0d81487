"""One run's work, in order: forgotten members, listings, then the pages that are due."""

from collections import Counter
from collections.abc import Awaitable

from rpg_crawler.faults import BudgetSpent, Halt, reason
from rpg_crawler.layout import PageKey
from rpg_crawler.planning.listings import Sweep
from rpg_crawler.planning.pages import Reader
from rpg_crawler.planning.rounds import Round
from rpg_crawler.progress import ProgressBar
from rpg_crawler.settings import CrawlSettings
from rpg_crawler.spiders.guild import GuildSpider
from rpg_crawler.store import removals
from rpg_crawler.store.local_copy import STORAGE_ERRORS, LocalCopy

MAX_FAILURES_IN_A_ROW = 10
# A page can fall due again while its topic is being read, when a later page shows a new count.
_READS_PER_PAGE = 2
_WATCHED_PAGES = 3


class Visit:
    def __init__(
        self,
        copy: LocalCopy,
        spider: GuildSpider,
        settings: CrawlSettings,
        round_: Round,
        progress: ProgressBar,
    ) -> None:
        self._copy, self._spider, self._settings = copy, spider, settings
        self._round, self._progress = round_, progress
        self._state, self._frontier = copy.state, copy.frontier
        self._reader = Reader(copy, spider)
        self._failures = 0

    async def run(self) -> None:
        await self._watch_forgotten()
        if self._round.swept_at is None:
            await self._sweep()
        tried: set[int] = set()
        while topics := [topic for topic in self._frontier.due_topics() if topic not in tried]:
            for topic in topics:
                await self._read_topic(topic)
            tried.update(topics)
        self._round.finished = True

    async def _watch_forgotten(self) -> None:
        """See a post of each forgotten member first, or a new name would let their new posts in."""
        state, met = self._state, self._copy.scrubber.posts_met
        for member in state.column("SELECT id FROM members WHERE forgotten"):
            posts = set(state.column("SELECT id FROM posts WHERE member = ?", member))
            pages = state.run(
                "SELECT topic, tab, page FROM posts p JOIN topics t ON t.id = topic "
                "WHERE member = ? AND p.removed_at IS NULL AND t.removed_at IS NULL "
                "GROUP BY 1, 2, 3 ORDER BY max(p.last_seen) DESC LIMIT ?",
                (member, _WATCHED_PAGES),
            )
            for page in pages.fetchall():
                if posts.isdisjoint(met):
                    await self._read(PageKey(*page))
            seen = [(self._copy.clock(), post) for post in posts & met]
            state.db.executemany("UPDATE posts SET last_seen = ? WHERE id = ?", seen)

    async def _sweep(self) -> None:
        round_, copy = self._round, self._copy
        sweep = Sweep(copy, self._spider, round_)
        if round_.listings is None:
            await sweep.begin()
        while round_.listings:
            forum, path = round_.listings[0]
            if not await self._attempt(path, sweep.step(forum, path)):
                del round_.listings[0]
                round_.sweep_failed = True
            round_.save(self._state)
            self._checkpoint()
        sweep.check_unlisted()
        for topic in round_.scope.topics:
            if copy.mirror.meet_topic(topic, f"/topics/{topic}")["is_game"] == 0:
                copy.problem(f"{self._spider.manners.site}/topics/{topic}", "it is no role-play")
            self._frontier.check_topic(topic)
        round_.swept_at = now = copy.clock()
        self._frontier.want_oldest(*round_.rereads(self._frontier, now, self._settings.reread_days))
        round_.rereads_planned_at[repr(round_.scope)] = now
        round_.save(self._state)

    async def _read_topic(self, topic: int) -> None:
        reads: Counter[PageKey] = Counter()
        is_new = self._copy.mirror.topic(topic)["is_game"] is None
        while key := next(
            (key for key in self._frontier.due_in(topic) if reads[key] < _READS_PER_PAGE), None
        ):
            reads[key] += 1 if await self._read(key) else _READS_PER_PAGE
        known = self._copy.mirror.topic(topic)
        if is_new and known and known["is_game"] == 0 and topic in self._round.scope.topics:
            self._copy.problem(self._spider.manners.site + known["root"], "it is no role-play")
        if self._state.value("SELECT 1 FROM posts WHERE topic = ? AND missing", topic):
            removals.require_plausible(self._state, self._settings.max_removed)

    async def _read(self, key: PageKey) -> bool:
        is_read = await self._attempt(self._reader.path(key), self._reader.read(key))
        if not is_read:
            self._frontier.fail(key)
        self._checkpoint()
        return is_read

    async def _attempt(self, path: str, work: Awaitable[None]) -> bool:
        """Any fault of one page, foreseen or not, is recorded, and the run goes on."""
        try:
            await work
        except (Halt, BudgetSpent, *STORAGE_ERRORS):
            raise
        except Exception as error:
            self._copy.problem(self._spider.manners.site + path, reason(error))
            self._failures += 1
            return False
        self._copy.counts["pages"] += 1
        self._failures = 0
        return True

    def _checkpoint(self) -> None:
        self._copy.checkpoint()
        self._progress.show()
        if self._failures >= MAX_FAILURES_IN_A_ROW:
            raise Halt(
                f"{MAX_FAILURES_IN_A_ROW} pages in a row failed, so the crawl stopped. The site "
                "may be down, or its pages may have changed."
            )
