"""What a user can say about an import, and what it tells them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from warehouse.errors import InputError

REQUIRED = ("story_id", "tab", "author", "text")
OPTIONAL = ("post_id", "position", "title", "tags", "posted_at", "character", "web_id", "url")
COLUMNS = REQUIRED + OPTIONAL
TABS = ("ic", "char", "ooc")
MARKUPS = ("auto", "plain", "html", "bbcode", "markdown")
SKIP = "skip"

_SETTABLE = ("story_id", "tab", "author", "title", "tags", "posted_at", "character", "url")


@dataclass(frozen=True)
class ImportOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Our columns' names, each with the header that a file has for it."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """Our columns' names, each with the value that every row takes."""
    tabs: Mapping[str, str] = field(default_factory=dict)
    """Patterns for an export's threads, each with their tab, or `skip`."""
    games: Mapping[str, str] = field(default_factory=dict)
    """Patterns for an export's threads, each with the name of the game that they form."""
    markup: str | None = None
    """Without it, an export's own markup, and `auto` for a table."""
    encoding: str | None = None
    date_order: str | None = None
    """dmy or mdy, for a file whose dates could be either."""
    replace: bool = False
    """Whether a post may replace a stored one that has its id and other content."""

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.columns) - set(COLUMNS)):
            raise InputError(
                f"There is no column {unknown[0]!r} to import into. Write OURS=YOURS, where OURS "
                f"is one of {', '.join(COLUMNS)}."
            )
        for name in self.constants:
            _require_one_of("A column that can be set", name, _SETTABLE)
        for tab in self.tabs.values():
            _require_one_of("A thread's tab", tab, (*TABS, SKIP))
        _require_one_of("The markup", self.markup, MARKUPS)
        _require_one_of("The date order", self.date_order, ("dmy", "mdy"))


def _require_one_of(what: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{what} is {', '.join(choices[:-1])} or {choices[-1]}, not {value!r}.")


@dataclass
class ImportReport:
    notes: list[str] = field(default_factory=list)
    """Whole sentences about the files, which hold no member's words."""
    threads: list[dict[str, str | None]] = field(default_factory=list)
    """The `thread_id`, `name`, `tab` and `story_id` of each thread of an export."""
