"""Whether a device trains as the CPU does.

Both start from the same weights and get the same batches, dropout and sampled words, so the loss
of each step must be the same but for rounding.
"""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from modeling.lm.data.texts import Texts
from modeling.lm.data.vocabulary import PretrainedVectors
from modeling.lm.devices import full_precision
from modeling.lm.model import LanguageModel
from modeling.lm.recipes import Recipe, Task
from modeling.lm.training.options import TrainingOptions
from modeling.lm.training.trainer import Trainer

STEPS = 20
# In nats a token. float32 keeps seven digits and bfloat16 under three.
FLOAT32_TOLERANCE, MIXED_TOLERANCE, SCORE_TOLERANCE = 1e-3, 3e-2, 1e-3


@dataclass(frozen=True)
class Gaps:
    """The largest differences from the CPU."""

    float32_loss: float
    mixed_loss: float  # in the precision that `rpg train` uses
    score: float  # of one token, under the same weights

    @property
    def are_rounding(self) -> bool:
        return (
            self.float32_loss < FLOAT32_TOLERANCE
            and self.mixed_loss < MIXED_TOLERANCE
            and self.score < SCORE_TOLERANCE
        )


def gaps(task: Task, recipe: Recipe, texts: Texts, vectors: PretrainedVectors, device: str) -> Gaps:
    def started(device: str, *, mixed: bool) -> Trainer:
        options = TrainingOptions(device=device, mixed_precision=mixed)
        # Pretraining has the same steps, on other text.
        return Trainer(task, replace(recipe, steps=0), texts, vectors, options)

    with full_precision():
        expected = step_losses(started("cpu", mixed=False))
        exact = step_losses(started(device, mixed=False))
    trainer = started(device, mixed=True)
    mixed = step_losses(trainer)
    with tempfile.TemporaryDirectory() as folder:
        trainer.model.save(Path(folder))
        copy = LanguageModel.load(Path(folder), "cpu")
    given = texts.split(task.text, "train")[:100], texts.sides(task.text), texts.lexicon
    there, here = (np.concatenate(m.scorer(*given).log_probs()) for m in (trainer.model, copy))
    pairs = (exact, expected), (mixed, expected), (there, here)
    return Gaps(*(float(np.abs(one - other).max()) for one, other in pairs))


def step_losses(trainer: Trainer) -> np.ndarray:
    """The second half has dropout, so that a GPU also changes from one graph to another."""
    updater, plan = trainer.updater, trainer.stream.shuffled(trainer.batch_size, [0])
    losses = []
    for step in range(STEPS):
        dropout = trainer.recipe.dropout if step >= STEPS // 2 else 0
        updater.update(trainer.stream, plan[step % len(plan)], dropout, (step + 1) / STEPS / 2)
        loss, tokens = updater.totals.tolist()
        updater.totals.zero_()
        losses.append(loss / tokens)
    return np.array(losses)
