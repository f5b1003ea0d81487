"""Forget a member: one saved decision, then steps that can each be repeated after a kill."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from warehouse.artifacts import Store
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList


@dataclass(frozen=True)
class Plan:
    """What forgetting a member removes."""

    names: list[str]
    posts: dict[str, int]
    """By source, with the 0th posts of the games they run."""
    games_run: int
    redacted_posts: int
    """Other members' posts that quote or mention them."""
    withdrawn: list[str]
    """Artifacts, as KIND/VERSION."""


def plan(home: Home, author: str, *, unseen: bool = False) -> Plan:
    """What `forget` would remove. It changes nothing."""
    return _decide(home, author, unseen=unseen)[0]


def forget(home: Home, author: str, *, unseen: bool = False) -> Plan:
    """Remove `author` (a handle, slug or pseudonym) from the home. The caller builds a new release.

    With `unseen`, a name that the home does not hold yet is accepted, to be kept out.
    """
    finish_pending(home)
    with _writers_held_off(home):
        decided, gone = _decide(home, author, unseen=unseen)
        gone.save(with_progress=True)
        _erase(home, gone, decided.names)
    return decided


def finish_pending(home: Home) -> None:
    """Complete a `forget` that was killed, or wait for one that is running."""
    if ForgetList.load(home).sparing is None:
        return
    with _writers_held_off(home):
        gone = ForgetList.load(home)
        if gone.sparing is not None:
            print("Finishing an interrupted `rpg forget`.", file=sys.stderr)
            _erase(home, gone, [])


@contextmanager
def _writers_held_off(home: Home) -> Iterator[None]:
    from warehouse.raw import CRAWL_SOURCE

    with ExitStack() as locks:
        for name in ("forget", "imports", f"raw-{CRAWL_SOURCE}"):
            locks.enter_context(home.lock(name))
        yield


def _decide(home: Home, author: str, *, unseen: bool) -> tuple[Plan, ForgetList]:
    from pipeline.privacy import tracing, withdrawal

    if not author.strip("@ \t"):
        raise InputError("Name the member to forget.")
    if not home.root.is_dir():
        raise InputError(f"There is no home at {home.root}. Name yours with --home.")
    gone = ForgetList.load(home)
    listed = gone.has_name(author) or gone.has_name(f"pseudonym {author}")
    names = tracing.enlist(home, author, gone)
    traces = tracing.traces(home, gone)
    if not (traces.posts or traces.games_run or traces.redacted_ids or listed or unseen):
        raise InputError(tracing.not_found(home, author))
    store = Store(home)
    gone.sparing = withdrawal.clean_artifacts(store, gone, traces)
    doomed = [name for name in withdrawal.stored(store) if name not in gone.sparing]
    counts = traces.posts, traces.games_run, len(traces.redacted_ids)
    return Plan(sorted(names), *counts, doomed), gone


def _erase(home: Home, gone: ForgetList, names: list[str]) -> None:
    from pipeline.privacy import history, tracing, withdrawal
    from warehouse import raw
    from warehouse.exports import remove_exports

    spared = gone.sparing or []
    withdrawal.withdraw_all_but(Store(home), spared)
    # Before the raw tables, since their text is what shows which runs repeat it.
    traces = tracing.traces(home, gone)
    history.erase(home, gone, traces.names.union(names), traces.texts)
    if raw.CRAWL_SOURCE in raw.sources(home) or home.archive.exists():
        from rpg_crawler.store.erasing import erase

        erase(home, gone)
    for source in raw.sources(home):
        withdrawal.purge_source(home, source, gone)
    # Again, for whatever a build that was under way has published since.
    withdrawal.withdraw_all_but(Store(home), spared)
    remove_exports(home.root)
    for folder in (home.work, home.cache):
        if folder.exists():
            shutil.rmtree(folder)
    gone.sparing = None
    gone.save(with_progress=True)
