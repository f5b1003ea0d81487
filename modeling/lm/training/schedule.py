"""How large and how many a run's steps are, and where it stands among them."""

import math
from dataclasses import dataclass, field
from typing import Any

from modeling.lm.data.batches import Stream
from modeling.lm.recipes import Recipe

MIN_BATCH_SIZE = 4
STEPS_PER_EPOCH = 300
CPU_TOKENS_A_MINUTE = 1_000_000
RISE_SHARE, RISE_STEPS, FALL_SHARE = 0.03, 30, 0.8
MIN_PROGRESS, SETBACK_FACTOR = 0.01, 0.3


@dataclass
class TrainingProgress:
    """Where a run stands; with the updater's tensors, all that resuming needs."""

    steps: int
    step: int = 0
    pretraining_steps: int | None = None  # known once pretraining has ended
    seconds: float = 0
    tokens: int = 0
    setbacks: int = 0  # evaluations that brought next to no progress
    best_step: int = 0
    best_perplexity: float = math.inf
    curve: list[dict[str, Any]] = field(default_factory=list)

    def describe(self, split: str) -> str:
        left = self.seconds / self.step * (self.steps - self.step)
        best = f", {split} perplexity {self.best_perplexity:.1f}" if self.curve else ""
        return f"step {self.step:,} of {self.steps:,}, about {left / 60:.1f} minutes left{best}"

    def note(self, perplexity: float) -> bool:
        """Count an evaluation, and say whether it is the best so far."""
        self.setbacks += perplexity > (1 - MIN_PROGRESS) * self.best_perplexity
        if is_best := perplexity < self.best_perplexity:
            self.best_step, self.best_perplexity = self.step, perplexity
        return is_best

    @property
    def plateau_lr_scale(self) -> float:
        """The share of the first learning rate, which falls whenever progress stalls."""
        return SETBACK_FACTOR**self.setbacks

    @property
    def annealed_lr_scale(self) -> float:
        """The share of the peak learning rate: a short rise, a plateau and a fall to zero."""
        rise = (self.step + 1) / min(RISE_SHARE * self.steps, RISE_STEPS)
        return min(1.0, rise, (self.steps - self.step) / (FALL_SHARE * self.steps))


def batch_size_for(recipe: Recipe, stream: Stream, minutes: float | None) -> int:
    """Fewer rows for little text or a short run, which gain most from many small steps.

    A power of two, so that a model and its control nearly always get the same batch.
    """
    if recipe.patience:
        wanted = stream.tokens / recipe.window / STEPS_PER_EPOCH
    else:
        # Unfiltered text is about four times the filtered.
        tokens = stream.tokens * (recipe.epochs + 4 * recipe.pretraining_epochs)
        if minutes and stream.device.type == "cpu":
            tokens = min(tokens, minutes * CPU_TOKENS_A_MINUTE)
        wanted = math.sqrt(tokens) / 50
    return int(min(recipe.batch_size, max(MIN_BATCH_SIZE, 2 ** round(math.log2(wanted)))))
