"""Keeps the demo's sample data and a user's own data in separate homes."""

from warehouse.errors import InputError
from warehouse.home import Home

MARKER = "SAMPLE.txt"


def claim_for_sample(home: Home) -> None:
    """Mark an unused home as the demo's."""
    if (home.root / MARKER).exists():
        return
    if any(home.raw.glob("*")) or any(home.artifacts.glob("*")) or home.settings_file.exists():
        raise InputError(
            f"{home.root} holds your own data or settings, so the demo will not use it. "
            "Name a new folder with --home."
        )
    home.root.mkdir(parents=True, exist_ok=True)
    (home.root / MARKER).write_text("This home holds the model-written games of `rpg demo`.\n")


def refuse_sample_home(home: Home) -> None:
    if (home.root / MARKER).exists():
        raise InputError(
            f"{home.root} holds the demo's sample games, which must not mix with your data. "
            "Name another folder with --home."
        )
