"""Reading what a player wrote after "Name:"."""

import re
import unicodedata

from pipeline.corpus.person import Person, without_titles
from warehouse.markup.tags import MARKUP
from warehouse.text import english

MAX_NAME_WORDS = 7
MAX_VALUE = 300
# Only a heading or a label is spaced out for effect, and those are shorter than this.
MAX_SPACED_OUT = 80
# A shouted name of up to so many letters may be an acronym, such as HAL.
MAX_ACRONYM = 4
_SIMPLE = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+)?")  # most names, which need no more work
_SMALL_CAPITALS = str.maketrans("ᴀʙᴄᴅᴇꜰғɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡʏᴢ", "abcdeffghijklmnopqrstuvwyz")
_SMALL_CAPITAL = re.compile("[ᴀᴇɪᴏᴜ]")
_HIDER = re.compile(r"\[(?:hider|spoiler)=([^\]\n]*)\]", re.IGNORECASE)
_MARKUP = re.compile(rf"{MARKUP}|\[\*\]|\*\*|__|https?://\S+")
_SPACED_OUT = re.compile(r"(?<!\S)(?:[^\W\d_] ){2,}[^\W\d_](?!\w)")  # N A M E
_EDGES = re.compile(r"^[\W_]+|(?<![\W_])[\W_]+$")
# Challenge rating, character level and power level go by their initials.
_LEVELS = "|".join([
    r"(?i:e?cl|cr|pl|level|lvl|lv)[ .:=-]{0,3}\d",  # "CL 5", "Lvl. 5"
    r"(?:E?CL|CR)\b(?![.-]\w)",  # left blank
    r"\d+(?:st|nd|rd|th)[ -](?i:level|lvl)",
    r"(?i:aged?|xp)[ :]{1,3}\d",  # no level, but just as little a name
])  # fmt: skip
_AFTER_A_NAME = r"(?<=[\w)\"”'’.])[ \t,:|(\[–—-]{1,20}"
_LEVEL = re.compile(f"{_AFTER_A_NAME}(?:{_LEVELS})")
# "Dr/Surgeon Ana Roe" has two titles.
_DOUBLE_TITLE = re.compile(rf"(?i)^({'|'.join(sorted(english.TITLES))})\.?/\w+(?= \w)")
_MASK = re.compile(r"(?i)@member|\[(?:email|phone)\]")
_BRACKETED = re.compile(r"[(\[{]([^()\[\]{}]*)(?:[)\]}]|$)")
_DOUBLE_QUOTED = r"""["“”«]([^"“”«»]+)["“”»]"""
_SINGLE_QUOTED = r"(?<!\w)['‘’]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['‘’](?!\w)"  # 'Red', 'O'Neil'
_QUOTED = re.compile(f"{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}")
# What stands between two names for one person.
_ALTERNATIVES = re.compile("|".join([
    r"(?<!\d)/|/(?!\d)",  # not the slash in "7/9"
    r"[,;|\t~•·:–—]",
    r"-{2,}|\s-|-\s",  # not the hyphen in "Obi-Wan"
    r"\s(?:or|&|and)\s",
    r"\b(?i:a\.?k\.?a\b\.?|alias\b)",
]))  # fmt: skip
_PAIR = re.compile(r"([^\W\d_][\w'’. -]{0,40}) (?:and|&) ([^\W\d_][\w'’. -]{0,40})")
# Words that announce another name.
_CUES = "|".join([
    r"go(?:es|ing)? by",
    r"known(?: \w+)?(?: to [a-z ]+?)? as",  # "known only to friends as"
    r"prefers?(?: to be called)?",
    r"call(?:s|ed)?(?: (?:her|him|them|me|it)(?:self)?)?",
    r"nick ?named?|code ?named?|answers to|formerly(?: named)?|born|just|simply|or",
])  # fmt: skip
_CUE = re.compile(rf"\b(?:{_CUES})\b:?\s+", re.IGNORECASE)
# A remark on how to say the name, or what it means.
_PRONUNCIATION = re.compile("|".join([
    r"(?i:pronounc|pron\.|\bsaid\b|sounds like|rhymes|meaning|means)",
    r"[A-Z]{2,}-[a-z]|[a-z]-[A-Z]{2,}|^[A-Z]?[a-z]*-[a-z]+",  # shiv-AWN, Shiv-awn
    r"^/|[ˈˌəː]",  # the phonetic alphabet
]))  # fmt: skip
_SELF_INTRODUCTION = re.compile(
    r"(?i)^(?:(?:my|his|her|their) name(?: is|['’]s)|it['’]s|i['’]m|i am|just) "
)
# What a blank form says where the name should be, or a player says for want of one.
_HINTS = english.words("""
    name names here insert your character explanatory self-explanatory optional required obvious
    obviously tbd tba wip none unknown nothing something anything redacted classified surname first
    last please any etc what blank fill duh xxx description picture if it should must
    sex gender race age species""")
