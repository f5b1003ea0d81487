"""A page of a long list, and the reading of an address's query."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

Query = Mapping[str, str]
_LARGEST = 2**31 - 1


def figure(query: Query, name: str) -> float | None:
    """A number of the query. One that is absent or unreadable does not narrow anything."""
    with suppress(ValueError):
        if math.isfinite(value := float(query.get(name, ""))):
            return min(max(value, 0), _LARGEST)
    return None


def choice(query: Query, name: str, choices: Collection[str]) -> str | None:
    return query[name] if query.get(name) in choices else None


@dataclass(frozen=True)
class Paging:
    total: int
    size: int
    wanted: float | None

    @property
    def pages(self) -> int:
        return max(math.ceil(self.total / self.size), 1)

    @property
    def number(self) -> int:
        """From 1."""
        return min(max(int(self.wanted or 1), 1), self.pages)

    @property
    def rows(self) -> slice:
        return slice((self.number - 1) * self.size, self.number * self.size)
