"""Ids as users type them: `guild:184620`, or `184620` without its source."""

from collections.abc import Iterable

from warehouse.errors import InputError


def meanings(ids: Iterable[str]) -> dict[str, list[str]]:
    """Each way to type one of these ids, with the ids that it may mean. A full id means itself."""
    short: dict[str, list[str]] = {}
    full = {}
    for id_ in ids:
        short.setdefault(id_.partition(":")[2], []).append(id_)
        full[id_] = [id_]
    return short | full


def full_id(typed: str, ids: Iterable[str]) -> str | None:
    """The one of these ids that a user means, if any."""
    meant = meanings(ids).get(typed, [])
    if len(meant) > 1:
        raise InputError(f"Several sources have {typed}. Say which: {', '.join(meant)}.")
    return meant[0] if meant else None
