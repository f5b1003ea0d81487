"""What keeps members private: pseudonyms and masking for releases, and `rpg forget`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.privacy.masking import anonymise, anonymise_stories, count_leaks

__all__ = ["anonymise", "anonymise_stories", "count_leaks"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("pipeline.privacy.masking"), name)
