"""Fetches one page of a topic, and works out what a redirect or a 404 means."""

from rpg_crawler import layout
from rpg_crawler.faults import BadPage
from rpg_crawler.layout import PageKey
from rpg_crawler.parsing.listings import parse_home
from rpg_crawler.parsing.topic import parse_topic_page
from rpg_crawler.spiders.guild import Answer, GuildSpider
from rpg_crawler.store import removals
from rpg_crawler.store.archive import Capture
from rpg_crawler.store.local_copy import LocalCopy

_WITNESSES = 3


class Reader:
    def __init__(self, copy: LocalCopy, spider: GuildSpider) -> None:
        self._copy, self._spider, self._state = copy, spider, copy.state

    def path(self, key: PageKey) -> str:
        return key.path(self._copy.mirror.topic(key.topic)["root"])

    async def read(self, key: PageKey, *, may_follow_rename: bool = True) -> None:
        path = self.path(key)
        answer = await self._spider.get(path)
        if answer.status == 404:
            await self._explain_404(key)
            return
        link = layout.topic_link(answer.location) if answer.location else None
        if link is None or link.topic != key.topic:
            self._take(key, path, answer)
        elif link.tab == key.tab and link.page < key.page:
            await self._read_past_end(key, key._replace(page=link.page))
        elif may_follow_rename and self._note_root(key.topic, link.root):
            # A stale slug leads to the topic's root, which would lose the tab and the page.
            await self.read(key, may_follow_rename=False)
        else:
            raise BadPage("it redirects to another page")

    def _take(self, key: PageKey, path: str, answer: Answer) -> None:
        site = self._spider.manners.site
        self._copy.take(key, Capture(site + path, answer.page(), self._copy.clock()))

    def _note_root(self, topic: int, root: str) -> bool:
        query = "UPDATE topics SET root = ?1, dirty = 1 WHERE id = ?2 AND root != ?1"
        return self._state.run(query, (root, topic)).rowcount > 0

    async def _read_past_end(self, key: PageKey, last: PageKey) -> None:
        path = self.path(last)
        self._take(last, path, await self._spider.get(path))
        if self._copy.frontier.last_page(key.topic, key.tab) >= key.page:
            raise BadPage(
                f"the thread is short: its count needs this page, but it ends at {last.page}"
            )

    async def _explain_404(self, key: PageKey) -> None:
        """Ask the topic's root, which says whether the topic is there, hidden or deleted."""
        known = self._copy.mirror.topic(key.topic)
        answer = await self._spider.get(known["root"])
        link = layout.topic_link(answer.location or "")
        if link and link.topic == key.topic:
            # Only games have ic and char tabs, although a role-play forum links to them for all.
            if key.tab == "ooc" or known["is_game"] or known["in_index"]:
                raise BadPage("status 404, although its topic is there")
            self._copy.mirror.mark_plain(key.topic)
            return
        is_hidden = layout.forum_id(answer.location or "") is not None
        if not is_hidden and answer.status != 404:
            raise BadPage("status 404, which the topic's own address does not confirm")
        if not is_hidden and not await self._site_answers(key.topic):
            raise BadPage("status 404, but the site does not serve other topics either")
        if known["is_game"] is None and key.topic in self._copy.frontier.scope.topics:
            self._copy.mirror.drop_topic(key.topic)
            raise BadPage("the site shows no such topic; check --topic")
        removals.miss_topic(self._state, key.topic)

    async def _site_answers(self, but_topic: int) -> bool:
        """Whether the site still serves another topic or, if we know none, its home page."""
        witnesses = self._state.run(
            "SELECT topic, tab, page, max(read_at) AS latest FROM pages JOIN topics ON id = topic "
            "WHERE topic != ? AND read_at AND removed_at IS NULL AND NOT missing GROUP BY topic "
            "ORDER BY max(in_forum, in_index) DESC, latest DESC LIMIT ?",
            (but_topic, _WITNESSES),
        ).fetchall()
        for path in [self.path(PageKey(*row[:3])) for row in witnesses] or ["/"]:
            try:
                html = (await self._spider.get(path)).page()
                parse_home(html) if path == "/" else parse_topic_page(html, self._copy.zone)
            except BadPage:
                continue
            return True
        return False
