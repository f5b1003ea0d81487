"""What can go wrong in a crawl. Messages name no member and quote no post."""

import traceback
from pathlib import Path


class BadPage(Exception):
    """One page could not be used. The crawl records it and goes on."""


class UnknownLayout(BadPage):
    """A page does not look as the parser expects. If many do not, the site has changed."""


class Flawed(BadPage):
    """A page was kept, but a part of it is missing or cannot be read."""


class Halt(Exception):
    """The crawl must send nothing more in this run."""


class BudgetSpent(Exception):
    """The run has used its requests, which is no failure."""


def reason(error: Exception) -> str:
    if isinstance(error, BadPage | Halt):
        return str(error)
    # The message of an unforeseen error may quote the page, so name only its place.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
