"""The flags that an artifact was built with, kept in its own folder.

After `rpg train --minutes 5` the models are not stale for want of that flag, and a later command
that has to retrain them uses it again. Editing the same table of rpg.toml ends this.

They stand beside the manifest rather than in it, because flags and rpg.toml can lead to the same
version, and then the last way counts.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipeline.settings import SECTIONS, Overrides, Settings
from warehouse.artifacts import CURRENT, Artifact, Store, require_known_format
from warehouse.files import read_json, write_json
from warehouse.home import Home

FORMAT_VERSION = 1
FILE = "built_with.json"

Flags = dict[str, dict[str, Any]]


def chosen(names: Iterable[str], values: Overrides) -> Flags:
    """Those of `values` that `names` has, each name being a `table` or a `table.setting`."""
    names = set(names)
    tables = {
        table: {key: value for key, value in given.items() if names & {table, f"{table}.{key}"}}
        for table, given in values.items()
    }
    return {table: given for table, given in tables.items() if given}


def changed_settings(settings: Settings) -> Flags:
    """By table, the settings that differ from their defaults."""
    return {name: table.model_dump(mode="json", exclude_defaults=True) for name, table in settings}


def record(artifact: Artifact, flags: Flags, lasting: Settings) -> None:
    tables = changed_settings(lasting)
    _write(artifact.path, flags, {table: tables[table] for table in flags})


def recorded(folder: Path, lasting: Settings) -> Flags:
    """The flags of the artifact in `folder`, less those whose table has been edited since."""
    if not (stored := read_json(folder / FILE)):
        return {}
    require_known_format(stored["format_version"], FORMAT_VERSION, folder / FILE)
    tables = changed_settings(lasting)
    return {
        table: flags
        for table, flags in stored["flags"].items()
        if stored["over"][table] == tables[table]
    }


def latest_first(home: Home) -> list[Path]:
    """The current artifacts that were built with flags."""
    files = home.artifacts.glob(f"*/{CURRENT}/{FILE}")
    return [file.parent for file in sorted(files, key=lambda file: -file.stat().st_mtime)]


def migrate(home: Home) -> None:
    """Move the flags that format 1 of the home kept in state/flags.json into their artifacts."""
    old = home.state / "flags.json"
    with suppress(OSError):  # A read-only home can still be inspected.
        for kind, entry in read_json(old, {}).items():
            table = entry["section"]
            if entry["flags"] and (artifact := Store(home).current(kind)):
                over = SECTIONS[table].model_validate(entry["lasting"])
                changed = over.model_dump(mode="json", exclude_defaults=True)
                _write(artifact.path, {table: entry["flags"]}, {table: changed})
        old.unlink()


def _write(folder: Path, flags: Flags, over: Flags) -> None:
    value = {"format_version": FORMAT_VERSION, "flags": flags, "over": over} if flags else None
    if value == read_json(folder / FILE):
        return
    if value:
        write_json(folder / FILE, value)
    else:
        (folder / FILE).unlink(missing_ok=True)