_REMARKS = english.FUNCTION_WORDS | english.words("male female npc deceased dead retired human n")
_NO_ALIAS = _REMARKS | english.TITLES | english.NAME_SUFFIXES
_LINKS = english.PARTICLES | english.words("the of from y")
_DOTTED = english.ABBREVIATIONS | english.words("mk no")


def plain(line: str) -> str:
    """The line without leftover markup, and with ornamental letters as ordinary ones."""
    if "[" in line or "*" in line or "_" in line or "//" in line:
        line = _MARKUP.sub("", _HIDER.sub(r"\1 ", line))
    if not line.isascii():
        line = unicodedata.normalize("NFKC", line.replace("´", "'"))
        line = line.translate(_SMALL_CAPITALS) if _SMALL_CAPITAL.search(line) else line
    if len(line) < MAX_SPACED_OUT:
        line = _SPACED_OUT.sub(lambda match: match[0].replace(" ", ""), line)
    return line.strip()


def undecorated(text: str) -> str:
    return _EDGES.sub("", text)


def without_level(text: str) -> str:
    """Cut "Ana Roe CL 5" and "Ana Roe (level 5 bard)" after the name."""
    found = _LEVEL.search(text)
    return text[: found.start()] if found else text


def is_name_word(word: str) -> bool:
    """Whether the word is written as a name: with a capital or a digit, or in a caseless script."""
    head = word[:1]
    if head.isalnum() and not head.islower():
        return True
    return bool(re.match(r"[a-z]{1,2}['’-][A-Z]|#\d", word))


def leading_name(text: str) -> str:
    """The name that the text starts with, or nothing."""
    kept: list[str] = []
    for word in text.split()[: MAX_NAME_WORDS + 1]:
        if not (is_name_word(word) or re.split("['’]", word.lower())[0] in _LINKS):
            break
        kept.append(word)
        bare = word.rstrip(".").lower()
        if word[-1] in ".!?…" and not (len(bare) == 1 or "." in bare or bare in _DOTTED):
            break
    while kept and not is_name_word(kept[-1]):
        kept.pop()
    return undecorated(" ".join(kept)) if len(kept) <= MAX_NAME_WORDS else ""


def _tidy(name: str) -> str:
    """Shouted names get ordinary capitals; model numbers and acronyms keep theirs."""
    shouted = (
        name.isupper()
        and len(name) > MAX_ACRONYM
        and not any(c.isdigit() or c == "." for c in name)
    )
    return name.title() if shouted else name


def _is_hint(text: str) -> bool:
    """Whether these are instructions, such as "First and last". "Ana Last" is a name."""
    words = re.findall(r"[\w-]+", text.lower())
    if _HINTS.isdisjoint(words):
        return False
    return words[0] in _HINTS or not english.is_name_like(words[0])


