"""The release that training keeps to: `release` under [pipeline] in rpg.toml."""

from warehouse.errors import InputError
from warehouse.files import replacing
from warehouse.home import Home
from warehouse.settings import lasting_values


def pinned_release(home: Home) -> str | None:
    section = lasting_values(home).get("pipeline", {})
    if not isinstance(section, dict):
        raise InputError(f"{home.settings_file}: pipeline must be a table, [pipeline].")
    return str(section["release"]) if "release" in section else None


def pin(home: Home, version: str | None) -> None:
    """Set or remove the pin, and leave the rest of the file, with its comments, as it is."""
    import tomlkit

    with home.lock("settings"):
        if pinned_release(home) == version:
            return
        path = home.settings_file
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
        section = document.setdefault("pipeline", tomlkit.table())
        if version:
            section["release"] = version
        else:
            del section["release"]
        with replacing(path.resolve()) as draft:
            draft.write_text(tomlkit.dumps(document), encoding="utf-8")
