"""The base of every table in rpg.toml."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A flat group of settings: text, numbers, flags, choices, lists of those, or None."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
