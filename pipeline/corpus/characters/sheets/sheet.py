"""A post that may hold sheets, and a sheet found in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from pipeline.corpus.characters.sheets.lines import Line, read_lines
from pipeline.corpus.person import Person

# How many sentences of one writer's story posts each lower-case name opens.
Leads = Mapping[str, int]
# The writer of posts that have no one author, such as those of deleted accounts.
MANY_WRITERS = ""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A post that may hold a sheet."""

    text: str
    tab: str = "char"
    position: int = 0  # below zero for the post that introduces the game
    writer: str = MANY_WRITERS
    character: str | None = None  # as an import names it
    row: int = 0
    post_id: str = ""

    @cached_property
    def lines(self) -> list[Line]:
        return read_lines(self.text)


class Certainty(IntEnum):
    """How far the post alone shows that it holds a sheet. Play settles the rest."""

    IF_PLAYED = 0  # as likely to be a remark, a pet or the form's example
    LIKELY = 1  # stands, unless its writer has a sure sheet and does not play this one
    SURE = 2


@dataclass(frozen=True, eq=False)
class Sheet:
    post: Candidate
    person: Person
    certainty: Certainty
    start: int
    end: int
    named_at: int | None = None  # where a label or heading gives the name; None for prose


def main_name(leads: Leads) -> str | None:
    """The name that opens more than half of a writer's named sentences, and more than one."""
    name = max(leads, key=leads.__getitem__, default=None)
    return name if name and leads[name] > 1 and 2 * leads[name] > sum(leads.values()) else None


def times_led(person: Person, leads: Leads) -> int:
    return sum(leads.get(word, 0) for word in person.words)
