"""One character of a story, while the cast is put together."""

from dataclasses import dataclass, field
from enum import StrEnum

from pipeline.corpus.person import Person


class Evidence(StrEnum):
    """The reasons to believe in a character, from the firmest."""

    CORRECTION = "correction"
    IMPORT = "import"
    SHEET = "sheet"
    PLAY = "play"


@dataclass(eq=False)
class CastMember:
    ids: list[str]  # its id, and then others that a correction may know it by
    person: Person
    evidence: Evidence
    voices: list[int]  # who writes it; the first is its author
    sheet: int | None = None  # a row of the batch's sheets
    plays_from: int | None = None  # the first story post that is known to be its own
    labelled: list[int] = field(default_factory=list)  # the posts that are said to be its own

    def confirm(self, evidence: Evidence) -> None:
        self.evidence = min(self.evidence, evidence, key=list(Evidence).index)

    def seen_in(self, row: int) -> None:
        self.plays_from = row if self.plays_from is None else min(self.plays_from, row)
