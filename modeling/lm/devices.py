"""Choosing a device, and the arithmetic used on it."""

import fcntl
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch

from warehouse.errors import InputError

_SHARED_WIDTH = 100


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA, else MPS, else the CPU."""
    present = {
        "cuda": torch.cuda.device_count(),
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    if name == "auto":
        name = next(kind for kind, count in present.items() if count)
    kind, _, number = name.partition(":")
    if kind not in present or not (number or "0").isdecimal():
        raise InputError(f"Unknown device {name!r}. Use auto, cpu, cuda, cuda:N or mps.")
    if int(number or 0) >= present[kind]:
        raise InputError(
            f"Device {name} is not available: PyTorch {torch.__version__} finds {present[kind]} "
            f"{kind.upper()} device(s) here. Use --device cpu, or install a PyTorch build and a "
            "driver for your GPU."
        )
    return torch.device(kind, int(number or 0)) if kind == "cuda" else torch.device(kind)


@contextmanager
def reserved(name: str) -> Iterator[str]:
    """Wait until a GPU is free of this user's other trainings, and yield its name.

    `auto` and `cuda` take the first free one. The system frees it if the holder dies.
    """
    device = choose_device(name)
    if device.type == "cpu":
        yield "cpu"
        return
    gpus = {"mps": "mps"}
    if device.type == "cuda":
        numbers = [device.index] if ":" in name else range(torch.cuda.device_count())
        gpus = {f"cuda:{n}": str(torch.cuda.get_device_properties(n).uuid) for n in numbers}
    with first_free(gpus) as free:
        yield free


@contextmanager
def first_free(resources: Mapping[str, str]) -> Iterator[str]:
    """Hold one of `resources`, a map from a name to its identity on this machine."""
    while True:
        for name, identity in resources.items():
            path = Path(tempfile.gettempdir(), f"rpg-corpus-{os.getuid()}-{identity}.lock")
            with path.open("a") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield name
                return
        time.sleep(0.2)


@contextmanager
def threads_for(width: int) -> Iterator[None]:
    """One thread for a narrow network, whose operations are too short to share."""
    before = torch.get_num_threads()
    if width < _SHARED_WIDTH:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 products where the hardware has them; emulation would be slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    kind = "cuda" if device.type == "cuda" else "cpu"
    return torch.autocast(kind, torch.bfloat16, enabled=native, cache_enabled=False)


@contextmanager
def full_precision() -> Iterator[None]:
    """Keep cuDNN from rounding to TF32, so that a GPU scores as a CPU does."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield
