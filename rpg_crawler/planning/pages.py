"""Fetches one page of a topic, and works out what a redirect or a 404 means."""

from contextlib import suppress

from rpg_crawler import layout
from rpg_crawler.faults import BadPage, Flawed
from rpg_crawler.layout import PageKey
from rpg_crawler.parsing.listings import parse_home
from rpg_crawler.parsing.topic import parse_topic_page
from rpg_crawler.planning.fetching import Answer, Plan, Site
from rpg_crawler.store import removals
from rpg_crawler.store.archive import Capture
from rpg_crawler.store.local_copy import LocalCopy, Unlabelled

_WITNESSES = 3


class PageReader:
    def __init__(self, copy: LocalCopy, site: Site) -> None:
        self._copy, self._site, self._state = copy, site, copy.state
        # The site needs the slugs that name a forgotten member, so they last for the run alone.
        self._unstored_roots: dict[int, str] = {}

    def path(self, key: PageKey) -> str:
        return key.path(self._copy.mirror.topic(key.topic)["root"])

    def _address(self, key: PageKey) -> str:
        return key.path(self._root(key.topic))

    def _root(self, topic: int) -> str:
        return self._unstored_roots.get(topic) or self._copy.mirror.topic(topic)["root"]

    def read(self, key: PageKey, *, may_follow_rename: bool = True) -> Plan[None]:
        failed_before = self._copy.frontier.failures(key) > 0
        answer = yield from self._site.get(self._address(key), failed_before=failed_before)
        link = layout.topic_link(answer.location) if answer.location else None
        if answer.status == 404:
            yield from self._explain_404(key)
        elif link is None or link.topic != key.topic:
            yield from self._take(key, answer)
        elif link.tab == key.tab and link.page < key.page:
            yield from self._read_past_end(key, key._replace(page=link.page))
        elif may_follow_rename and self._note_root(key.topic, link.root):
            # A stale slug leads to the topic's root, which would lose the tab and the page.
            yield from self.read(key, may_follow_rename=False)
        else:
            raise BadPage("it redirects to another page")

    def site_is_well(self, *, but_topic: int = 0) -> Plan[bool]:
        """Whether the site serves a page whose posts can all be read."""
        for key in self._witnesses(but_topic):
            with suppress(BadPage):
                html = (yield from self._site.get(self._address(key))).page()
                if parse_topic_page(html, self._copy.zone).is_sound():
                    self._copy.sound_pages += 1
                    return True
        return False

    def _witnesses(self, but_topic: int) -> list[PageKey]:
        """The pages most likely to work: not failed, of listed topics, and lately read."""
        rows = self._state.run(
            "SELECT topic, tab, page, "
            "max(coalesce(read_at, 1 + (tab = 'ooc')) * (NOT failed)) AS hope "
            "FROM pages JOIN topics ON id = topic WHERE topic != ? AND slots IS NOT 0 "
            "AND removed_at IS NULL AND NOT missing GROUP BY topic "
            "ORDER BY hope > 0 DESC, max(in_forum, in_index) DESC, hope DESC, topic LIMIT ?",
            (but_topic, _WITNESSES),
        )
        return [PageKey(*row[:3]) for row in rows]

    def _take(self, key: PageKey, answer: Answer) -> Plan[None]:
        capture = Capture(self._site.url + self.path(key), answer.page(), self._copy.clock())
        try:
            flaw = self._copy.take(key, capture)
        except Unlabelled:
            # The index lists any topic with tags. Only a game has a story tab.
            if (yield from self._site.get(self._address(key._replace(tab="ic")))).status != 404:
                raise
            self._copy.mirror.mark_plain(key.topic)
            return
        if flaw:
            raise Flawed(flaw)

    def _note_root(self, topic: int, root: str) -> bool:
        is_new, storable = root != self._root(topic), self._copy.scrubber.scrub_link(root)
        self._unstored_roots[topic] = root if root != storable else ""
        query = "UPDATE topics SET root = ?1, dirty = 1 WHERE id = ?2 AND root != ?1"
        self._state.run(query, (storable, topic))
        return is_new

    def _read_past_end(self, key: PageKey, last: PageKey) -> Plan[None]:
        yield from self._take(last, (yield from self._site.get(self._address(last))))
        if self._copy.frontier.last_page(key.topic, key.tab) >= key.page:
            raise BadPage(
                f"the thread is short: its count needs this page, but it ends at {last.page}"
            )

    def _explain_404(self, key: PageKey) -> Plan[None]:
        """Ask the topic's root, which says whether the topic is there, hidden or deleted."""
        known = self._copy.mirror.topic(key.topic)
        answer = yield from self._site.get(self._root(key.topic))
        link = layout.topic_link(answer.location or "")
        if link and link.topic == key.topic:
            # Only games have ic and char tabs, although a role-play forum links to them for all.
            if key.tab == "ooc" or known["is_game"] or link.tab == "ic":
                raise BadPage("status 404, although its topic is there")
            self._copy.mirror.mark_plain(key.topic)
            return
        is_hidden = layout.forum_id(answer.location or "") is not None
        if not is_hidden and answer.status != 404:
            raise BadPage("status 404, which the topic's own address does not confirm")
        if not is_hidden and not (yield from self._others_answer(key.topic)):
            raise BadPage("status 404, but the site does not serve other topics either")
        if known["is_game"] is None and key.topic in self._copy.frontier.scope.topics:
            self._copy.mirror.drop_topic(key.topic)
            raise BadPage("the site shows no such topic; check --topic")
        removals.miss_topic(self._state, key.topic)

    def _others_answer(self, topic: int) -> Plan[bool]:
        """Whether the site still serves another topic or, if we know none, its home page."""
        if self._witnesses(topic):
            return (yield from self.site_is_well(but_topic=topic))
        with suppress(BadPage):
            return bool(parse_home((yield from self._site.get("/")).page()))
        return False
