"""Forget a member: one saved decision, then steps that can each be repeated after a kill.

Every build asks for `finish_pending`, so the steps and their libraries load only when needed.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.unfinished import is_forgetting

if TYPE_CHECKING:
    from pipeline.forgetting.steps import Removal


def plan(
    home: Home, author: str, *, unseen: bool = False, proxies: Sequence[str] = ()
) -> "Removal":
    """What `forget` would remove. It removes nothing."""
    from pipeline.forgetting import steps

    with _writers_held_off(home):
        return steps.decide(home, author, unseen=unseen, their_proxies=proxies)[0]


def forget(
    home: Home, author: str, *, unseen: bool = False, proxies: Sequence[str] = ()
) -> "Removal":
    """Remove `author` (a handle, slug or pseudonym) from the home. The caller builds a new release.

    With `unseen`, a name that the home does not hold yet is accepted, to be kept out.
    `proxies` names the characters that they are known to have played through a Discord bot.
    """
    from pipeline.forgetting import steps

    finish_pending(home)
    with _writers_held_off(home):
        removal, gone, traces = steps.decide(home, author, unseen=unseen, their_proxies=proxies)
        steps.begin(home, gone)
        steps.erase(home, gone, traces)
    return removal


def finish_pending(home: Home) -> bool:
    """Complete a `forget` that was killed, or wait for one that runs. Say if there was one."""
    if not is_forgetting(home):
        return False
    from pipeline.forgetting import steps

    with _writers_held_off(home):
        if is_forgetting(home):
            print("Finishing an interrupted `rpg forget`.", file=sys.stderr)
            steps.resume(home)
    return True


@contextmanager
def _writers_held_off(home: Home) -> Iterator[None]:
    from warehouse.raw import CRAWL_SOURCE

    if not home.root.is_dir():
        raise InputError(f"There is no home at {home.root}. Name yours with --home.")
    with ExitStack() as locks:
        for name in ("forget", "imports", f"raw-{CRAWL_SOURCE}"):
            locks.enter_context(home.lock(name))
        yield
