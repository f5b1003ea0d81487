"""Whom a sheet is about when no label says so."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.corpus.name_field import leading_name, plain, read_aliases, read_name
from pipeline.corpus.person import Person, name_parts, without_titles
from warehouse.text import english

# The subject of a sheet shows early; reading on only adds its relatives and enemies.
READ_CHARACTERS = 4000
_CAPITALISED = r"(?:[^\W\d_a-zà-ÿа-я]|\d+-?[A-Z]|[a-z]{1,2}['’-][A-Z])\w*(?:(?:[-/]|['’](?!s\b|d\b|m\b|ll\b|ve\b|re\b))\w+)*"
_ABBREVIATED = "|".join(sorted(title.title() for title in english.ABBREVIATED_TITLES))
_WORD = rf"(?:(?:{_ABBREVIATED}|[A-Z])\.|{_CAPITALISED})"
_NICKNAME = r"""["“'‘][^"“”'‘’\n]{1,25}["”'’]"""
_NAME = (
    rf"{_WORD}(?: (?:(?:{'|'.join(sorted(english.PARTICLES))}) )*(?:{_NICKNAME} )?{_WORD}){{0,5}}"
)
_RUN = re.compile(rf"(?<![\w'’@-]){_NAME}")
_INTRODUCED = re.compile(
    r"(?:\b(?:my|the) name(?: is|['’]s)|^name['’]s|\bname\?\W+(?:it['’]s|it is)?|\bcalls? me|\bi go by"
    r"|\bi(?: am|['’]m)(?: called| known as)?|(?:^|[.!?] )(?:his|her|their) (?:\w+ )?name (?:is|was)"
    r"|^\W*(?:this is|meet|introducing|enter)|\b(?:they|she|he) (?:is|was|are) (?:called|named))\W{1,3}$",
    re.IGNORECASE,
)
_NAMED = re.compile(r"\b(?:named|called|known as|name of|call (?:her|him|them))\W{1,3}$")
_RELATIVE = re.compile(
    r"\b(?:father|mother|brother|sister|son|daughter|wife|husband|friend|uncle|aunt|mentor|master"
    r"|dog|cat|horse|parents)(?:,| named| called| was| is)? $"
)
_PLACE = re.compile(r"\b(?:in|at|from|of|on|near|into|the|a|an) $", re.IGNORECASE)
_SENTENCE_START = re.compile(r"""(?:^|[\n\t]|[.!?:]["”’)]* )[\W_]*$""")
_DEFINED = re.compile(r"(?: \([^)]*\))?(?:,[^.]{0,120},)? (?:is|was) (?:an?|the|one|born|\d)")
_PREDICATE = re.compile(r"['’]s\b| (?:[a-z]+(?:ed|s|ly)|had|grew|never|can|would)\b")
_OTHER_NAME = re.compile(
    r"^(?: \((?P<bracket>[^()]{1,60})\)|,? \(?(?P<cue>(?:\w+ ){0,2}(?:known|nicknamed|called|born|or|aka)\b[^,.()]{1,60}))"
)
_ASKED_TO_CALL = re.compile(
    rf"\b(?:calls? (?:me|her|him|them)|goes by|go by|nicknamed) \W?({_NAME})"
)


@dataclass(frozen=True)
class Guess:
    person: Person
    introduced: bool  # "My name is Ana", or "Ana is a..." as the first words
    mentions: int
    own_uses: int  # sentences of the player's story posts that start with the name


def _name_in(run: str, opens_sentence: bool, text: str) -> str:
    """A run of capitalised words, less those that only the sentence or custom capitalises."""
    words = run.split()
    while words:
        first = words[0].lower().replace("’", "'")
        forced = opens_sentence and english.is_ordinary(first) and len(words) > 1
        adverbial = forced and first.endswith(("ly", "ing")) and not english.is_also_name(first)
        if not (
            first in english.FUNCTION_WORDS
            or adverbial
            or (forced and first in {"born", "meet", "young", "little"})
        ):
            break
        del words[0]
    while words and words[-1] == "I":
        words.pop()
    name = " ".join(words)
    generic = english.NOT_NAMES | english.TITLES
    return "" if all(word.lower().rstrip(".") in generic for word in words) else name


def _other_names(text: str, end: int) -> list[str]:
    """Names given right after the first mention: "Ana (Red)", "Ana, also known as Red,"."""
    found = _OTHER_NAME.match(text[end : end + 100])
    return read_aliases(found["bracket"] or found["cue"]) if found else []


def guess_subject(text: str, own_uses: Mapping[str, int]) -> Guess | None:
    """Weigh each name by where it stands, and by how the player's story posts open."""
    text = "\n".join(map(plain, text[:READ_CHARACTERS].splitlines())).strip()
    scores: Counter[str] = Counter()
    mentions: Counter[str] = Counter()
    fullest: dict[str, tuple[str, int]] = {}
    introduced = set()
    seen = 0
    for match in _RUN.finditer(text):
        before = text[max(match.start() - 40, 0) : match.start()]
        opens = bool(_SENTENCE_START.search(before[-8:])) and (
            match.start() < 8 or before[-8:].strip(" ") != ""
        )
        name = _name_in(match[0], opens, text)
        parts = [
            part
            for part in name_parts(re.sub(_NICKNAME + " ", "", name))
            if part.lower() not in english.NOT_NAMES
        ]
        if not parts or text[match.end() : match.end() + 1] == ":":
            continue
        before += match[0][: match[0].rfind(name)]
        defined = bool(_DEFINED.match(text, match.end()))
        first_words = match.start() < 3 and before.strip().lower() in {"", "the"}
        says_so = bool(_INTRODUCED.search(before)) or (first_words and defined)
        ordinary = all(map(english.is_ordinary, parts))
        subject = bool(_PREDICATE.match(text, match.end()))
        if ordinary and opens and len(parts) == 1 and not says_so:
            if not (
                subject
                and (english.is_also_name(parts[0]) or own_uses.get(parts[0].lower(), 0) > 1)
            ):
                continue
        weight = 1.0 + subject + opens * subject + defined
        if _RELATIVE.search(before) or _PLACE.search(before):
            weight = 0.25
        elif _NAMED.search(before):
            weight += 2
        weight += (
            12 * (says_so and not introduced)
            + 4 * (first_words and not ordinary)
            + 1.5 * (seen == 0)
        )
        seen += 1
        if says_so and not introduced:
            introduced.update(part.lower() for part in parts)
        for part in map(str.lower, parts):
            scores[part] += weight * (0.6 if ordinary and not says_so else 1)  # type: ignore[assignment]
            mentions[part] += 1
            known = fullest.get(part)
            if known is None or (
                len(known[0].split()) == 1 and name.startswith(f"{known[0]} ") and not ordinary
            ):
                fullest[part] = (name, match.end())
    if not scores:
        return None
    total = sum(own_uses.values()) or 1
    best = max(scores, key=lambda word: scores[word] + 12 * own_uses.get(word, 0) / max(total, 4))
    name, end = fullest[best]
    if epithet := re.match(rf" the {_CAPITALISED}", text[end:]):
        name += epithet[0]
    person = read_name(name) or Person(without_titles(leading_name(name) or name))
    person = person.also([*_other_names(text, end), *_ASKED_TO_CALL.findall(text)[:1]])
    uses = sum(own_uses.get(word, 0) for word in person.words)
    return Guess(person, best in introduced, mentions[best], uses)


def names_given_for(person: Person, text: str) -> list[str]:
    """Other names that a sheet's opening gives to a character whose name is already known."""
    opening = _RUN.search(text, 0, 200)
    if opening is None or opening.start() > 3:
        return []
    name = _name_in(opening[0], True, text)
    if not name or not Person(name).words & person.words:
        return []
    return [without_titles(name), *_other_names(text, opening.end())]
