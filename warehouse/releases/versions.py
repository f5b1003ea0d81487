"""Find stored versions, trace what they were built from, and choose which can go."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from warehouse.artifacts import CURRENT, MANIFEST, Artifact, Store, find_damage
from warehouse.errors import InputError
from warehouse.files import files_in
from warehouse.releases.layout import RELEASE_KIND

PREVIOUS = "previous"


def find_release(store: Store, name: str) -> Artifact:
    """A release by `current`, `previous`, the start of its version, or its folder."""
    release = find(store, RELEASE_KIND, name)
    if release.kind != RELEASE_KIND:
        raise InputError(f"{name} holds {release.kind}, not a corpus release.")
    return release


def find_any(store: Store, name: str) -> Artifact:
    """By KIND, KIND/VERSION, or anything that names a release or a folder."""
    kind, _, version = name.partition("/")
    if kind in store.kinds():
        return find(store, kind, version or "current")
    found = [each for each in everything(store) if each.version.startswith(name)]
    if len(found) == 1:
        return found[0]
    try:
        return find(store, RELEASE_KIND, name)
    except InputError as error:
        kinds = f" The kinds are {', '.join(store.kinds())}." if store.kinds() else ""
        raise InputError(f"{error}{kinds}") from None


def find(store: Store, kind: str, name: str) -> Artifact:
    if name not in (CURRENT, PREVIOUS) and (Path(name) / MANIFEST).is_file():
        return Artifact.open(Path(name))
    current = store.current(kind)
    if name == CURRENT and current:
        return current
    versions = store.versions(kind)
    if not versions or name == CURRENT:
        raise InputError(f"There is no current {kind} in {store.home.root}. Run `rpg build`.")
    if name == PREVIOUS:
        found = [each for each in versions if each != current][-1:]
    else:
        found = [each for each in versions if name and each.version.startswith(name)]
    if len(found) != 1:
        how_many = "more than one" if found else "no"
        raise InputError(
            f"{name!r} names {how_many} {kind} in {store.home.root}. "
            f"The versions are {', '.join(each.version for each in versions)}."
        )
    return found[0]


def everything(store: Store) -> list[Artifact]:
    return [artifact for kind in store.kinds() for artifact in store.versions(kind)]


def label(artifact: Artifact) -> str:
    return f"{artifact.kind}/{artifact.version}"


def lineage(store: Store, artifacts: Iterable[Artifact]) -> list[Artifact]:
    """The artifacts, then all stored ones that they were built from, nearest first."""
    found = list({label(artifact): artifact for artifact in artifacts}.values())
    seen = set(map(label, found))
    for artifact in found:
        for kind, version in artifact.spec.inputs.items():
            if f"{kind}/{version}" not in seen and (source := store.get(kind, version)):
                seen.add(label(source))
                found.append(source)
    return found


def prunable(store: Store, keep: int, pinned: str | None) -> list[Artifact]:
    """What can go, each before what it was built from, so that stopping midway breaks nothing.

    Each kind keeps its current version and its `keep` newest. The pinned release stays, and so
    does whatever a kept artifact was built from.
    """
    kept = [store.get(RELEASE_KIND, pinned) if pinned else None]
    for kind in store.kinds():
        kept += [store.current(kind), *store.versions(kind)[::-1][:keep]]
    needed = set(map(label, lineage(store, filter(None, kept))))
    unneeded = [artifact for artifact in everything(store) if label(artifact) not in needed]
    return sorted(unneeded, key=lambda artifact: -len(lineage(store, [artifact])))


def prune(
    store: Store, keep: int, pinned: str | None, only: Collection[str] | None = None
) -> dict[str, int]:
    """Delete what is `prunable`, or `only` those of its labels, and say what each freed."""
    doomed = [a for a in prunable(store, keep, pinned) if only is None or label(a) in only]
    freed = bytes_freed(doomed)
    for artifact in doomed:
        store.withdraw(artifact.kind, artifact.version)
    return freed


def bytes_freed(artifacts: Iterable[Artifact]) -> dict[str, int]:
    """What deleting them in this order frees. A shared file goes with the last of its names."""
    gone: Counter[int] = Counter()
    freed = {}
    for artifact in artifacts:
        freed[label(artifact)] = 0
        for name in files_in(artifact.path):
            status = (artifact.path / name).stat()
            gone[status.st_ino] += 1
            freed[label(artifact)] += status.st_size * (gone[status.st_ino] == status.st_nlink)
    return freed


def verify(folders: Sequence[Path]) -> dict[str, list[str]]:
    """By version, the files that are missing, changed, or not in its manifest."""
    damage, found = dict(find_damage(folders)), {}
    for folder in folders:
        name, files = f"{folder.parent.name}/{folder.name}", damage.get(folder, [])
        if files != [MANIFEST]:
            artifact = Artifact.open(folder)
            name, files = label(artifact), files + _stray_tables(artifact)
        if files:
            found[name] = files
    return found


def _stray_tables(artifact: Artifact) -> list[str]:
    """Parquet files that the manifest does not list, which readers would take for rows."""
    tables = (name for name in files_in(artifact.path) if name.endswith(".parquet"))
    return [name for name in tables if name not in artifact.checksums]
