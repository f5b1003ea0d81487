"""Reads the listings, and wants the pages that they show to have changed."""

import sqlite3

from rpg_crawler import layout
from rpg_crawler.faults import BadPage, Flawed, Halt
from rpg_crawler.layout import INDEX_PATH, TABS, PageKey
from rpg_crawler.parsing.listings import Forum, ListedTopic, parse_forum, parse_home, parse_index
from rpg_crawler.planning.fetching import Plan, Site
from rpg_crawler.planning.rounds import DAY, Round
from rpg_crawler.store.frontier import Due
from rpg_crawler.store.local_copy import LocalCopy
from warehouse.errors import InputError

_HOME_PAGE_DAYS = 30
# Hidden topics may take rows of a page without being shown.
_NEARLY_FULL = layout.FORUM_ROWS_PER_PAGE - 5


def read_forums(site: Site, named: list[int]) -> Plan[dict[int, Forum]]:
    """The public forums, from the home page."""
    forums = parse_home((yield from site.get("/")).page())
    if unknown := [number for number in named if number not in forums]:
        raise InputError(f"{site.url} has no public forum {unknown[0]}. Check --forum.")
    return forums


def no_forums(site: Site, error: BadPage) -> Halt:
    return Halt(f"Cannot find the forums on {site.url}/: {error}. Check --site.")


