"""How a training is carried out, apart from its recipe."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from warehouse.errors import RpgError

REPORT_SECONDS = 15


class DivergedError(RpgError):
    """The loss is no longer finite, or far worse than guessing."""


def _silent(message: str) -> None:
    """Unlike a lambda, this can be sent to another process."""


@dataclass(frozen=True)
class TrainingOptions:
    seed: int = 0
    device: str = "auto"
    minutes: float | None = None
    checkpoint: Path | None = None
    checkpoint_seconds: float = 20
    report: Callable[[str], None] = _silent
    mixed_precision: bool = True
