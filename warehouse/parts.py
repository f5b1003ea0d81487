"""Artifacts made of parts, so that a new version costs the work and the disk of what changed.

A part is a run of whole stories. Its files have its name somewhere in their path, as in
`part-00003/texts.parquet` or `posts.parquet/test-part-00003.parquet`. `parts.json` records each
part's key, files and result. A part whose key is in the earlier version is linked from there.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from warehouse.artifacts import Artifact, digest
from warehouse.errors import RpgError
from warehouse.files import files_in, link_or_copy, read_json

INDEX = "parts.json"
_NAME = re.compile(r"part-\d{5,}")
# Stands for the part's name in the index, since the part may have another number next time.
_ANY = "part-*"


def part_name(number: int) -> str:
    return f"part-{number:05}"


def cut(ids: Sequence[str], sizes: Iterable[int], limit: int) -> list[range]:
    """Cut items into runs of at most `limit` in size; a larger item stands alone.

    A run that is too large is cut before the id with the least hash, again and again. So adding,
    growing or removing an item moves no cut that is further than `limit` from it.
    """
    ends, ranks = [0, *accumulate(sizes)], list(map(digest, ids))
    runs, waiting = [], [range(len(ids))]
    while waiting:
        run = waiting.pop()
        if len(run) <= 1 or ends[run.stop] - ends[run.start] <= limit:
            runs.append(run)
        else:
            middle = min(run[1:], key=ranks.__getitem__)
            waiting += range(middle, run.stop), range(run.start, middle)
    return runs


def part_digests(artifact: Artifact, under: str | tuple[str, ...] = "") -> dict[str, str]:
    """A hash of each part's files, or of those whose path starts with `under`, to use in keys.

    An artifact that has no parts gives none.
    """
    checksums: dict[str, dict[str, str]] = defaultdict(dict)
    for path, checksum in artifact.checksums.items():
        if name := _part_of(path):
            files = checksums[name]
            if path.startswith(under):
                files[_NAME.sub(_ANY, path)] = checksum
    return {name: digest(checksums[name]) for name in sorted(checksums)}


def part_keys(artifact: Artifact) -> dict[str, str]:
    """The hash of each part's key, for the key of a part that is made from it."""
    return {name: part["key"] for name, part in _index(artifact).items()}


def part_results(artifact: Artifact) -> dict[str, Any]:
    return {name: part["result"] for name, part in _index(artifact).items()}


def require_whole(artifact: Artifact, parts: Collection[str]) -> None:
    """Damage in an input would pass unseen into a part, and from there into every later version."""
    files = [path for path in artifact.checksums if _part_of(path) in parts]
    for path in artifact.damaged_files(files):
        raise RpgError(f"{artifact.path / path} is damaged. Materialise {artifact.kind} again.")


def build_parts(
    folder: Path,
    earlier: Artifact | None,
    keys: Mapping[str, Any],
    build: Callable[[list[str]], Iterable[Any]],
) -> dict[str, Any]:
    """Fill `folder` with the parts named in `keys`, and return each one's result.

    A key is a JSON value that covers all that the part's files and result depend on: content,
    settings and rules, but not the part's name. `build(names)` writes the parts that `earlier`
    does not hold whole, and returns a JSON value for each.
    """
    hashed = {name: digest([key, _writers()]) for name, key in keys.items()}
    results = _link_unchanged(earlier, folder, hashed) if earlier else {}
    if changed := [name for name in keys if name not in results]:
        results |= zip(changed, build(changed), strict=True)
    files = defaultdict(list)
    for path in files_in(folder):
        files[_part_of(path)].append(_NAME.sub(_ANY, path))
    index = {
        name: {"key": key, "files": files[name], "result": results[name]}
        for name, key in hashed.items()
    }
    text = json.dumps(index, separators=(",", ":"))
    (folder / INDEX).write_text(text, encoding="utf-8")
    # Through JSON, so that a new result looks just like one that was kept.
    return {name: part["result"] for name, part in json.loads(text).items()}


def _part_of(path: str) -> str:
    found = _NAME.search(path)
    return found[0] if found else ""


def _index(artifact: Artifact) -> dict[str, Any]:
    if INDEX not in artifact.checksums or artifact.damaged_files([INDEX]):
        raise RpgError(
            f"{artifact.path} is damaged, or from an earlier rpg-corpus. "
            f"Materialise {artifact.kind} again."
        )
    return dict(read_json(artifact.path / INDEX))


def _link_unchanged(earlier: Artifact, folder: Path, keys: Mapping[str, str]) -> dict[str, Any]:
    try:
        stored = {part["key"]: (name, part) for name, part in _index(earlier).items()}
    except RpgError:
        return {}
    results = {}
    for name, key in keys.items():
        if key not in stored:
            continue
        old_name, part = stored[key]
        paths = {path.replace(_ANY, old_name): path.replace(_ANY, name) for path in part["files"]}
        if not earlier.damaged_files(paths):
            for old, new in paths.items():
                link_or_copy(earlier.path / old, folder / new)
            results[name] = part["result"]
    return results


def _writers() -> list[str]:
    """Another version of these libraries may write other bytes, and other hashes of a text."""
    import polars
    import pyarrow

    return [polars.__version__, pyarrow.__version__]
