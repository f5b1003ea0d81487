"""Storage: raw tables, versioned artifacts and the read API.

from warehouse import open_release

for character in open_release().story("guild:184620").characters():
    print(character.name, len(character.actions()))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warehouse.releases.reading import (
        Action,
        Character,
        Post,
        Release,
        Segment,
        Story,
        open_release,
    )

__all__ = ["Action", "Character", "Post", "Release", "Segment", "Story", "open_release"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("warehouse.releases.reading"), name)
