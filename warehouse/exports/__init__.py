"""Write a release in another format."""

import re
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse.errors import InputError
from warehouse.files import flush, read_json, replacing, write_json
from warehouse.releases.layout import CARD

if TYPE_CHECKING:
    from warehouse.releases.reading import Release

FORMAT_VERSION = 1
MARKER = "rpg-export.json"
FORMATS = {
    "jsonl": ("tables", "write_jsonl"),
    "csv": ("tables", "write_csv"),
    "text": ("tables", "write_sentences"),
    "convokit": ("convokit", "write_convokit"),
}


def export(release: "Release", format_name: str, folder: Path) -> list[str]:
    """Fill the new or empty `folder`, in one step, and return the names of its files."""
    if format_name not in FORMATS:
        raise InputError(f"There is no format {format_name!r}. Choose from {', '.join(FORMATS)}.")
    folder = Path(folder).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Name a new or empty folder.")
    if folder == Path.cwd():
        raise InputError(
            "An export takes the place of its folder, so name one that you are not in."
        )
    if (
        folder.is_relative_to(release.path.parent.parent)
        and (release.path.parent / "current").exists()
    ):
        raise InputError(f"{folder} is among the artifacts, which never change. Name another.")
    module, function = FORMATS[format_name]
    write = getattr(import_module(f"{__name__}.{module}"), function)
    with replacing(folder) as draft:
        draft.mkdir()
        marker = {
            "format_version": FORMAT_VERSION,
            "format": format_name,
            "release": release.version,
        }
        # Written first too, so that what a killed export leaves can be found.
        write_json(draft / MARKER, marker)
        write(release, draft)
        _copy_card(release, format_name, draft)
        names = sorted(path.name for path in draft.iterdir())
        write_json(draft / MARKER, marker | {"files": names})
        for name in names:
            flush(draft / name)
    return names


def remove_exports(under: Path) -> None:
    """Delete the exported files inside a folder, and none that a user has put beside them."""
    for marker in list(under.rglob(MARKER)):
        names = read_json(marker).get("files")
        for path in marker.parent.iterdir():
            if path != marker and path.is_file() and (names is None or path.name in names):
                path.unlink()
        marker.unlink()
        with suppress(OSError):
            marker.parent.rmdir()


def _copy_card(release: "Release", format_name: str, folder: Path) -> None:
    """The rights and limits travel with the text; what speaks of Parquet files stays behind."""
    card = (release.path / CARD).read_text(encoding="utf-8")
    card = re.sub(r"(?s)\A---\n.*?\n---\n\n|## Reading it\n.*?(?=\n## )", "", card)
    note = f"> An export ({format_name}) of the release that this card describes.\n\n"
    (folder / CARD).write_text(note + card, encoding="utf-8")
