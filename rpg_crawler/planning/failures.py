"""Tells a site that is down, or has changed, from a page that is always odd.

A page that fails is a problem, which fails the run. If it fails in `ODD_AFTER` runs while other
pages are read, it is odd: it is listed, fails no run, and is seldom tried.
"""

from collections.abc import Mapping

from rpg_crawler.faults import Halt, UnknownLayout, reason
from rpg_crawler.layout import PageKey
from rpg_crawler.planning.fetching import Plan, Site
from rpg_crawler.planning.pages import PageReader
from rpg_crawler.store.frontier import ODD_AFTER
from rpg_crawler.store.local_copy import LocalCopy

MAX_FAILURES_IN_A_ROW = 10
# If the parser knows the layout of all pages but this many, and this share, the site is unchanged.
_FEW_PAGES, _SMALL_SHARE = 20, 0.02


class Failures:
    def __init__(self, copy: LocalCopy, site: Site, reader: PageReader) -> None:
        self._copy, self._site, self._reader = copy, site, reader
        self.in_this_run: set[PageKey] = set()
        self._in_a_row = self._sound_pages_then = 0
        self._has_asked = False

    def page_failed(self, key: PageKey, path: str, error: Exception) -> Plan[None]:
        copy, frontier = self._copy, self._copy.frontier
        self.in_this_run.add(key)
        runs = frontier.failures(key)
        is_halt, is_layout = isinstance(error, Halt), isinstance(error, UnknownLayout)
        if 0 < runs < ODD_AFTER and not (copy.sound_pages or self._has_asked or is_halt):
            self._has_asked = True
            yield from self._reader.site_is_well()
        if not runs or (copy.sound_pages and not (is_layout and self._layout_has_changed())):
            runs += 1
        frontier.fail(key, runs, error, copy.clock())
        if not is_halt and runs < ODD_AFTER:
            copy.problem(self._site.url + path, reason(error))

    def listings_failed(self, errors: Mapping[str, Exception], *, others_work: bool) -> bool:
        """Whether any is a problem. Listings are tried in every run, since they hold the news."""
        state, is_problem = self._copy.state, False
        failing = state.get("failing_listings", {})
        for path, error in errors.items():
            runs = failing.get(path, [0])[0]
            is_odd = others_work and not isinstance(error, UnknownLayout)
            failing[path] = (runs + 1 if is_odd else 0), reason(error)
            if not is_odd or runs + 1 < ODD_AFTER:
                self._copy.problem(self._site.url + path, reason(error))
                is_problem = True
        state.set("failing_listings", failing)
        return is_problem

    def listing_read(self, path: str) -> None:
        failing = self._copy.state.get("failing_listings", {})
        if failing.pop(path, None):
            self._copy.state.set("failing_listings", failing)

    def stop_if_site_is_down(self) -> Plan[None]:
        """Call it after each failure."""
        if self._copy.sound_pages > self._sound_pages_then:
            self._in_a_row, self._sound_pages_then = 0, self._copy.sound_pages
        self._in_a_row += 1
        if self._in_a_row >= MAX_FAILURES_IN_A_ROW and not (yield from self._reader.site_is_well()):
            raise Halt(
                f"{MAX_FAILURES_IN_A_ROW} pages in a row failed, and so did pages that worked "
                "before, so the crawl stopped. The site may be down, or its pages may have changed."
            )

    def _layout_has_changed(self) -> bool:
        query = "SELECT count(*) FROM pages WHERE failed AND fault = ?"
        unknown = self._copy.state.value(query, UnknownLayout.__name__)
        return bool(unknown > max(_FEW_PAGES, _SMALL_SHARE * self._copy.frontier.pages_read()))
