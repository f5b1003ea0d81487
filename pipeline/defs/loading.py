"""Finds the assets: those in any module under this folder, and those in the user's own file."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import dagster as dg

from pipeline.defs.graph import read_graph
from pipeline.settings import ASSETS_VARIABLE
from pipeline.versioning.graph import Graph
from warehouse.errors import InputError


def load_assets() -> list[dg.AssetsDefinition | dg.AssetSpec]:
    modules = _modules(os.environ.get(ASSETS_VARIABLE))
    found = dg.load_assets_from_modules(modules, include_specs=True)
    return [asset for asset in found if isinstance(asset, dg.AssetsDefinition | dg.AssetSpec)]


def load_checks() -> Sequence[dg.AssetChecksDefinition]:
    """Those written with `@asset_check`. The others are part of their assets."""
    return dg.load_asset_checks_from_modules(_modules(os.environ.get(ASSETS_VARIABLE)))


def load_graph() -> Graph:
    return read_graph(load_assets())


@cache
def _modules(own_file: str | None) -> list[ModuleType]:
    folder = Path(__file__).parent
    names = (path.relative_to(folder).with_suffix("").parts for path in folder.rglob("*.py"))
    modules = [
        import_module(".".join((__package__, *parts)).removesuffix(".__init__"))
        for parts in sorted(names)
        if all(part.isidentifier() for part in parts)
    ]
    if own_file:
        modules.append(_import_file(Path(own_file).expanduser().resolve()))
    return modules


def _import_file(path: Path) -> ModuleType:
    """As a module beside its neighbours, so that it can import them and workers can import it."""
    if not path.is_file() or path.suffixes != [".py"]:
        raise InputError(
            f"{ASSETS_VARIABLE} is {path}, but that is no Python file such as my_assets.py."
        )
    sys.path.append(str(path.parent))
    module = import_module(path.stem)
    if not (module.__file__ and path.samefile(module.__file__)):
        raise InputError(f"Rename {path}, since Python already has a module called {path.stem}.")
    return module
