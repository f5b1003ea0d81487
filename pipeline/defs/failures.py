"""Errors as the run history keeps them: in the UI's terms, and without members' text."""

import re
import traceback
from collections.abc import Iterable

import dagster as dg

from pipeline.settings import SECTIONS
from warehouse.diagnosis import diagnose
from warehouse.errors import RpgError
from warehouse.home import HOME_VARIABLE, Home

# A flag, unless it is part of a command in backticks.
_FLAG = re.compile(r"`rpg [^`]*`|(?<![\w-])--([a-z][a-z-]*)")


def as_failure(error: Exception, home: Home, own_config: Iterable[str] = ()) -> dg.Failure:
    """Our errors and the system's keep their message, less any notes. Others may quote a post."""
    if message := str(error) if isinstance(error, RpgError) else diagnose(error, home):
        return dg.Failure(_without_flags(message, own_config), allow_retries=False)
    return dg.Failure(
        f"An unexpected {type(error).__name__}. Its message may quote a post, so it is shown only "
        "in the terminal where the run was started.",
        {"raised at": dg.MetadataValue.text("".join(traceback.format_tb(error.__traceback__)))},
    )


def _without_flags(message: str, own_config: Iterable[str]) -> str:
    places = {
        name: f"{table}.{name}" for table, model in SECTIONS.items() for name in model.model_fields
    } | {name: name for name in own_config}

    def in_the_launchpad(match: re.Match[str]) -> str:
        name = (match[1] or "").replace("-", "_")
        if name == "home":
            return HOME_VARIABLE
        place = places.get(name) or places.get(f"{name}s")
        return f"the Launchpad's `{place}`" if place else match[0]

    return _FLAG.sub(in_the_launchpad, message)
