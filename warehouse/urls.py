"""Places outside this machine's disks, named by any URL that fsspec knows."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from warehouse.errors import InputError, RpgError

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(://|::)")


def is_url(place: str | os.PathLike[str] | None) -> bool:
    return bool(_URL.match(str(place)))


def url_path(url: str) -> Path:
    """A path whose methods go through fsspec. It is no `os.PathLike`, so open it to read it."""
    from upath import UPath

    try:
        path = UPath(url)
        path.fs  # noqa: B018 (this imports the protocol's package)
    except (ImportError, ValueError, OSError) as error:
        raise InputError(f"{url} cannot be opened: {error}") from error
    return cast(Path, path)


@contextmanager
def reaching(url: object) -> Iterator[None]:
    """Name the place in a failure. Each protocol's library has exceptions of its own."""
    try:
        yield
    except RpgError:
        raise
    except Exception as error:
        raise RpgError(
            f"{url} cannot be used: {str(error).rstrip('.') or type(error).__name__}. Check the "
            "address and your credentials."
        ) from error
