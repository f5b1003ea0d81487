"""The one folder that holds all of a user's state."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from warehouse.errors import BusyError, InputError

HOME_VARIABLE = "RPG_HOME"
# One slash is enough, as pathlib drops the second.
_URL = re.compile(r"[A-Za-z][\w+.-]+:/")


@dataclass(frozen=True)
class Home:
    """Names a home's folders. Whoever writes to one creates it."""

    root: Path

    @classmethod
    def resolve(cls, path: str | os.PathLike[str] | None = None) -> "Home":
        """The home at `path`, else at RPG_HOME, else at ./rpg-data."""
        named = os.fspath(path or os.environ.get(HOME_VARIABLE) or "rpg-data")
        if _URL.match(named):
            raise InputError(
                f"The home cannot be at a URL such as {named.partition(':')[0]}://, since it needs "
                "a disk's locks and links. Name a folder; `rpg export` can write to object storage."
            )
        try:
            root = Path(named).expanduser().resolve()
            str(root).encode()
        except UnicodeError:
            raise InputError(f"The home's path {named!a} is not UTF-8. Name another.") from None
        except (RuntimeError, ValueError) as error:
            raise InputError(f"The home {named!r} cannot be used: {error}") from None
        if file := next((each for each in (root, *root.parents) if each.is_file()), None):
            raise InputError(
                f"{file} is a file, so it cannot hold a home. Name a folder with --home."
            )
        return cls(root)

    @property
    def settings_file(self) -> Path:
        return self.root / "rpg.toml"

    @property
    def raw(self) -> Path:
        """Delta tables, one folder a source."""
        return self.root / "raw"

    @property
    def archive(self) -> Path:
        """Crawled pages."""
        return self.root / "archive"

    @property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    @property
    def state(self) -> Path:
        """Small files that cannot be rebuilt, such as the split ledger and the pseudonym key."""
        return self.root / "state"

    @property
    def forget_list(self) -> Path:
        return self.state / "forgotten.json"

    @property
    def forget_list_copy(self) -> Path:
        """Outside state/, so that restoring an older one brings nobody back."""
        return self.root / ".forgotten.json"

    @property
    def work(self) -> Path:
        """Progress of unfinished jobs, such as training checkpoints."""
        return self.root / "work"

    @property
    def cache(self) -> Path:
        """Anything here may be deleted at the cost of time alone."""
        return self.root / "cache"

    @property
    def dagster(self) -> Path:
        return self.root / "dagster"

    def lock_file(self, name: str) -> Path:
        return self.root / "locks" / f"{name}.lock"

    @contextmanager
    def lock(self, name: str, *, wait: bool = True, quiet: bool = False) -> Iterator[None]:
        """Be the only process that does `name` here. The system frees it if the holder dies."""
        from filelock import FileLock, Timeout

        self.lock_file(name).parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.lock_file(name))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            busy = f"Another process is working on {name} in {self.root}."
            if not wait:
                raise BusyError(f"{busy} Try again when it has finished.") from None
            if not quiet:
                print(f"{busy} Waiting for it.", file=sys.stderr)
            lock.acquire()
        try:
            self.keep_private()
            yield
        finally:
            self.keep_private()
            lock.release()

    def keep_private(self) -> None:
        """Close what holds handles and unmasked text, if every user of the machine can read it.

        Access that the owner gave to a group alone stays.
        """
        files = [*self.state.glob("crawl.sqlite*"), self.forget_list, self.forget_list_copy]
        for path in (self.raw, self.archive, self.cache, self.dagster, *files):
            with suppress(OSError):  # It is not there yet, or it is another user's.
                if (mode := path.stat().st_mode) & stat.S_IRWXO:
                    path.chmod(mode & ~(stat.S_IRWXG | stat.S_IRWXO))
