"""LSTM language models that tie characters to their actions.

from modeling.lm import load
model = load(folder)
model.generate("ENT called", context="hunter bow forest")
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from modeling.lm.model import LanguageModel

# Read when torch loads. Its threads would otherwise spin for milliseconds while they wait for one
# another, which makes training ten times slower as soon as another program wants a core.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")


def load(folder: str | Path, device: str = "cpu") -> LanguageModel:
    """Open a trained model, such as the folder that `rpg path action-lms` prints."""
    from modeling.lm.model import LanguageModel

    return LanguageModel.load(Path(folder), device)
