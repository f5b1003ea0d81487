"""The home's secret, which keys the pseudonyms and the forget list and never leaves the home."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from warehouse.artifacts import Store
from warehouse.errors import InputError, RpgError
from warehouse.home import Home
from warehouse.releases.layout import RELEASE_KIND

KEY_FILE = "secret.key"
KEY_BYTES = 32
_CURE = (
    "Restore it from a backup: it keys the pseudonyms and the forget list. "
    "If there is none, `rpg new-key` gives every member a new pseudonym."
)


def pseudonym_key(home: Home) -> bytes:
    """The home's key, made on first use. One that was lost is never replaced unasked."""
    path = home.state / KEY_FILE
    if not path.exists():
        if _has_used_a_key(home):
            raise RpgError(f"{path} is missing, and this home has used it. {_CURE}")
        _make_key(path)
    with suppress(ValueError):
        key = bytes.fromhex(path.read_text(encoding="ascii"))
        if len(key) == KEY_BYTES:
            return key
    raise RpgError(f"{path} is damaged. {_CURE}")


def replace_lost_key(home: Home) -> None:
    """Make a key in place of one that is missing or damaged, and so new pseudonyms for all."""
    path = home.state / KEY_FILE
    try:
        pseudonym_key(home)
    except RpgError:
        if lists := _forget_lists(home):
            raise InputError(
                f"Only the lost key can read {' and '.join(lists)}, which keeps "
                "forgotten members out. Restore the key. Failing that, delete that, ask again "
                "for a new key, and repeat each `rpg forget` after the next crawl or import."
            ) from None
        path.unlink(missing_ok=True)
        _make_key(path)
    else:
        raise InputError(f"{path} is whole, so it stays.")


def _has_used_a_key(home: Home) -> bool:
    return bool(Store(home).stored(RELEASE_KIND) or _forget_lists(home))


def _forget_lists(home: Home) -> list[str]:
    return [str(path) for path in (home.forget_list, home.forget_list_copy) if path.exists()]


def _make_key(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".key-") as draft:
        draft.write(secrets.token_hex(KEY_BYTES) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        # A link never replaces a file, so two first users end up with the same key.
        with suppress(FileExistsError):
            os.link(draft.name, path)


def keyed_digest(key: bytes, purpose: str, value: str) -> str:
    return hmac.digest(key, f"{purpose}\0{value}".encode(), "sha256").hex()


def key_id(key: bytes) -> str:
    """A name for the key that is safe to publish."""
    return keyed_digest(key, "key", "")[:16]


def pseudonym(key: bytes, author_key: str) -> str:
    return "member-" + keyed_digest(key, "pseudonym", author_key)[:16]
