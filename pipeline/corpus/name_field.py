"""Reading what a player wrote after "Name:"."""

import re
import unicodedata

from pipeline.corpus.person import Person, without_titles
from warehouse.text import english
from warehouse.text.tokens import MARKUP

MAX_NAME_WORDS = 7
_SMALL_CAPITALS = str.maketrans("ᴀʙᴄᴅᴇꜰғɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡʏᴢ", "abcdeffghijklmnopqrstuvwyz")
_HIDER = re.compile(r"\[(?:hider|spoiler)=([^\]\n]*)\]", re.IGNORECASE)
_MARKUP = re.compile(rf"{MARKUP}|\[\*\]|\*\*|__|https?://\S+")
_SPACED_OUT = re.compile(r"(?<!\S)(?:[^\W\d_] ){2,}[^\W\d_](?!\w)")
_EDGES = re.compile(r"^[\W_]+|(?<![\W_])[\W_]+$")
_BRACKETED = re.compile(r"[(\[{]([^()\[\]{}]*)(?:[)\]}]|$)")
_QUOTED = re.compile(
    r"""["“”«]([^"“”«»]+)["“”»]|(?<!\w)['‘’]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['‘’](?!\w)"""
)
_ALTERNATIVES = re.compile(
    r"\s*(?:(?<!\d)/|/(?!\d)|[,;|\t~•·:]|-{2,}|[–—]|\s-\s?|-\s|\b(?i:a\.?k\.?a\b\.?|alias\b)|\sor\s|\s&\s|\sand\s)\s*"
)
_CUE = re.compile(
    r"\b(?:go(?:es|ing)? by|known(?: \w+)?(?: to [a-z ]+?)? as|call(?:s|ed)?(?: (?:her|him|them|me|it)(?:self)?)?"
    r"|nick ?named?|code ?named?|prefers?(?: to be called)?|answers to|formerly(?: named)?|born|just|simply|or)\b:?\s+",
    re.IGNORECASE,
)
_PRONUNCIATION = re.compile(
    r"(?i:pronounc|pron\.|\bsaid\b|sounds like|rhymes|meaning|means)|[A-Z]{2,}-[a-z]|[a-z]-[A-Z]{2,}|^/|[ˈˌəː]"
    r"|^[A-Z]?[a-z]*(?:-[a-z]+){2,}|^[A-Z]?[a-z]*-[a-z]+ \w+-\w"
)
_PLACEHOLDER = re.compile(
    r"\b(?:names?|here|insert|your|character|explanatory|optional|required|obvious(?:ly)?|tbd|tba"
    r"|wip|n/a|none|unknown|nothing|redacted|classified|surname|first|last|please|any|etc|goes|what"
    r"|blank|fill|duh|x{3,}|description|picture|if)\b",
    re.IGNORECASE,
)
_LINKS = english.PARTICLES | english.words("the of from y")


def plain(line: str) -> str:
    """The line without leftover markup, and with ornamental letters as ordinary ones."""
    if "[" in line or "*" in line or "_" in line or "//" in line:
        line = _MARKUP.sub("", _HIDER.sub(r"\1 ", line))
    if not line.isascii():
        line = unicodedata.normalize("NFKC", line).translate(_SMALL_CAPITALS)
    if len(line) < 80:
        line = _SPACED_OUT.sub(lambda match: match[0].replace(" ", ""), line)
    return line.strip()


def undecorated(text: str) -> str:
    return _EDGES.sub("", text)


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
        if not (is_name_word(word) or word.lower() in _LINKS):
            break
        kept.append(word)
        bare = word.rstrip(".").lower()
        if word[-1] in ".!?…" and not (
            len(bare) == 1 or "." in bare or bare in english.ABBREVIATIONS
        ):
            break
    while kept and not is_name_word(kept[-1]):
        kept.pop()
    return undecorated(" ".join(kept)) if len(kept) <= MAX_NAME_WORDS else ""


