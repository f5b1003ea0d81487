"""Versioned artifacts: immutable folders, named by a hash of what they were made from.

artifacts/KIND/VERSION/manifest.json
artifacts/KIND/current -> VERSION
"""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from warehouse.errors import InputError, RpgError
from warehouse.files import flush, read_json, write_json
from warehouse.home import Home

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
CURRENT = "current"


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
        path = path.resolve()
        manifest = read_json(path / MANIFEST)
        if manifest is None:
            raise InputError(f"{path} is not an rpg-corpus artifact: it has no {MANIFEST}.")
        try:
            require_known_format(manifest["format_version"], FORMAT_VERSION, path)
            spec = Spec(*(manifest[key] for key in ("kind", "rule_version", "inputs", "settings")))
            checks = [Check(**check) for check in manifest["checks"]]
            outcome = Outcome(manifest["counts"], manifest["details"], checks)
            return cls(path, spec, outcome, manifest["version"], manifest["checksums"])
        except (KeyError, TypeError) as error:
            raise RpgError(f"{path / MANIFEST} is damaged: {error} is wrong or missing.") from error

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
        # Kept out of the manifest, so that the same inputs give the same bytes.
        return datetime.fromtimestamp((self.path / MANIFEST).stat().st_mtime, UTC)

    def damaged_files(self) -> list[str]:
        """The files that are missing or differ from their checksum."""
        return [
            name
            for name, expected in self.checksums.items()
            if not (self.path / name).is_file() or checksum(self.path / name) != expected
        ]


@dataclass(frozen=True)
class Store:
    """The artifacts of one home."""

    home: Home

    def kinds(self) -> list[str]:
        return sorted(path.name for path in self.home.artifacts.glob("*/"))

    def versions(self, kind: str) -> list[Artifact]:
        """Every version of `kind`, oldest first."""
        manifests = self.folder(kind).glob(f"[0-9a-f]*/{MANIFEST}")
        found = [Artifact.open(path.parent) for path in manifests if path.parent.name != CURRENT]
        return sorted(found, key=lambda artifact: artifact.published_at)

    def folder(self, kind: str) -> Path:
        return self.home.artifacts / kind

    def get(self, kind: str, version: str) -> Artifact | None:
        path = self.folder(kind) / version
        return Artifact.open(path) if (path / MANIFEST).exists() else None

    def current(self, kind: str) -> Artifact | None:
        return self.get(kind, CURRENT)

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
            self._remove_drafts(spec.kind)
            try:
                artifact = self.intact(spec) or self._build(spec, build)
                link = self.folder(spec.kind) / ".link"
                link.symlink_to(spec.version, target_is_directory=True)
                link.replace(self.folder(spec.kind) / CURRENT)
                flush(self.folder(spec.kind))
            finally:
                self._remove_drafts(spec.kind)
            return artifact

    def withdraw(self, kind: str, version: str) -> None:
        """Delete one version. Readers see all of it or none."""
        with self.lock(kind):
            self._remove_drafts(kind)
            link = self.folder(kind) / CURRENT
            if link.is_symlink() and link.readlink().name == version:
                link.unlink()
            self._set_aside(kind, version)
            self._remove_drafts(kind)

    def _build(self, spec: Spec, build: Callable[[Path], Outcome]) -> Artifact:
        draft = self.folder(spec.kind) / ".draft"
        draft.mkdir()
        outcome = build(draft)
        if not all(check.passed for check in outcome.checks):
            raise ChecksFailedError(spec.kind, outcome.checks)
        checksums = {path.relative_to(draft).as_posix(): checksum(path) for path in _files(draft)}
        manifest = {"format_version": FORMAT_VERSION, "version": spec.version}
        write_json(
            draft / MANIFEST, manifest | asdict(spec) | asdict(outcome) | {"checksums": checksums}
        )
        for path in draft.rglob("*"):
            flush(path)
        self._set_aside(spec.kind, spec.version)
        return Artifact.open(draft.rename(self.folder(spec.kind) / spec.version))

    def _set_aside(self, kind: str, version: str) -> None:
        with suppress(FileNotFoundError):
            (self.folder(kind) / version).rename(self.folder(kind) / ".withdrawn")

    def _remove_drafts(self, kind: str) -> None:
        """Clear what this or a killed writer left unfinished. The caller holds the lock."""
        for path in self.folder(kind).glob(".*"):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()


def _files(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.rglob("*")) if path.is_file())
