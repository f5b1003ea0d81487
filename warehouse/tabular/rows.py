"""What every table reader takes and gives."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from warehouse.errors import InputError

BATCH_ROWS = 25_000
BATCH_CHARACTERS = 6_000_000
MAX_ROW_CHARACTERS = 20_000_000
TOO_LONG = f"the row has over {MAX_ROW_CHARACTERS:,} characters"


@dataclass(frozen=True)
class Rows:
    """Some of a file's rows, each with the number of the line, or other `unit`, where it starts."""

    frame: pl.DataFrame
    lines: Sequence[int]
    unit: str = "line"
    # All the columns' names, for messages. Empty where they may be a first row of data.
    headers: Sequence[str] = ()


@dataclass(frozen=True)
class TableReading:
    """How to read a table. The `expected` names tell the header from a title above it."""

    expected: Collection[str]
    encoding: str | None = None
    only_expected: bool = False
    tell: Callable[[str], None] = lambda note: None

    def expects(self, header: str) -> bool:
        return letters(header) in self._expected_letters

    def keeps(self, header: str) -> bool:
        return not self.only_expected or self.expects(header)

    @cached_property
    def _expected_letters(self) -> set[str]:
        return set(map(letters, self.expected))


def column_name(header: str) -> str:
    """One spelling for `Story ID`, `story-id` and `story_id`."""
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def letters(header: str) -> str:
    """One spelling for those and `storyId` too."""
    return column_name(header).replace("_", "")


def distinct_names(path: Path, headers: Sequence[str], reading: TableReading) -> list[str]:
    numbers: dict[str, int] = {}
    for number, header in enumerate(headers, 1):
        name = column_name(header) or f"column_{number}"
        if name in numbers:
            which = f"called {name!r}" if reading.expects(name) else "of one name"
            raise InputError(
                f"{path} has two columns {which} (numbers {numbers[name]} and {number}). "
                "Rename or remove one."
            )
        numbers[name] = number
    return list(numbers)
