"""Whom a sheet is about when no label says so."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pipeline.corpus.characters.sheets.name_field import plain, read_aliases, read_name
from pipeline.corpus.person import Person, name_parts, without_titles
from warehouse.text import english

# The subject of a sheet shows early; reading on only adds its relatives and enemies.
READ_CHARACTERS = 4000
OPENING_CHARACTERS = 500
HALF_WEIGHT_AT = 1000

_CAPITALISED = (
    r"(?:[^\W\d_a-zà-ÿа-я]|\d+-?[A-Z]|[a-z]{1,2}['’-][A-Z])\w*"
    r"(?:(?:[-/]|['’](?!(?:s|d|m|ll|ve|re)\b))\w+)*"
)
_ABBREVIATED = "|".join(sorted(title.title() for title in english.ABBREVIATED_TITLES))
_WORD = rf"(?:(?:{_ABBREVIATED})\.|(?:[A-Z]\.)+|{_CAPITALISED})"
_NICKNAME = r"""["“'‘][^"“”'‘’\n]{1,25}["”'’]"""
_PARTICLES = "|".join(sorted(english.PARTICLES))
_NAME = rf"{_WORD}(?: (?:(?:{_PARTICLES}) )*(?:{_NICKNAME} )?{_WORD}){{0,5}}"
_RUN = re.compile(rf"(?<![\w@-])(?<!\w['’]){_NAME}")
_IS = r"(?:is|was|are|were) (?:an?|the|one|born|\d)\b"
_DEFINED = re.compile(rf"(?: \([^)]*\))?(?:,[^.]{{0,120}},[\"”]?|,)? {_IS}|, an? ")
# "Ana Roe is a...", '"Red" was the...', "Unit 7 is a...", "Brann the Bold, a knight,..."
_OPENING = re.compile(
    rf"[\W_]{{0,3}}(?P<name>{_NAME}(?: (?:the|of|of the) {_NAME})?(?: \d+)?)(?P<end>,?[\"”]?)"
)
_INTRODUCED = re.compile(
    r"(?:\b(?:my|the) (?:\w+ )?name(?: is|['’]s)|^name['’]s|\bname\?\W+(?:it['’]s|it is)?"
    r"|\bcall(?:s|ed)? me|\bnamed me|\bi go by|\bi(?: am|['’]m)"
    r"|\bi(?: am|['’]m| was)(?: called| known as| named| born)"
    r"|(?:^|[.!?] )(?:his|her|their) (?:\w+ )?name (?:is|was)"
    r"|^\W*(?:this is|meet|introducing|enter)|\b(?:she|he) (?:is|was) (?:called|named))\W{1,3}$",
    re.IGNORECASE,
)
_NAMED = re.compile(
    r"\b(?:named|called|known as|name of|the name|(?:call|named) h(?:er|im))\W{1,3}$"
)
_ASIDE = re.compile(
    r"\b(?:(?:father|mother|brother|sister|son|daughter|wife|husband|friend|uncle|aunt|mentor"
    r"|master|dog|cat|horse|parents|town|village|city)(?:,| named| called| was| is)?"
    r"|in|at|from|of|on|near|into|the|an?) $",
    re.IGNORECASE,
)
_SENTENCE_START = re.compile(r"""(?:[\n\t]|[.!?:]["”’)]* )[\W_]*$""")
_VERBS = "|".join(sorted(english.IRREGULAR_PAST | english.AUXILIARIES))
_PREDICATE = re.compile(rf"['’]s\b| (?:[a-z]+(?:ed|s|ly)|never|{_VERBS})\b")
_OTHER_NAME = re.compile(
    r" \((?P<bracket>[^()]{1,60})\)"
    r"|,? \(?(?P<cue>(?:\w+ ){0,2}(?:known|nicknamed|called|born|or|aka)\b[^,.()]{1,60})"
)
_ASKED_TO_CALL = re.compile(rf"(?:calls? (?:me|her|him)|goes by|go by) \W?({_NAME})")
_NO_NAMES = english.NOT_NAMES | english.TITLES
_OPENERS = english.FUNCTION_WORDS | english.words("born meet young little poor raised")


@dataclass(frozen=True)
class Guess:
    person: Person
    introduced: bool  # "My name is Ana", or "Ana is a..." as the first words
    mentions: int
    times_led: int  # sentences of the player's story posts that start with the name


@dataclass(frozen=True)
class _Mention:
    name: str
    parts: list[str]
    end: int
    weight: float
    introduced: bool


def _name_in(run: str, opens_sentence: bool) -> str:
    """A run of capitalised words, less those that only the sentence or custom capitalises."""
    words = run.split()
    while words:
        first = words[0].lower().replace("’", "'")
        adverb = first.endswith(("ly", "ing")) and english.is_ordinary(first)
        adverb = adverb and not english.is_also_name(first)
        opener = opens_sentence and len(words) > 1 and (first in _OPENERS or adverb)
        if not (opener or first in english.FUNCTION_WORDS):
            break
        del words[0]
    while words and words[-1] == "I":
        words.pop()
    return "" if all(word.lower().rstrip(".") in _NO_NAMES for word in words) else " ".join(words)


def _person(name: str, text: str, end: int) -> Person:
    """The person, with the names given right after: "Ana (Red)", "Ana, also known as Red,"."""
    person = Person(without_titles(name))
    if re.search(_NICKNAME, name):
        person = read_name(name) or person
    if other := _OTHER_NAME.match(text, end):
        person = person.also(read_aliases(other["bracket"] or other["cue"]))
    return person


def opening_subject(text: str) -> Person | None:
    """The person whom the text's first words define."""
    opening = _OPENING.match(text)
    if not opening:
        return None
    name, end = opening["name"].removeprefix("The "), opening.end()
    if not (_DEFINED.match(text, end) or _DEFINED.match(text, opening.end("name"))):
        return None
    first = name.split()[0].lower()
    is_clause = first in _OPENERS or (not _name_in(name, opens_sentence=False))
    return None if is_clause else _person(name, text, opening.end("name"))


def _mentions(text: str, leads: Mapping[str, int]) -> Iterator[_Mention]:
    for match in _RUN.finditer(text):
        start, end = match.span()
        opens = start < 3 or bool(_SENTENCE_START.search(text, max(start - 8, 0), start))
        name = _name_in(match[0], opens)
        parts = (
            [part.lower() for part in name_parts(re.sub(f"{_NICKNAME} ", "", name))] if name else []
        )
        parts = [part for part in parts if part not in english.NOT_NAMES]
        if not parts or text[end : end + 1] == ":":
            continue
        start += match[0].rfind(name)
        before = text[max(start - 40, 0) : start]
        introduced = bool(_INTRODUCED.search(before))
        ordinary = all(map(english.is_ordinary, parts))
        subject = bool(_PREDICATE.match(text, end))
        known_name = english.is_also_name(parts[0]) or leads.get(parts[0], 0) > 1
        if ordinary and opens and len(parts) == 1 and not (introduced or (subject and known_name)):
            continue
        weight = 1.0 + subject + opens * subject + bool(_DEFINED.match(text, end))
        if _ASIDE.search(before[-20:]):
            weight = 0.2
        elif _NAMED.search(before):
            weight += 2
        weight += 3 * (match.start() < 3 and subject)
        yield _Mention(name, parts, end, weight * (0.6 if ordinary else 1), introduced)


def _most_prominent(text: str, leads: Mapping[str, int]) -> tuple[Person, bool, int] | None:
    scores: dict[str, float] = defaultdict(float)
    counts: Counter[str] = Counter()
    fullest: dict[str, _Mention] = {}
    seen = 0.0
    for mention in _mentions(text, leads):
        if mention.introduced and mention.end < OPENING_CHARACTERS:
            return _person(mention.name, text, mention.end), True, 1
        # The first person named is likelier than any later one.
        bonus = 1.5 * (mention.weight >= 1 > seen) + 4 * mention.introduced
        weight = mention.weight / (1 + mention.end / HALF_WEIGHT_AT) + bonus
        seen = max(seen, mention.weight)
        for part in mention.parts:
            # A surname is shared with the family, so it counts for less beside a first name.
            scores[part] += weight * (1 if part == mention.parts[0] else 0.9)
            counts[part] += 1
            known = fullest.setdefault(part, mention)
            fuller = len(known.parts) == 1 < len(mention.parts) and mention.weight >= 1
            if fuller and (part == mention.parts[0] or not english.is_ordinary(mention.parts[0])):
                fullest[part] = mention
    if not scores:
        return None
    total = max(sum(leads.values()), 4)
    best = max(scores, key=lambda word: scores[word] + 12 * leads.get(word, 0) / total)
    return _person(fullest[best].name, text, fullest[best].end), False, counts[best]


def guess_subject(text: str, leads: Mapping[str, int]) -> Guess | None:
    """Weigh each name by where it stands, and by how the player's story posts open."""
    opening = plain(text[:OPENING_CHARACTERS])
    if person := opening_subject(opening):
        introduced, mentions = True, 1
    else:
        text = "\n".join(map(plain, text[:READ_CHARACTERS].splitlines())).strip()
        found = _most_prominent(text, leads)
        if found is None:
            return None
        person, introduced, mentions = found
    if ("call" in opening or "s by " in opening or "go by" in opening) and (
        asked := _ASKED_TO_CALL.search(opening)
    ):
        person = person.also([asked[1]])
    return Guess(person, introduced, mentions, sum(leads.get(word, 0) for word in person.words))
