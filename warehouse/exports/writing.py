"""What every format shares: the checks, the card, the marker, and arriving whole."""

import shutil
import tempfile
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from warehouse.artifacts import MANIFEST
from warehouse.errors import InputError, RpgError
from warehouse.exports.cards import export_card
from warehouse.files import files_in, flush, read_json, replacing, write_json
from warehouse.releases.layout import CARD
from warehouse.urls import is_url, reaching, url_path

if TYPE_CHECKING:
    from warehouse.releases.reading import Release

FORMAT_VERSION = 2
MARKER = "rpg-export.json"
# Named and not imported, since each loads Polars or PyArrow.
FORMATS = {
    "chat": "warehouse.exports.chat:write_chat",
    "huggingface": "warehouse.exports.huggingface:write_data_set",
    "jsonl": "warehouse.exports.tables:write_jsonl",
    "csv": "warehouse.exports.tables:write_csv",
    "text": "warehouse.exports.tables:write_sentences",
    "convokit": "warehouse.exports.convokit:write_convokit",
}

# Takes a release, a folder and the format's options, and may return counts.
Writer = Callable[..., Mapping[str, int] | None]


@dataclass(frozen=True)
class Exported:
    place: str
    files: list[str]
    counts: Mapping[str, int]


def export(
    release: "Release",
    format_name: str,
    destination: str | Path,
    *,
    writer: Writer | None = None,
    **options: Any,
) -> Exported:
    """Fill a new or empty folder or URL. `writer` takes the place of the format's own."""
    if format_name not in FORMATS:
        raise InputError(f"There is no format {format_name!r}. Choose from {', '.join(FORMATS)}.")
    write = writer or resolve_name(FORMATS[format_name])
    remote = is_url(destination)
    place = str(destination if remote else Path(destination).expanduser().resolve())
    with _uploading(place) if remote else _filling(Path(place), release) as draft:
        if damaged := release.artifact.damaged_files():
            raise RpgError(
                f"{release.path / damaged[0]} is damaged, so nothing was exported. Restore it from "
                "a backup, or run `rpg build`, which writes the current release again."
            )
        marker = {
            "format_version": FORMAT_VERSION,
            "format": format_name,
            "release": release.version,
        }
        # Written first too, so that what a killed export leaves can be found.
        write_json(draft / MARKER, marker)
        counts = dict(write(release, draft, **options) or {})
        if not (draft / CARD).exists():
            (draft / CARD).write_text(export_card(release.path, format_name), encoding="utf-8")
        names = files_in(draft)
        write_json(draft / MARKER, marker | {"options": options, "counts": counts, "files": names})
    return Exported(place, names, counts)


def remove_exports(under: Path, spared_releases: Container[str] = ()) -> None:
    """Delete the exported files inside a folder, and none that a user has put beside them."""
    for marker in list(under.rglob(MARKER)):
        folder = marker.parent
        noted = read_json(marker)
        if noted.get("release") in spared_releases:
            continue
        listed = noted.get("files")  # An export that was killed has listed none.
        names = [name for name in files_in(folder) if listed is None or name in listed]
        for name in sorted(names, key=lambda name: name == MARKER):
            (folder / name).unlink()
        for emptied in sorted({(folder / name).parent for name in names}, reverse=True):
            with suppress(OSError):
                emptied.rmdir()


@contextmanager
def _filling(folder: Path, release: "Release") -> Iterator[Path]:
    """A draft that takes the folder's place in one step."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Name a new or empty folder.")
    if folder == Path.cwd():
        raise InputError(
            "An export takes the place of its folder, so name one that you are not in."
        )
    versions = release.path.parent
    in_a_home = not is_url(versions) and (versions / "current").exists()
    if in_a_home and folder.is_relative_to(versions.parent):
        raise InputError(f"{folder} is among the artifacts, which never change. Name another.")
    with replacing(folder) as draft:
        draft.mkdir()
        yield draft
        for path in draft.rglob("*"):
            flush(path)


@contextmanager
def _uploading(url: str) -> Iterator[Path]:
    """A local draft that is then sent. Object stores cannot rename, so the marker goes last."""
    target = url_path(url)
    with reaching(url):
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{url} is in use. Name a new or empty folder.")
    with tempfile.TemporaryDirectory(prefix="rpg-export-") as scratch:
        draft = Path(scratch)
        yield draft
        # The manifest makes a folder a release, so none opens before all its tables are there.
        names = sorted(files_in(draft), key=lambda name: (name == MARKER, name == MANIFEST))
        with reaching(url):
            _send(draft, names, target)


def _send(draft: Path, names: list[str], target: Path) -> None:
    started = []
    try:
        for name in names:
            started.append(target / name)
            if not target.drive:  # a bucket has no folders, and a misspelt one must not be made
                (target / name).parent.mkdir(parents=True, exist_ok=True)
            with (draft / name).open("rb") as source, (target / name).open("wb") as copy:
                shutil.copyfileobj(source, copy)
    except BaseException:
        with suppress(Exception):
            for path in started:
                path.unlink(missing_ok=True)
        raise
