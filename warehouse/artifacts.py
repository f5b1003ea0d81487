"""Versioned artifacts: immutable folders, named by a hash of what they were made from.

artifacts/KIND/VERSION/manifest.json
artifacts/KIND/current -> VERSION
artifacts/KIND/.published.json: when each version was published
"""

import errno
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from warehouse.errors import InputError, RpgError
from warehouse.files import files_in, flush, link_or_copy, read_json, write_json
from warehouse.home import Home
from warehouse.unfinished import refuse_while_forgetting

# Since 2, a table may have a file for each split, and a character need not have a sheet.
FORMAT_VERSION = 2
MANIFEST = "manifest.json"
CURRENT = "current"
REBUILD_OR_RESTORE = (
    "`rpg run` rebuilds a current version; restore an older one, or delete its folder."
)
_PUBLISHED = ".published.json"
_VERSION = re.compile(r"[0-9a-f]{16}")
_DRAFT, _LINK, _WITHDRAWN = _UNFINISHED = (".draft", ".link", ".withdrawn")


def digest(value: Any) -> str:
    """A short hash of a JSON value, the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_known_format(found: int, known: int, path: Path) -> None:
    if found > known:
        raise InputError(
            f"{path} has format version {found}, and this rpg-corpus reads up to {known}. "
            "Upgrade rpg-corpus to open it."
        )


@dataclass(frozen=True)
class Spec:
    """All that decides an artifact's content.

    `inputs` maps an upstream artifact's kind to its version, or any other name to a content hash.
    """

    kind: str
    rule_version: int
    inputs: Mapping[str, str]
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def version(self) -> str:
        return digest(asdict(self))


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    message: str


@dataclass(frozen=True)
class Outcome:
    """What a build reports. `counts` are plotted over time; `details` is any JSON."""

    counts: Mapping[str, int | float] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    checks: Sequence[Check] = ()


class ChecksFailedError(RpgError):
    def __init__(self, kind: str, checks: Sequence[Check]) -> None:
        super().__init__(kind, checks)
        self.kind = kind
        self.checks = checks

    def __str__(self) -> str:
        failed = "; ".join(f"{c.name}: {c.message}" for c in self.checks if not c.passed)
        return f"The new {self.kind} failed a check and was not published. {failed}"


@dataclass(frozen=True)
class Artifact:
    path: Path
    spec: Spec
    outcome: Outcome
    version: str
    checksums: Mapping[str, str]

    @classmethod
    def open(cls, path: Path) -> "Artifact":
        # Resolved, so that a reader of `current` keeps its version while another is published.
        refuse_while_forgetting(path.resolve())
        return cls.read(path.resolve())

    @classmethod
    def read(cls, path: Path) -> "Artifact":
        """The artifact at exactly this path, which may be a URL's."""
        manifest = read_json(path / MANIFEST, cure=REBUILD_OR_RESTORE)
        if manifest is None:
            raise InputError(f"{path} is not an rpg-corpus artifact: it has no {MANIFEST}.")
        try:
            require_known_format(manifest["format_version"], FORMAT_VERSION, path)
            spec = Spec(*(manifest[key] for key in ("kind", "rule_version", "inputs", "settings")))
            checks = [Check(**check) for check in manifest["checks"]]
            outcome = Outcome(manifest["counts"], manifest["details"], checks)
            return cls(path, spec, outcome, manifest["version"], manifest["checksums"])
        except (KeyError, TypeError) as error:
            raise RpgError(
                f"{path / MANIFEST} is damaged: {error} is wrong or missing. {REBUILD_OR_RESTORE}"
            ) from error

    @property
    def kind(self) -> str:
        return self.spec.kind

    @property
    def counts(self) -> Mapping[str, int | float]:
        return self.outcome.counts

    @property
    def details(self) -> Mapping[str, Any]:
        return self.outcome.details

    @property
    def published_at(self) -> datetime:
        # Kept out of the manifest, so that the same inputs give the same bytes, and not left to
        # the file's time, which a copy loses.
        with suppress(RpgError, LookupError, TypeError, ValueError):
            return datetime.fromisoformat(read_json(self.path.parent / _PUBLISHED)[self.version])
        return datetime.fromtimestamp((self.path / MANIFEST).stat().st_mtime, UTC)

    def damaged_files(self, among: Iterable[str] | None = None) -> list[str]:
        """The files, of all or of those named, that are missing or differ from their checksum."""
        return [
            name
            for name in (self.checksums if among is None else among)
            if not (self.path / name).is_file()
            or checksum(self.path / name) != self.checksums.get(name)
        ]


