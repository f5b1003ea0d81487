"""Find the cause behind a library's error, so that the user gets it and not a traceback."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from warehouse.artifacts import REBUILD_OR_RESTORE, Store, find_damage
from warehouse.errors import RpgError
from warehouse.home import Home

_NO_ROOM = "Free some space, or use `rpg prune`; what was stored before is whole."
_ADVICE = {
    errno.ENOSPC: _NO_ROOM,
    errno.EDQUOT: _NO_ROOM,
    errno.EFBIG: "The disk, or `ulimit -f`, allows no larger file.",
    errno.EACCES: "Check its permissions, or choose another folder; for the home, use --home.",
    errno.EROFS: "Choose a folder that you can write to; for the home, use --home.",
    errno.EMFILE: "Raise the limit with `ulimit -n`.",
}
# With less room than this, a failed write has one likely cause whatever the library calls it.
_FULL_BYTES = 1 << 20
_PLAIN = (RpgError, BrokenPipeError, KeyboardInterrupt, SystemExit, GeneratorExit)


@contextmanager
def explained(home: Home, *passing: type[BaseException]) -> Iterator[None]:
    """Turn an error that the disk or a damaged file caused into an RpgError. Bugs pass."""
    try:
        yield
    except BaseException as error:  # A panic in a library written in Rust is no Exception.
        if not isinstance(error, _PLAIN + passing) and (cause := diagnose(error, home)):
            raise RpgError(cause) from error
        raise


def diagnose(error: BaseException, home: Home) -> str | None:
    """The cause and the cure, if they lie outside the program."""
    if isinstance(error, OSError) and error.errno in _ADVICE:
        return f"{error}. {_ADVICE[error.errno]}"
    # Libraries pass the system's words on inside errors of their own.
    told = " ".join(map(str, _chain(error)))
    for number, advice in _ADVICE.items():
        if os.strerror(number) in told:
            return f"{os.strerror(number)}. {advice}"
    if isinstance(error, MemoryError | BrokenExecutor):
        return "Memory ran out, or a worker was killed. Free some, or lower pipeline.workers."
    if _is_full(home.root):
        return f"The disk of {home.root} is full. {_NO_ROOM}"
    if damaged := _damaged_file(Store(home)):
        return f"{damaged} is damaged or missing. {REBUILD_OR_RESTORE} `rpg verify` lists all."
    if isinstance(error, OSError):
        return f"{error}."
    if fault := re.search(r"(?im)^(parquet:|.*(?:parquet (?:magic|file size)|thrift)).*", told):
        return f"A Parquet file is damaged ({fault[0].strip()}). Restore it from a backup."
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _is_full(folder: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(folder).free < _FULL_BYTES
    return False


def _damaged_file(store: Store) -> Path | None:
    """One file that differs from its checksum, of a current version if there is such a one."""
    with suppress(OSError, RpgError):
        current = {each.version for each in map(store.earlier, store.kinds()) if each}
        folders = sorted(store.folders(), key=lambda folder: folder.name not in current)
        for folder, files in find_damage(folders):
            return folder / files[0]
    return None
