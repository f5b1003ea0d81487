"""Names that an import gave to posts that were since replaced, so that they stay masked."""

from collections.abc import Callable, Iterable
from pathlib import Path

from warehouse.artifacts import require_known_format
from warehouse.files import read_json, write_json
from warehouse.home import Home

FORMAT_VERSION = 1

Names = set[tuple[str, str]]
"""Pairs of an author's key and a name."""


def names(home: Home, source: str) -> Names:
    stored = read_json(_file(home, source), {"format_version": FORMAT_VERSION, "names": []})
    require_known_format(stored["format_version"], FORMAT_VERSION, _file(home, source))
    return set(map(tuple, stored["names"]))


def remember(home: Home, source: str, pairs: Iterable[tuple[str, str]]) -> None:
    """The caller holds the source's lock."""
    _write(home, source, names(home, source).union(pairs))


def discard(home: Home, source: str, is_forgotten: Callable[[str, str], bool]) -> None:
    _write(home, source, {pair for pair in names(home, source) if not is_forgotten(*pair)})


def _write(home: Home, source: str, pairs: Names) -> None:
    if pairs != names(home, source):
        write_json(_file(home, source), {"format_version": FORMAT_VERSION, "names": sorted(pairs)})


def _file(home: Home, source: str) -> Path:
    return home.raw / source / "former_names.json"