class Sweep:
    def __init__(self, copy: LocalCopy, site: Site, round_: Round) -> None:
        self._copy, self._site, self._round = copy, site, round_
        self._state, self._frontier = copy.state, copy.frontier
        self._seen: set[str] = set()

    def begin(self) -> Plan[BadPage | None]:
        """Returns why the home page failed, if the forums that are known will do without it."""
        round_, state, now = self._round, self._state, self._copy.clock()
        named, fault = round_.scope.forums, None
        if not named and not round_.scope.is_whole_site:
            round_.listings = []
            return None
        known = state.get("forums", {})
        is_needed = not known or any(str(number) not in known for number in named)
        is_old = now - state.get("forums_read_at", 0) > _HOME_PAGE_DAYS * DAY
        if round_.full or is_old or is_needed:
            try:
                state.set("forums", (yield from read_forums(self._site, named)))
                state.set("forums_read_at", now)
            except BadPage as error:
                if is_needed:
                    raise no_forums(self._site, error) from None
                fault = error
        round_.listings = self._forums(named)
        if not named:
            self._widen()
        return fault

    def step(self) -> Plan[None]:
        """Read the listing page that is next in the round."""
        round_ = self._round
        assert round_.listings
        forum, path = round_.listings[0]
        if path in self._seen:
            raise BadPage("the listing's pages go round in a circle")
        self._seen.add(path)
        path, answer = yield from self._site.follow(
            path, lambda to: forum is not None and layout.forum_id(to) == forum
        )
        rows, next_path, flaw = (parse_index if forum is None else parse_forum)(answer.page())
        with self._copy.atomic():
            for row in rows:
                self._take_row(row, forum)
            for row in rows:
                self._check_starter(row)
        if forum is not None and "?" not in path:
            forums = self._state.get("forums")
            self._state.set("forums", {**forums, str(forum): [path, *forums[str(forum)][1:]]})
        round_.listing_pages += 1
        round_.listings[:1] = [(forum, next_path)] if next_path else []
        # Topics that were moved in push others off the end, and only the index has those.
        if not next_path and len(rows) >= _NEARLY_FULL and not round_.sweeps_all:
            self._widen()
        if flaw:
            raise Flawed(flaw)

    def skip(self) -> None:
        """Go on after a page that failed. A forum's pages are numbered, unlike the index's."""
        assert self._round.listings
        forum, path = self._round.listings.pop(0)
        address, _, number = path.partition("?page=")
        page = int(number) if number.isdecimal() else 1
        if forum and page * layout.FORUM_ROWS_PER_PAGE < self._state.get("forums")[str(forum)][1]:
            self._round.listings.insert(0, (forum, f"{address}?page={page + 1}"))

    def check_unlisted(self) -> None:
        """A topic that has left a listing may be hidden, moved or merely pushed off its end."""
        round_, state = self._round, self._state
        if round_.sweep_failed or not round_.listing_pages:
            return
        swept = (
            "1" if round_.sweeps_all else f"forum IN ({','.join(map(str, round_.scope.forums))})"
        )
        for column in ("in_forum", "in_index") if round_.sweeps_all else ("in_forum",):
            left = (
                f"{column} BETWEEN 1 AND {round_.number - 1} AND {swept} "
                f"AND {round_.scope.topic_condition()}"
            )
            for topic in state.column(f"SELECT id FROM topics WHERE {left} AND removed_at IS NULL"):
                self._frontier.check_topic(topic)
            state.run(f"UPDATE topics SET {column} = 0 WHERE {left}")

    def _forums(self, numbers: list[int]) -> list[tuple[int | None, str]]:
        known = self._state.get("forums")
        return [(number, known[str(number)][0]) for number in numbers if str(number) in known]

    def _widen(self) -> None:
        """Sweep the index, and all forums, since they tell which of its games are elsewhere."""
        round_ = self._round
        others = [number for number in layout.ROLEPLAY_FORUMS if number not in round_.scope.forums]
        # The index goes first: it counts by tab, which saves a request for each changed game.
        round_.listings = [*(round_.listings or []), (None, INDEX_PATH), *self._forums(others)]
        round_.sweeps_all = True

    def _take_row(self, row: ListedTopic, forum: int | None) -> None:
        mirror, now = self._copy.mirror, self._copy.clock()
        # Pages mask a forgotten member in a title and its slug, and listings do not.
        scrubber = self._copy.scrubber
        shown = {
            "root": scrubber.scrub_link(row.root),
            "title": scrubber.scrub_text(row.title, row.topic),
        }
        known = mirror.meet_topic(row.topic, shown["root"])
        mirror.describe_topic(known, now, **shown, forum=known["forum"] if forum is None else forum)
        column = "in_index" if forum is None else "in_forum"
        self._state.run(
            f"UPDATE topics SET {column} = ?, last_seen = ? WHERE id = ?",
            (self._round.number, now, row.topic),
        )
        if known["is_game"] == 0:
            # The index lists any topic with tags, but only a game has posts outside its ooc tab.
            if known["in_index"] or not (row.counts.get("ic") or row.counts.get("char")):
                return
            self._state.run("UPDATE topics SET is_game = NULL WHERE id = ?", (row.topic,))
            self._frontier.open_topic(row.topic)
        listed = self._state.run("SELECT * FROM tabs WHERE topic = ?", (row.topic,))
        before = {tab["tab"]: tab for tab in listed}
        for tab in row.counts:
            self._compare(row, tab, before.get(tab))
        for latest in row.latest.values() if known["is_game"] else ():
            member = self._state.value(
                "SELECT member FROM posts WHERE id = ? AND NOT forgotten", latest.post
            )
            if member and latest.author:
                mirror.members.confirm(member, latest.author, now)

    def _compare(self, row: ListedTopic, tab: str, before: sqlite3.Row | None) -> None:
        """Act on a listing's figures only when they change, in case they and the pages disagree."""
        topic, slots, frontier = row.topic, row.counts[tab], self._frontier
        latest = row.latest[tab].post if tab in row.latest else 0
        if before and (before["listed_slots"], before["listed_latest"]) == (slots, latest):
            return
        self._state.run(
            "INSERT INTO tabs VALUES (?1, ?2, NULL, ?3, ?4) "
            "ON CONFLICT (topic, tab) DO UPDATE SET listed_slots = ?3, listed_latest = ?4",
            (topic, tab, slots, latest),
        )
        tabs = [tab] if tab in TABS else [t for t in reversed(TABS) if t in frontier.scope.tabs]
        if tab in TABS:
            frontier.expect(topic, {tab: slots})
        elif slots != sum(frontier.slots(topic).values()) and not frontier.due_in(topic):
            # Any page says which tabs have grown, and this one most likely has the new posts.
            frontier.want_last_page(topic, tabs[0])
        earlier = before["listed_latest"] if before else None
        if earlier is None or earlier == latest:
            return
        # The newest post was hidden if the latest went back, else perhaps one was restored.
        page = self._page_of("id = ?", max(earlier, latest))
        if page and (latest < earlier or self._page_of("id = ? AND removed_at", latest)):
            frontier.want(page, Due.CHANGED)
        elif not page and before and before["listed_slots"] == slots:
            for each in tabs:
                frontier.want_last_page(topic, each)

    def _check_starter(self, row: ListedTopic) -> None:
        """Another name on a game hints at a rename, which a post of that member would prove."""
        master = self._copy.mirror.topic(row.topic)["game_master"]
        if master and row.starter and row.starter.slug != self._copy.mirror.members.slug_of(master):
            page = self._page_of("member = ? AND removed_at IS NULL ORDER BY id DESC", master)
            if page:
                self._frontier.want(page, Due.CHECK)
            else:
                self._frontier.check_topic(row.topic)

    def _page_of(self, condition: str, value: int) -> PageKey | None:
        query = f"SELECT topic, tab, page FROM posts WHERE {condition} LIMIT 1"
        row = self._state.run(query, (value,)).fetchone()
        return PageKey(*row) if row else None