def _tidy(name: str) -> str:
    """Shouted names get ordinary capitals; model numbers and acronyms keep theirs."""
    shouted = name.isupper() and len(name) > 4 and not any(c.isdigit() or c == "." for c in name)
    return name.title() if shouted else name


def _alias(text: str) -> str:
    """The name in a remark such as "Tom", "goes by Tom" or "Tom for short"."""
    text = undecorated(text)
    if cues := list(_CUE.finditer(text)):
        text = undecorated(text[cues[-1].end() :])
    name = leading_name(text)
    rest = text[len(name) :].strip()
    if not cues and rest and not rest.lower().startswith(("for ", "to ", "by ", "among", "when ")):
        return ""
    wordless = not any(map(str.isalpha, name)) and not cues
    reserved = (
        name.lower() in english.FUNCTION_WORDS | english.TITLES | english.NAME_SUFFIXES | _REMARKS
    )
    return "" if wordless or reserved or _PLACEHOLDER.search(name) else _tidy(name)


_REMARKS = english.words("male female he she they her him them npc deceased dead retired human n a")


def read_aliases(value: str) -> list[str]:
    """The names listed in a field such as "Nicknames:"."""
    value = plain(value[:300])
    quoted = [double or single for double, single in _QUOTED.findall(value)]
    pieces = _ALTERNATIVES.split(_QUOTED.sub(",", _BRACKETED.sub(",", value)))
    if value.islower() and len(pieces) + len(quoted) >= len(value.split()):
        pieces = [piece.title() for piece in pieces]
    return list(dict.fromkeys(filter(None, map(_alias, [*quoted, *pieces]))))


def read_name(value: str) -> Person | None:
    """The person that a name field gives, or None if it is blank or still the form's own hint."""
    value = plain(value[:300])
    if whole := _BRACKETED.fullmatch(value):
        value = whole[1]
    remarks = [text for text in _BRACKETED.findall(value) if not _PRONUNCIATION.search(text)]
    value = re.split(r"(?i)\bpronounc", _BRACKETED.sub(" ", value))[0]
    quoted = [double or single for double, single in _QUOTED.findall(value)]
    pieces = [
        piece for piece in map(undecorated, _ALTERNATIVES.split(_QUOTED.sub(" ", value))) if piece
    ]
    pieces = [
        piece for piece in pieces if piece.lower().rstrip(".") not in english.TITLES
    ] or pieces
    if quoted and all(piece.lower() in english.TITLES for piece in pieces):
        pieces, quoted = quoted[:1], quoted[1:]
    if not pieces:
        return None

    written = " ".join(pieces[0].split())
    if written.islower() and len(written.split()) <= 3 and not _CUE.match(written):
        written = written.title()
    written = re.sub(
        r"(?i)^(?:(?:my|his|her|their) name(?: is|['’]s)|it['’]s|i['’]m|i am|just) ", "", written
    )
    name = leading_name(written)
    rest = written[len(name) :]
    if len(rest.split()) == 1 and rest.strip().isalpha() and not english.is_ordinary(rest.strip()):
        name, rest = written, ""
    hint = _PLACEHOLDER.search(name) or (_PLACEHOLDER.search(rest) and english.is_ordinary(name))
    if hint or set(name.lower().split()) <= english.FUNCTION_WORDS | _REMARKS:
        name, quoted, remarks = "", [], [text for text in remarks if _CUE.search(text)]
        pieces = [piece for piece in pieces if _CUE.search(piece)]
    others = [
        *quoted,
        *(part for text in remarks for part in _ALTERNATIVES.split(text)),
        *pieces[1:],
    ]
    others += [written] if _CUE.search(rest) or (not name and _CUE.search(written)) else []
    names = [without_titles(_tidy(name)), *map(_alias, others)]
    names = [found for found in names if found]
    return Person(names[0]).also(names[1:]) if names else None
