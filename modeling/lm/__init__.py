"""LSTM language models that tie characters to their actions.

from modeling.lm import load
model = load(folder)
model.generate("ENT called", context="hunter bow forest")
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from modeling.lm.model import LanguageModel


def load(folder: str | Path, device: str = "cpu") -> LanguageModel:
    """Open a trained model, such as the folder that `rpg path action-lms` prints."""
    from modeling.lm.model import LanguageModel

    return LanguageModel.load(Path(folder), device)
