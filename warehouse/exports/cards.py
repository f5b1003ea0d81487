"""The release's card, as it travels with an export."""

import re
from pathlib import Path

from warehouse.releases.layout import CARD

_FRONT_MATTER = re.compile(r"(?s)\A---\n.*?\n---\n\n")
_READING_SECTION = re.compile(r"(?s)## Reading it\n.*?(?=\n## )")


def card_body(release: Path, reading_section: str = "") -> str:
    """The rights and limits stay; what speaks of the release's own files is replaced."""
    card = _FRONT_MATTER.sub("", (release / CARD).read_text(encoding="utf-8"))
    return _READING_SECTION.sub(lambda _: reading_section, card)


def export_card(release: Path, format_name: str) -> str:
    note = f"> An export ({format_name}) of the release that this card describes.\n\n"
    return note + card_body(release)
