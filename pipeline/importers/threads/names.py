"""What a thread's name says of its tab and its game."""

import re
import unicodedata
from typing import NamedTuple

_CHARACTER = r"(?:character|char|npc|oc|pc|player)s?"
_SHEET = r"(?:sheet|bio|biographie|profile|app|application|roster|submission|list|info|creation)s?"
# These count wherever they stand in a name. The first that is found decides.
_MARKERS = {
    "ooc": r"ooc|o o c|out of character|off ?topic|interest check|recruitment|recruiting",
    "char": rf"{_CHARACTER} {_SHEET}|(?:approved|accepted) {_CHARACTER}|dramatis personae",
    "ic": r"ic|i c|in character",
}
# These must be the whole name, or a part that punctuation sets off, as in "Red Keep (CS)".
_PARTS = {
    "char": rf"characters|chars?|npcs|ocs|cs|sheets|bios|profiles|roster|cast(?: list)?"
    rf"|{_CHARACTER} thread",
    "ooc": r"discussions?|(?:table )?talk|chat|(?:dice )?rolls|dice|sign ?ups?|planning",
    "ic": r"rp|role ?play(?:s|ing)?",
}
# These also count as a name's last word.
_ENDINGS = {
    **dict.fromkeys(("characters", "cs", "bios", "profiles"), "char"),
    **dict.fromkeys(("rp", "roleplay"), "ic"),
}
# These say nothing of the threads inside, since a category or channel called so holds anything.
_WHOLE = re.compile(
    r"general(?: chat| discussions?)?|(?:server |house )?rules|announcements?|welcome|faq|memes?"
    r"|introductions?|bot (?:commands|spam)|bots?|questions|suggestions|scheduling"
)
_FILLER = re.compile(r"\b(?:thread|channel|chat|topic|the|and|discussions?|talk)\b")
_PUNCTUATION = re.compile(r"[-–—:|/()\[\]]")


class NameReading(NamedTuple):
    # None if the name does not say.
    tab: str | None
    # The rest of the name: "red keep" for "The Red Keep [OOC]", and nothing for "ooc-chat".
    game: str


def read_thread_name(name: str, *, of_parent: bool = False) -> NameReading:
    parts = [words for part in _PUNCTUATION.split(name) if (words := _words(part))]
    words = " ".join(parts)
    for tab, marker in _MARKERS.items():
        rest, found = re.subn(rf"\b(?:{marker})\b", "", words)
        if found:
            return NameReading(tab, _without_filler(rest))
    if _WHOLE.fullmatch(words):
        return NameReading(None if of_parent else "ooc", "")
    for tab, pattern in _PARTS.items():
        if of_parent and tab == "ooc":
            continue
        if re.fullmatch(pattern, words):
            return NameReading(tab, "")
        for part, others in ((parts[-1:], parts[:-1]), (parts[:1], parts[1:])):
            # Discord writes hyphens for spaces, so "#cast-iron-inn" has no parts.
            is_set_off = " " in name or (tab != "ooc" and part == parts[-1:])
            if is_set_off and re.fullmatch(pattern, "".join(part)):
                return NameReading(tab, _without_filler(" ".join(others)))
    rest, _, last = words.rpartition(" ")
    if last in _ENDINGS:
        return NameReading(_ENDINGS[last], _without_filler(rest))
    return NameReading(None, _without_filler(words))


def _words(text: str) -> str:
    """Without case, emoji and ornamental letters."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def _without_filler(words: str) -> str:
    return " ".join(_FILLER.sub("", words).split())
