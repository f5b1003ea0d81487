"""The home's secret, which keys the pseudonyms and the forget list and never leaves the home."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress

from warehouse.errors import RpgError
from warehouse.home import Home

KEY_FILE = "secret.key"
KEY_BYTES = 32


def pseudonym_key(home: Home) -> bytes:
    """The home's key, made on first use."""
    path = home.state / KEY_FILE
    if not path.exists():
        home.state.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=home.state, prefix=".key-") as draft:
            draft.write(secrets.token_hex(KEY_BYTES) + "\n")
            draft.flush()
            os.fsync(draft.fileno())
            # A link never replaces a file, so two first users end up with the same key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    with suppress(ValueError):
        key = bytes.fromhex(path.read_text(encoding="ascii"))
        if len(key) == KEY_BYTES:
            return key
    raise RpgError(
        f"{path} is damaged. Restore it from a backup: it keys the pseudonyms and the forget list."
    )


def keyed_digest(key: bytes, purpose: str, value: str) -> str:
    return hmac.digest(key, f"{purpose}\0{value}".encode(), "sha256").hex()


def key_id(key: bytes) -> str:
    """A name for the key that is safe to publish."""
    return keyed_digest(key, "key", "")[:16]
