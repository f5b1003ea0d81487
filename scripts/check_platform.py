"""Say before anything is installed whether the dependencies have wheels for this machine.

`make` runs this with whatever Python it is given, so it keeps to the syntax of Python 3.6.
"""

import importlib.util
import platform
import sys

OLDEST_PYTHON = (3, 11)
# gensim has no wheel for a newer one, and does not compile there.
NEWEST_PYTHON = (3, 13)
# These are the bounds of PyTorch's wheels.
OLDEST_GLIBC = (2, 28)
OLDEST_MACOS = (14,)
LINUX_PROCESSORS = ("x86_64", "aarch64")
# What a Python that was built for macOS 10 reports on any later one.
UNKNOWN_MACOS = "10.16"


def numbers(version: str) -> "tuple[int, ...]":
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


def obstacle(python: str, system: str, processor: str, release: str) -> "str | None":
    """Why the install would fail. `release` is that of macOS, or on Linux that of glibc."""
    if not OLDEST_PYTHON <= numbers(python) <= NEWEST_PYTHON:
        return (
            "rpg-corpus needs Python {}.{} to {}.{}".format(*OLDEST_PYTHON, *NEWEST_PYTHON)
            + f", and this is {python}. Name another: make PYTHON=python3.12 ..."
        )
    if system == "Linux":
        if processor in LINUX_PROCESSORS and numbers(release) >= OLDEST_GLIBC:
            return None
        found = f"{processor} with " + (f"glibc {release}" if release else "another C library")
    elif system == "Darwin":
        if processor == "arm64" and (release == UNKNOWN_MACOS or numbers(release) >= OLDEST_MACOS):
            return None
        found = f"macOS {release} with a Python for {processor}"
    else:
        found = system
    return (
        "rpg-corpus needs 64-bit Linux with glibc {}.{} or newer".format(*OLDEST_GLIBC)
        + f", or macOS {OLDEST_MACOS[0]} or newer on Apple silicon, and this is {found}. "
        "Use a Linux container (docs/deployment.md), or WSL on Windows."
    )


def main() -> "str | None":
    library, library_release = platform.libc_ver()
    release = platform.mac_ver()[0] or (library_release if library == "glibc" else "")
    found = obstacle(platform.python_version(), platform.system(), platform.machine(), release)
    if not found and not importlib.util.find_spec("ensurepip"):
        return "This Python cannot make a .venv. On Debian and Ubuntu: apt install python3-venv"
    return found


if __name__ == "__main__":
    sys.exit(main())
