"""Reads rpg.toml, and gives the base of every table in it."""

import tomllib
from typing import Any

from pydantic import BaseModel, ConfigDict

from warehouse.errors import InputError
from warehouse.home import Home


class Section(BaseModel):
    """A flat group of settings: text, numbers, flags, choices, lists of those, or None."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def lasting_values(home: Home) -> dict[str, Any]:
    """What rpg.toml says, unchecked."""
    try:
        return tomllib.loads(home.settings_file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise InputError(f"{home.settings_file} is not valid UTF-8 TOML: {error}") from None
