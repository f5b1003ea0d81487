"""The [compare] table of rpg.toml."""

from pathlib import PurePath
from typing import Literal, Self

from pydantic import Field, model_validator

from warehouse.settings import Section

SplitChoice = Literal["auto", "test", "dev", "folds"]
# In a model's name, this stands for the number of the fold that it was trained without.
FOLD = "{fold}"


class CompareSettings(Section):
    model: str = Field(
        "",
        description="A causal language model: its name on Hugging Face, or its folder. With "
        f"{FOLD} in it, each fold of stories is scored by its own model.",
    )
    predictions: str = Field("", description="A table of predictions, in place of a model.")
    name: str = Field(
        "", max_length=100, description="What to call it. The last part of its path if unset."
    )
    split: SplitChoice = Field(
        "auto",
        description="The stories to score: test, dev, or folds (all of them). auto is test, "
        "unless that has too few sheets.",
    )
    limit: int | None = Field(None, ge=1, description="Score only so many items of each task.")
    clear: bool = Field(False, description="Take the earlier results out of the table.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.model and self.predictions:
            raise ValueError("give a model or predictions, not both.")
        return self

    @property
    def label(self) -> str:
        """It names no folder of the user's, since the report that shows it may be shared."""
        return " ".join((self.name or PurePath(self.model or self.predictions).name).split())
