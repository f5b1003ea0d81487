"""The [train] table of rpg.toml."""

from typing import Literal, get_args

from pydantic import Field

from warehouse.settings import Section

RecipeName = Literal["best", "paper", "tuned"]
RECIPES = get_args(RecipeName)
_OWN = "The recipe's own if unset."


class TrainSettings(Section):
    recipe: RecipeName = Field(
        "best", description="best, paper (Louis and Sutton's), or tuned (what `rpg tune` found)."
    )
    epochs: int | None = Field(None, ge=1, le=1000, description=f"Passes over the text. {_OWN}")
    minutes: float | None = Field(
        None, gt=0, description="Stop each model's training after this long. No limit if unset."
    )
    device: str = Field(
        "auto",
        pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$",
        description="auto, cpu, cuda, cuda:N or mps.",
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the weights, the order and dropout.")
    g: int | None = Field(None, ge=5, description=f"Words of each text to train on. {_OWN}")
    h: int | None = Field(None, ge=1, description=f"Words of side information. {_OWN}")
    layers: int | None = Field(None, ge=1, le=8, description=f"LSTM layers. {_OWN}")
    hidden: int | None = Field(None, ge=4, le=4096, description=f"Units a layer. {_OWN}")
    embedding: int | None = Field(None, ge=4, le=2048, description=f"Embedding width. {_OWN}")
    dropout: float | None = Field(None, ge=0, lt=1, description=f"Share of units dropped. {_OWN}")
    learning_rate: float | None = Field(None, gt=0, description=f"Adam's peak rate. {_OWN}")
