"""What keeps members private: pseudonyms and masking for releases, and `rpg forget`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.privacy.leaks import count_leaks
    from pipeline.privacy.masking import anonymise, anonymise_stories

__all__ = ["anonymise", "anonymise_stories", "count_leaks"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "leaks" if name == "count_leaks" else "masking"
    return getattr(import_module(f"{__name__}.{module}"), name)
