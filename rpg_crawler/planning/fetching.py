"""How planning code gets a page without knowing Scrapy.

A plan is a generator. It yields what it wants fetched, and the spider sends back the answer or
throws in the failure. So each step can depend on the last, and still read from top to bottom.
"""

from collections.abc import Callable, Generator
from typing import NamedTuple, TypeAlias, TypeVar

from rpg_crawler.faults import BadPage, Halt
from rpg_crawler.planning.manners import Manners

_MAX_REDIRECTS = 5
# RFC 9309, section 2.4.
_ROBOTS_SECONDS = 24 * 3600


class Fetch(NamedTuple):
    path: str
    # A page that failed in an earlier run gets one request, and its refusal says nothing new.
    failed_before: bool = False


class Answer(NamedTuple):
    status: int
    html: str
    # Where a redirect leads, as a path on the same site.
    location: str | None

    def page(self) -> str:
        if self.location is not None:
            is_login = self.location.startswith(("/login", "/register"))
            raise BadPage(f"it redirects to {'a login page' if is_login else 'another page'}")
        if self.status != 200:
            raise BadPage(f"status {self.status}")
        return self.html


_Outcome = TypeVar("_Outcome")
# After its last request a plan may yield None, to go on once every item has passed the pipelines.
Plan: TypeAlias = Generator[Fetch | None, Answer, _Outcome]


class Site:
    """Redirects are left to the caller, for which they are news."""

    def __init__(self, manners: Manners, clock: Callable[[], float]) -> None:
        self.url, self._manners, self._clock = manners.site, manners, clock
        self._robots_read_at = float("-inf")

    def get(self, path: str, *, failed_before: bool = False) -> Plan[Answer]:
        yield from self.read_robots()
        return (yield Fetch(path, failed_before))

    def follow(self, path: str, may_follow: Callable[[str], bool]) -> Plan[tuple[str, Answer]]:
        """The last path and its answer, after the redirects that `may_follow` accepts."""
        for _ in range(_MAX_REDIRECTS):
            answer = yield from self.get(path)
            if answer.location is None or not may_follow(answer.location):
                return path, answer
            path = answer.location
        raise BadPage("it redirects without end")

    def read_robots(self) -> Plan[None]:
        """Unless it was read less than a day ago."""
        manners, now = self._manners, self._clock()
        if now - self._robots_read_at < _ROBOTS_SECONDS:
            return
        self._robots_read_at, manners.robots = now, None
        try:
            _, answer = yield from self.follow("/robots.txt", lambda path: True)
            manners.obey("" if answer.status in (404, 410) else answer.page())
        except BadPage as error:
            raise Halt(
                f"Cannot read {self.url}/robots.txt: {error}. Nothing is crawled without it. "
                "Check --site and your connection."
            ) from None
        if manners.objection and not manners.has_permission:
            raise Halt(
                f"{self.url}/robots.txt says `{manners.objection}`: the site asks that its content "
                "not be used to train models, so the crawl stopped. If its owner has given you "
                "permission, say so with --owner-permission, or owner_permission = true under "
                "[crawl] in rpg.toml."
            )
