"""What a home's crawl has reached. It reads the committed state, so a crawl may be running."""

from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from datetime import UTC, datetime

from rpg_crawler.planning.rounds import Round
from rpg_crawler.settings import is_loopback, origin_of
from rpg_crawler.store.frontier import Frontier
from rpg_crawler.store.state import State, reading
from warehouse.errors import InputError
from warehouse.home import Home

LOCK = "raw-guild"


@dataclass(frozen=True)
class Health:
    site: str
    pages_left: int
    # When a crawl last ended with nothing left to do and no problem.
    finished_at: datetime | None
    problems: list[str]


def crawl_lock(home: Home) -> AbstractContextManager[None]:
    return home.lock(LOCK, wait=False)


def crawl_health(home: Home) -> Health | None:
    """None if the home has never been crawled."""
    with reading(home) as state:
        if state is None or not (site := state.get("site")):
            return None
        finished = state.get("finished_at")
        finished_at = datetime.fromtimestamp(finished, UTC) if finished else None
        return Health(site, pages_left(state, Round.load(state)), finished_at, state.problems())


def pages_left(state: State, round_: Round | None) -> int:
    """The pages known to be due. A listing that is not swept yet counts as one."""
    if round_ is None:
        return 0
    listings = len(round_.listings or []) or int(round_.swept_at is None)
    return Frontier(state, round_.scope).pages_due() + listings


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