def _alias(text: str) -> str:
    """The name in a remark such as "Tom", "goes by Tom" or "Tom for short"."""
    text = undecorated(text)
    if cues := list(_CUE.finditer(text)):
        text = undecorated(text[cues[-1].end() :])
    name = leading_name(text)
    rest = text[len(name) :].strip().lower()
    is_remark = rest and not rest.startswith(("for ", "to ", "by ", "among", "when "))
    if not cues and (is_remark or not any(map(str.isalpha, name))):
        return ""
    if name.lower() in _NO_ALIAS or _is_hint(name):
        return ""
    return _tidy(re.sub("^the ", "The ", name))


def _quotations(value: str) -> list[str]:
    return [double or single for double, single in _QUOTED.findall(value)]


def read_aliases(value: str) -> list[str]:
    """The names listed in a field such as "Nicknames:"."""
    value = plain(_MASK.sub(",", value[:MAX_VALUE]))
    pieces = _quotations(value) + _ALTERNATIVES.split(_QUOTED.sub(",", _BRACKETED.sub(",", value)))
    if value.islower() and len(pieces) >= len(value.split()):
        pieces = [piece.title() for piece in pieces]
    return list(dict.fromkeys(filter(None, map(_alias, pieces))))


def _name_proper(written: str) -> str:
    """The name in the first part of a field, without titles; nothing if that is a hint."""
    written = _SELF_INTRODUCTION.sub("", " ".join(written.split()))
    words = written.split()
    if written.islower() and len(words) <= 3 and not _CUE.match(written):
        written = written.title()
    name = without_titles(_tidy(leading_name(written)))
    # A surname that missed its capital: "Ana roe".
    if len(words) == 2 and name == words[0] and words[1].isalpha() and words[1] not in _REMARKS:
        name = name if _is_hint(written) else written
    is_hint = not name or _is_hint(without_titles(written))
    return "" if is_hint or set(name.lower().split()) <= _REMARKS else name


def read_pair(value: str) -> tuple[Person, Person] | None:
    """The two who share a sheet, as in "Lio and Lia Marsh"."""
    if found := _PAIR.fullmatch(value):
        first, second = map(read_name, found.groups())
        if first and second and all(map(english.is_name_like, map(_first_word, (first, second)))):
            return first, second
    return None


def _first_word(person: Person) -> str:
    return person.name.split()[0]


def _first_and_other_names(value: str) -> tuple[str, list[str]]:
    """The part of a name field that should hold the name, and the parts that may hold aliases."""
    if whole := _BRACKETED.fullmatch(value):
        value = whole[1]
    remarks = [text for text in _BRACKETED.findall(value) if not _PRONUNCIATION.search(text)]
    value = re.split(r"(?i)\bpronounc", _BRACKETED.sub(" ", value))[0]
    pieces = map(undecorated, _ALTERNATIVES.split(_QUOTED.sub(" ", value)))
    named = [piece for piece in pieces if piece and piece.lower() not in english.TITLES]
    # The name proper, or failing that the nickname or the title.
    first, *others = [*named[:1], *_quotations(value), *named[1:]] or [undecorated(value)]
    others += [part for remark in remarks for part in _ALTERNATIVES.split(remark)]
    return first, [*others, first] if _CUE.search(first) else others


def read_name(value: str) -> Person | None:
    """The person that a name field gives, or None if it is blank or still the form's own hint."""
    value = without_level(plain(_MASK.sub(",", value[:MAX_VALUE])))
    value = _DOUBLE_TITLE.sub(r"\1", value) if "/" in value else value
    if _SIMPLE.fullmatch(value):
        name = _name_proper(value)
        return Person(name) if name else None
    first, others = _first_and_other_names(value)
    name = _name_proper(first)
    introduced = name or _CUE.search(f"{first} ")
    aliases = [_alias(other) for other in others if introduced or _CUE.search(other)]
    names = list(filter(None, [name, *aliases]))
    return Person(names[0]).also(names[1:]) if names else None
