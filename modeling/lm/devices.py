"""Choosing a device, and the arithmetic used on it."""

import fcntl
import logging
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch

from warehouse.errors import InputError

_SHARED_WIDTH = 100
_log = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    """`auto` is a CUDA device that works, else MPS, else the CPU."""
    present = {
        "cuda": [torch.device("cuda", number) for number in range(torch.cuda.device_count())],
        "mps": [torch.device("mps")] * torch.backends.mps.is_available(),
        "cpu": [torch.device("cpu")],
    }
    if name == "auto":
        for device in (*present["cuda"], *present["mps"]):
            if (fault := _fault(device)) is None:
                return device
            _log.warning("Not using %s, on which PyTorch fails: %s", device, fault)
        return torch.device("cpu")
    kind, _, number = name.partition(":")
    if kind not in present or not (number or "0").isdecimal():
        raise InputError(f"Unknown device {name!r}. Use auto, cpu, cuda, cuda:N or mps.")
    candidates = present[kind][int(number) : int(number) + 1] if number else present[kind]
    cause = f"finds {len(present[kind])} {kind.upper()} device(s) here"
    for device in candidates:
        if (fault := _fault(device)) is None:
            return device
        cause = f"fails on it ({fault})"
    raise InputError(
        f"Device {name} is not available: PyTorch {torch.__version__} {cause}. Use --device cpu, "
        "or install a PyTorch build and a driver for your GPU."
    )


def _fault(device: torch.device) -> str | None:
    """Why a kernel will not run. PyTorch also counts a GPU whose driver or card is too old."""
    try:
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0]
    return None


@contextmanager
def reserved(name: str) -> Iterator[str]:
    """Wait until a GPU is free of this user's other trainings, and yield its name.

    `auto` and `cuda` take the first free one that works. The system frees it if the holder dies.
    """
    device = choose_device(name)
    if device.type == "cpu":
        yield "cpu"
        return
    gpus = {"mps": "mps"}
    if device.type == "cuda":
        numbers = [device.index] if ":" in name else range(device.index, torch.cuda.device_count())
        gpus = {f"cuda:{n}": str(torch.cuda.get_device_properties(n).uuid) for n in numbers}
    while True:
        with first_free(gpus) as free:
            # Tried only now, because that leaves a context on the GPU.
            if free == str(device) or _fault(torch.device(free)) is None:
                yield free
                return
        del gpus[free]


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


def mixed_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    """bfloat16 products where the hardware has them; emulation would be slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    kind = "cuda" if device.type == "cuda" else "cpu"
    return torch.autocast(kind, torch.bfloat16, enabled=wanted and native, cache_enabled=False)


@contextmanager
def full_precision() -> Iterator[None]:
    """Keep cuDNN from rounding to TF32, so that a GPU scores as a CPU does."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield
