"""A round is one sweep of the listings and the pages that it finds. It may take several runs."""

from dataclasses import asdict, dataclass, field

from rpg_crawler.store.frontier import EVERYTHING, Frontier, Scope
from rpg_crawler.store.state import State

DAY = 86_400
# After a kill, a sweep younger than this is not repeated.
_FRESH_SECONDS = 3_600
# A sweep that takes more of the budget than this would starve the pages that are waiting.
_CHEAP_SWEEP_SHARE = 0.25


@dataclass
class Round:
    number: int
    scope: Scope
    full: bool
    started_at: float
    # The listings left to read, as [forum id or None for the index, path of the next page].
    listings: list[tuple[int | None, str]] | None = None
    listing_pages: int = 0
    # Whether every listing, and not only the scope's forums, is swept.
    sweeps_all: bool = False
    sweep_failed: bool = False
    swept_at: float | None = None
    # Whether its last run ended in order (at the budget, say), as opposed to being cut off.
    paused: bool = False
    finished: bool = False
    rereads_planned_at: dict[str, float] = field(default_factory=dict)

    @classmethod
    def load(cls, state: State) -> "Round | None":
        stored = state.get("round")
        return cls(**{**stored, "scope": Scope(**stored["scope"])}) if stored else None

    def save(self, state: State) -> None:
        state.set("round", asdict(self))

    def rereads(self, frontier: Frontier, now: float, days: float) -> tuple[int, float]:
        """A run's share of the old pages, and the time before which a reading is overdue."""
        period = days * DAY
        interval = min(period, now - self.rereads_planned_at.get(repr(self.scope), now))
        share = max(1, int(frontier.pages_read() * interval / period))
        # Supposing that the next run comes after the same interval.
        return share, now - period + min(interval, period / 2)


def pages_left(state: State, round_: Round | None) -> int:
    """The pages known to be due. A listing that is not swept yet counts as one."""
    if round_ is None:
        return Frontier(state, EVERYTHING).pages_due()
    listings = len(round_.listings or []) or int(round_.swept_at is None)
    return Frontier(state, round_.scope).pages_due() + listings


def next_round(state: State, scope: Scope, *, full: bool, budget: int, now: float) -> Round:
    """The round that a run takes up: the unfinished one, or one that sweeps anew."""
    last = Round.load(state)
    if last is None:
        # Topics that a repair has recovered count as listed in an earlier round.
        return Round(2, scope, full, now)
    fresh = Round(last.number + 1, scope, full, now, rereads_planned_at=last.rereads_planned_at)
    if last.finished or last.scope != scope or (full and not last.full):
        return fresh
    is_stale = last.paused or now - (last.swept_at or last.started_at) > _FRESH_SECONDS
    is_cheap = not budget or last.listing_pages + 1 <= budget * _CHEAP_SWEEP_SHARE
    if is_stale and is_cheap:
        fresh.full = last.full
        return fresh
    return last
