"""What a home's crawl has reached. It reads the committed state, so a crawl may be running."""

from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

from rpg_crawler.planning.rounds import Round, pages_left
from rpg_crawler.settings import is_loopback, origin_of
from rpg_crawler.store.frontier import odd_pages
from rpg_crawler.store.state import State, crawl_lock, reading
from warehouse.errors import InputError
from warehouse.home import Home

_SHOWN_PAGES = 10


@dataclass(frozen=True)
class Health:
    site: str
    pages_left: int
    # When a crawl last ended with nothing left to do and no problem.
    finished_at: datetime | None
    problems: list[str]
    # Pages that fail in run after run while the site is well, each as "URL: reason".
    odd_pages: list[str]

    def oddities(self) -> str:
        """The odd pages, for people to read."""
        if not self.odd_pages:
            return "No page keeps failing."
        shown, more = self.odd_pages[:_SHOWN_PAGES], len(self.odd_pages) - _SHOWN_PAGES
        lines = [
            f"Pages that keep failing: {len(self.odd_pages):,}. What can be read of them is kept, "
            "and they are tried again weekly.",
            *shown,
            *([f"and {more:,} more, which `rpg status --json` lists"] if more > 0 else []),
        ]
        return "\n  ".join(lines)


def crawl_health(home: Home) -> Health | None:
    """None if the home has never been crawled."""
    with reading(home) as state:
        if state is None or not (site := state.get("site")):
            return None
        finished = state.get("finished_at")
        finished_at = datetime.fromtimestamp(finished, UTC) if finished else None
        left = pages_left(state, Round.load(state))
        return Health(site, left, finished_at, state.problems(), odd_pages(state))


def follow_sample(home: Home, url: str) -> None:
    """Take the sample forum on a new port for the site that this home has crawled."""
    health = crawl_health(home)
    if health is None:
        return
    if not (is_loopback(health.site) and is_loopback(url)):
        raise InputError(f"This home holds a crawl of {health.site}. Use another --home.")
    with crawl_lock(home), closing(State(home, write=True)) as state:
        state.set("site", origin_of(url))
        state.commit()
