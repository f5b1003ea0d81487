"""What the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

import psutil

RPG = Path(sys.executable).with_name("rpg")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float


def measure(command: Sequence[str | Path], home: Path, exit_code: int = 0) -> Cost:
    """Run `command` on `home`. Memory is the peak of its processes' proportional set sizes."""
    sizes, ended = [0], Event()

    def watch() -> None:
        # Reading the sizes costs time too, so a long command is sampled less often.
        while not ended.wait(min(0.05 * len(sizes), 0.5)):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                sizes.append(sum(member.memory_full_info().pss for member in family))

    with tempfile.TemporaryFile("w+") as errors:
        before, start = os.times(), time.perf_counter()
        environment = os.environ | {"RPG_HOME": str(home)}
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        Thread(target=watch, daemon=True).start()
        failed = process.wait() != exit_code
        seconds, after = time.perf_counter() - start, os.times()
        ended.set()
        if failed:
            errors.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return Cost(seconds, cpu, max(sizes) / 1e9)


def shared_folder() -> Path:
    """Where the evaluation data is expected: RPG_SHARED, else `shared` beside the checkout."""
    return Path(os.environ.get("RPG_SHARED") or Path(__file__).resolve().parents[2] / "shared")


def shared() -> Path:
    """The evaluation data, which is not part of the project."""
    if not (shared_folder() / "data").is_dir():
        raise SystemExit(f"No evaluation data in {shared_folder()}. Set RPG_SHARED to its folder.")
    return shared_folder()