def find_damage(folders: Iterable[Path]) -> Iterator[tuple[Path, list[str]]]:
    """Each damaged version with its damaged files. A file that versions share is read once."""
    whole: set[tuple[int, int, str]] = set()
    for folder in folders:
        try:
            artifact = Artifact.open(folder)
        except InputError:
            if (folder / MANIFEST).exists():
                raise
            yield folder, [MANIFEST]
            continue
        except RpgError:
            yield folder, [MANIFEST]
            continue
        damaged = []
        for name, expected in artifact.checksums.items():
            file = (*_identity(folder / name), expected) if (folder / name).is_file() else None
            if file and (file in whole or checksum(folder / name) == expected):
                whole.add(file)
            else:
                damaged.append(name)
        if damaged:
            yield folder, damaged


@dataclass(frozen=True)
class Store:
    """The artifacts of one home. Whatever else lies in their folder is not ours, and stays."""

    home: Home

    def kinds(self) -> list[str]:
        return sorted(
            folder.name
            for folder in self.home.artifacts.glob("*/")
            if self.stored(folder.name) or any((folder / name).exists() for name in _UNFINISHED)
        )

    def stored(self, kind: str) -> list[str]:
        """The name of every version of `kind`, damaged ones too."""
        names = (path.name for path in self.folder(kind).glob("*/"))
        return sorted(filter(_VERSION.fullmatch, names))

    def folders(self) -> list[Path]:
        """The folder of every version of every kind."""
        return [self.folder(kind) / name for kind in self.kinds() for name in self.stored(kind)]

    def versions(self, kind: str) -> list[Artifact]:
        """Every version of `kind`, oldest first."""
        found = filter(None, (self.get(kind, version) for version in self.stored(kind)))
        return sorted(found, key=lambda artifact: artifact.published_at)

    def folder(self, kind: str) -> Path:
        return self.home.artifacts / kind

    def get(self, kind: str, version: str) -> Artifact | None:
        path = self.folder(kind) / version
        return Artifact.open(path) if (path / MANIFEST).exists() else None

    def current(self, kind: str) -> Artifact | None:
        found = self.get(kind, CURRENT)
        if found and found.path.name == CURRENT:  # A copy of the home followed the link.
            return self.get(kind, found.version) or found
        return found

    def earlier(self, kind: str) -> Artifact | None:
        """The version that a new one may share files with: the current one, if it opens."""
        with suppress(RpgError):
            return self.current(kind)
        return None

    def intact(self, spec: Spec) -> Artifact | None:
        """The artifact for `spec`, unless it is missing or damaged."""
        try:
            artifact = self.get(spec.kind, spec.version)
        except InputError:
            raise
        except RpgError:
            return None
        return artifact if artifact and not artifact.damaged_files() else None

    def lock(self, kind: str) -> AbstractContextManager[None]:
        """Held while `kind` is built or withdrawn."""
        return self.home.lock(kind)

    def publish(self, spec: Spec, build: Callable[[Path], Outcome]) -> Artifact:
        """Make `spec` the current version, calling `build(folder)` only if it is not stored yet."""
        with self.lock(spec.kind):
            self.folder(spec.kind).mkdir(parents=True, exist_ok=True)
            self._tidy(spec.kind)
            try:
                with self._making_current(spec.kind, spec.version):
                    artifact = self.intact(spec) or self._build(spec, build)
            finally:
                self._remove_drafts(spec.kind)
            return artifact

    def withdraw(self, kind: str, version: str) -> None:
        """Delete one version. Readers see all of it or none."""
        with self.lock(kind):
            self._tidy(kind)
            self._delete(kind, version)

    def settle(self, kind: str) -> None:
        """Wait for a build of `kind` to end, and clear what a killed one left."""
        with self.lock(kind):
            self._tidy(kind)

    def clear_superseded(self, kind: str) -> None:
        """Delete all but the current version of a kind that can always be built again."""
        with self.lock(kind):
            self._tidy(kind)
            current = (self.folder(kind) / CURRENT).resolve().name
            for version in self.stored(kind):
                if version != current:
                    self._delete(kind, version)

    def _build(self, spec: Spec, build: Callable[[Path], Outcome]) -> Artifact:
        draft = self.folder(spec.kind) / _DRAFT
        draft.mkdir()
        outcome = build(draft)
        if not all(check.passed for check in outcome.checks):
            raise ChecksFailedError(spec.kind, outcome.checks)
        checksums = _seal(draft, self.earlier(spec.kind))
        manifest = {"format_version": FORMAT_VERSION, "version": spec.version}
        write_json(
            draft / MANIFEST, manifest | asdict(spec) | asdict(outcome) | {"checksums": checksums}
        )
        for folder, _, _ in os.walk(draft):
            flush(Path(folder))
        self._set_aside(spec.kind, spec.version)
        self._record_publication(spec)
        return Artifact.open(draft.rename(self.folder(spec.kind) / spec.version))

    def _record_publication(self, spec: Spec) -> None:
        path, times = self.folder(spec.kind) / _PUBLISHED, {}
        with suppress(RpgError, TypeError, ValueError):
            times = dict(read_json(path))
        stored = self.stored(spec.kind)
        for version in set(stored) - times.keys():
            with suppress(RpgError):
                older = Artifact.open(self.folder(spec.kind) / version)
                times[version] = older.published_at.isoformat()
        times = {version: times[version] for version in stored if version in times}
        write_json(path, times | {spec.version: datetime.now(UTC).isoformat()})

    @contextmanager
    def _making_current(self, kind: str, version: str) -> Iterator[None]:
        """The link is made first, so that a disk that has none is known before any work."""
        link = self.folder(kind) / _LINK
        try:
            link.symlink_to(version, target_is_directory=True)
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
                raise
            raise InputError(
                f"The disk of {self.home.root} has no symbolic links, which a home needs. "
                "Keep the home on another, and export to this one."
            ) from error
        yield
        link.replace(self.folder(kind) / CURRENT)
        flush(self.folder(kind))

    def _delete(self, kind: str, version: str) -> None:
        link = self.folder(kind) / CURRENT
        if link.is_symlink() and link.readlink().name == version:
            link.unlink()
        if _VERSION.fullmatch(version):
            self._set_aside(kind, version)
        self._remove_drafts(kind)

    def _set_aside(self, kind: str, name: str) -> None:
        with suppress(FileNotFoundError):
            (self.folder(kind) / name).rename(self.folder(kind) / _WITHDRAWN)

    def _tidy(self, kind: str) -> None:
        """Undo what a kill left, or a copy that followed links. The caller holds the lock."""
        self._remove_drafts(kind)
        copied = self.folder(kind) / CURRENT
        if copied.is_symlink() or not copied.is_dir():
            return
        current = self.earlier(kind)
        if current and current.version not in self.stored(kind):
            copied.rename(copied.with_name(current.version))
        with self._making_current(kind, current.version) if current else nullcontext():
            self._set_aside(kind, CURRENT)
        self._remove_drafts(kind)

    def _remove_drafts(self, kind: str) -> None:
        for name in _UNFINISHED:
            path = self.folder(kind) / name
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def _seal(draft: Path, earlier: Artifact | None) -> dict[str, str]:
    """Force the draft's files to disk, and return their checksums.

    A file that the earlier version holds too, under any name, is stored once.
    """
    old = (
        {earlier.path / name: known for name, known in earlier.checksums.items()} if earlier else {}
    )
    held = {known: path for path, known in old.items() if path.is_file()}
    linked = {_identity(path): known for path, known in old.items() if path.is_file()}
    checksums = {}
    for name in files_in(draft):
        path = draft / name
        if known := linked.get(_identity(path)):
            checksums[name] = known
            continue
        checksums[name] = found = checksum(path)
        if found in held and checksum(held[found]) == found:
            path.unlink()
            link_or_copy(held[found], path)
        flush(path)
    return checksums


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino
