"""The checkpoints of unfinished trainings. Each stays until its run ends or it is pruned."""

from contextlib import suppress
from pathlib import Path

from warehouse.errors import BusyError
from warehouse.home import Home

_NAME = "[0-9a-f]" * 16 + ".*"  # the version, also of a file that a kill left half written


def checkpoint_path(work: Path, version: str) -> Path:
    """`work` is the folder of the model's kind."""
    return work / f"{version}.safetensors"


def prune_checkpoints(home: Home, *, dry_run: bool) -> dict[str, int]:
    """Delete those of the kinds that are not in training now, and give the size of each."""
    sizes = {}
    for kind in sorted({path.parent.name for path in home.work.glob(f"*/{_NAME}")}):
        with suppress(BusyError), home.lock(kind, wait=False):
            for path in sorted((home.work / kind).glob(_NAME)):
                if path.suffix in (".safetensors", ".partial", ".jsonl"):
                    sizes[f"checkpoint of {kind}/{path.stem}"] = path.stat().st_size
                    if not dry_run:
                        path.unlink()
    return sizes
