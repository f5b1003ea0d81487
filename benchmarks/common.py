"""What the benchmarks share."""

import os
from pathlib import Path


def shared_folder() -> Path:
    """Where the evaluation data is expected: RPG_SHARED, else `shared` beside the checkout."""
    return Path(os.environ.get("RPG_SHARED") or Path(__file__).resolve().parents[2] / "shared")


def shared() -> Path:
    """The evaluation data, which is not part of the project."""
    if not (shared_folder() / "data").is_dir():
        raise SystemExit(f"No evaluation data in {shared_folder()}. Set RPG_SHARED to its folder.")
    return shared_folder()
