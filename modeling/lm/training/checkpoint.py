"""An unfinished run on disk, in one safetensors file."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from modeling.lm.training.schedule import TrainingProgress


@dataclass(frozen=True)
class Checkpoint:
    """`tensors` are the run's own: they are read from and restored in place."""

    path: Path
    identity: str
    tensors: Sequence[Tensor]

    def save(self, progress: TrainingProgress) -> None:
        stored = {str(number): tensor.cpu() for number, tensor in enumerate(self.tensors)}
        notes = {"progress": json.dumps(asdict(progress)), "identity": self.identity}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        aside = self.path.with_suffix(".partial")
        save_file(stored, aside, notes)
        aside.replace(self.path)

    def restore(self) -> TrainingProgress | None:
        """None, and nothing changed, if the file is missing, damaged or another run's."""
        try:
            with safe_open(self.path, "pt") as file:
                notes = file.metadata()
                if notes["identity"] != self.identity:
                    return None
                for number, tensor in enumerate(self.tensors):
                    tensor.copy_(file.get_tensor(str(number)))
        except (FileNotFoundError, SafetensorError):
            return None
        return TrainingProgress(**json.loads(notes["progress"]))
