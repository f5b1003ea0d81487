"""While `rpg forget` is unfinished, nothing that the home has built may be read."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from warehouse.errors import InputError
from warehouse.files import read_json
from warehouse.home import Home


def marker(home: Home) -> Path:
    """Stands beside the artifacts, where a colleague who cannot read the forget list sees it."""
    return home.artifacts / ".forgetting"


def is_forgetting(home: Home) -> bool:
    with suppress(OSError):
        status = home.forget_list.stat()
        if _says_unfinished(home.forget_list, status.st_ino, status.st_mtime_ns):
            return True
    return marker(home).exists()


def refuse_while_forgetting(artifact_folder: Path) -> None:
    home = Home(artifact_folder.parent.parent.parent)
    if artifact_folder.parent.parent == home.artifacts:
        require_finished(home)


def require_finished(home: Home) -> None:
    if is_forgetting(home):
        raise InputError(
            f"A member's removal from {home.root} is unfinished, so nothing built there can be "
            "read yet. Its owner finishes it with `rpg forget`, or with any build."
        )


@lru_cache(maxsize=8)
def _says_unfinished(path: Path, *version: int) -> bool:
    stored = read_json(path)
    return isinstance(stored, dict) and stored.get("sparing") is not None
