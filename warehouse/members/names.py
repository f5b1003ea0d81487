"""What a member's name is like: its spellings, and whether it could be anything but a handle."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from itertools import filterfalse

# A run of letters and digits. Handles are compared run by run, whatever stands between.
RUN = re.compile(r"[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*")
_ASCII_RUN = re.compile(r"[a-z0-9]+")

# What ordinary words lack: a digit, a capital inside, or a symbol. Python and Polars both read it.
HANDLE_SIGN = (
    r"[^\W_] [0-9]|[0-9]|[^\W\dA-Z_][A-Z]|[A-Z]{2}[a-z]{2}"
    r"|[^\W_][.!*:+&\[\]][^\W_]|[^\w\s.,;:!?'\"’‘“”«»´`()\[\]*+&/…—–-]|_"
)
# A shorter word in plain letters is too easily something else.
MIN_PLAIN_HANDLE = 6
PLAIN_WORD = rf"[A-Za-z]{{{MIN_PLAIN_HANDLE},}}"
# What stands between two spaces and has a sign; a number takes the word before it along.
ODD = rf"\S*(?:{HANDLE_SIGN})\S*(?: [0-9]\S*)*"
ODD_STRETCH = re.compile(rf"(?<!\S){ODD}")

_MANY = re.compile(
    r"(?:anon|anonymous|guest|unregistered|unknown|deleted|removed|deactivated|banned|former|ex)"
    r"(?:user|account|member|author|poster|coward)?"
    r"|(?:user|account|member)(?:deleted|removed|deactivated|unknown)"
    r"|deleted(?:user|account|member)[0-9a-f]+"
    r"|anonym|anonyme|anonimo|gast|invite|invitado|visitor|noname|na"
)
_NOTATION = re.compile(
    r"[0-9]*d[0-9]+(?:[+x-][0-9]+)?|[0-9]+x[0-9]+|[0-9]+(?:vs?|on)[0-9]+"
    r"|[0-9]+ ?(?:st|nd|rd|th|s|x|k|e|am|pm|ft|in|[ckm]?m|kg|lbs?|[hmxgsc]p|cr|dmg)"
    r"|(?:lvl?|hp|mp|xp|dc|ac|cr|x|v|p|pg|no)[ .]?[0-9]{1,3}",
    re.IGNORECASE,
)
# What fiction numbers: people, things, places and the figures of a game.
NUMBERED = frozenset(
    """agent subject unit number no prisoner patient inmate specimen sample experiment project
    prototype model mark mk type series version clone droid android robot bot drone trooper soldier
    guard cadet recruit officer operative candidate contestant tribute student citizen worker slave
    target suspect victim witness asset object item artifact artefact entity anomaly test trial
    batch lot serial id badge ticket order case file log entry report record document form invoice
    rule law code protocol directive plan phase stage step part chapter episode issue volume page
    post act scene round turn day week year room cell block floor deck bay dock gate door hangar
    vault lab ward sector zone area district station base site route platform building apartment
    locker tank pod ship flight train squad team group division company level rank tier class grade
    player character npc enemy roll attack damage age strength dexterity constitution intelligence
    wisdom charisma str dex con int wis cha health mana speed armor armour defense defence
    initiative color colour""".split()  # noqa: SIM905
)
_SERIAL = re.compile(r"(?:[A-Z]{1,4}-[0-9]+[A-Z]?|[0-9A-Z]{1,3}(?:-[0-9A-Z]{1,3})+)")
_NAME_WITH_A_CAPITAL = re.compile(
    r"(?:Ma?c|D[aeiu]|L[aeo]|V[ao]n|Fitz|[AE]l|St\.?|Jo|Ja|Mar[yi]|Ann[ae]?|Lee|Lou|Sue|Rose)"
    r"[A-Z][^\W\dA-Z_]+"
)
_SIGN = re.compile(HANDLE_SIGN)
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]?")


class Oddness(IntEnum):
    ORDINARY = 0
    """A word, a name, a number or a game's notation: `Raven`, `Lady Ash`, `2d6`."""
    AMBIGUOUS = 1
    """Fiction has such names too: `MacLeod`, `HK-47`, `Agent 47`."""
    DISTINCT = 2
    """Nothing but a handle: `moth77`, `Night Owl 77`, `brisk_otter`, `DarkRaven`."""


def plain_name(name: str) -> str:
    """The form that a handle, its slug and a mention of it share."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip().removeprefix("@")
    return re.sub(r"[\s-]+", "-", folded)


def runs_of(text: str) -> list[str]:
    """The runs of letters and digits, in lower case and without accents."""
    if text.isascii():
        return _ASCII_RUN.findall(text.lower())
    letters = unicodedata.normalize("NFKD", text)
    return RUN.findall("".join(filterfalse(unicodedata.combining, letters)).casefold())


def letters_of(name: str) -> str:
    """What `Zoë_77`, `zoe-77` and `ZOE77` have in common."""
    return "".join(runs_of(name))


def stands_for_many(name: str | None) -> bool:
    """Whether sites show this name for every guest or deleted account, and so for many people."""
    return bool(name and _MANY.fullmatch(letters_of(name)))


@lru_cache(maxsize=1 << 16)
def oddness(name: str) -> Oddness:
    """How surely a name, spelt just so, is a handle."""
    name = name.strip()
    letters = letters_of(name)
    digits = sum(map(str.isdigit, letters))
    if len(letters) < 3 or digits == len(letters) or not _SIGN.search(name):
        return Oddness.ORDINARY
    if _NOTATION.fullmatch(name) or stands_for_many(name):
        return Oddness.ORDINARY
    if not digits:
        return max(map(_oddness_without_digits, name.split()))
    first, *rest = runs_of(name)
    labelled = first in NUMBERED and len(rest) == 1 and rest[0][0].isdigit()
    short_code = name.isupper() and len(letters) - digits <= 3 and digits <= 3
    counted = first.isdigit() and name.startswith(f"{first} ")
    call_sign = re.fullmatch(r"[^\W\d_]+ [0-9]", name)
    is_serial = labelled or short_code or counted or call_sign or _SERIAL.fullmatch(name)
    return Oddness.AMBIGUOUS if is_serial else Oddness.DISTINCT


def _oddness_without_digits(word: str) -> Oddness:
    if not (_SIGN.search(word) and RUN.search(word)) or _INITIALS.fullmatch(word):
        return Oddness.ORDINARY
    rest = _NAME_WITH_A_CAPITAL.sub("", word)
    return Oddness.DISTINCT if _SIGN.search(rest) else Oddness.AMBIGUOUS


def anchors_in(stretch: str) -> set[str]:
    """A stretch of text's runs and pairs of runs. A handle in it shares one with `anchors_of`."""
    runs = runs_of(stretch)
    found = runs + _pairs(runs)
    found += [anchor[:-1] for anchor in found if anchor[-1] == "s"]
    if "_" in stretch:
        found += re.findall(r"\w+", stretch.casefold())
    return set(filterfalse(str.isdigit, found))


def anchors_of(name: str) -> set[str]:
    """The few strings under which a handle is looked up, so that many handles cost no more."""
    runs = runs_of(name)
    if len(runs) < 2:
        return set(runs) if _SIGN.search(name) else set()
    found = ["".join(runs), *_pairs(runs)]
    if " " in name:
        # Only the part with a sign stands out in a text.
        found += map(letters_of, ODD_STRETCH.findall(name))
    return set(filterfalse(str.isdigit, found)) - {""}


def _pairs(runs: list[str]) -> list[str]:
    return list(map(str.__add__, runs, runs[1:]))
