"""Whom a sheet is about when no label says so."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pipeline.corpus.characters.sheets.name_field import plain, read_aliases, read_name
from pipeline.corpus.characters.sheets.sheet import Leads, times_led
from pipeline.corpus.person import NAMES_OR_TITLES, Person, name_parts, without_titles
from warehouse.text import english

# The subject of a sheet shows early; reading on only adds its relatives and enemies.
READ_CHARACTERS = 4000
OPENING_CHARACTERS = 500
# How many characters before a name are searched for a cue.
BEFORE_SENTENCE, BEFORE_ASIDE, BEFORE_INTRODUCTION = 8, 20, 40
# Quotation marks or ornaments may stand before a text's first word.
FIRST_WORD = 3


class _Weight:
    """What one mention of a name counts. The figures were tuned on `benchmarks.corpus.prose`."""

    PLAIN = 1.0
    SUBJECT = 1.0  # added for each of: before a verb, opening a sentence too, being defined
    ASIDE = 0.2  # in place of all that: "her father Osric", "in Karrow"
    NAMED = 2.0  # added: "a girl named Ana"
    FIRST_WORDS = 3.0  # added where the text opens with it as the subject
    ORDINARY = 0.6  # a factor: "Hope" may be no name
    SURNAME = 0.9  # a factor: the family shares it
    HALVED_AT = 1000  # characters into the text
    # Added however late they come.
    FIRST_PERSON_NAMED = 1.5
    INTRODUCED = 4.0
    # For a name that opens all of the player's story sentences. A few of those prove little, so
    # the share is of at least so many.
    PLAYED, MIN_LEADS = 12.0, 4


# How a name is written.
_CAPITAL = r"(?:[^\W\d_a-zà-ÿа-я]|\d+-?[A-Z]|[a-z]{1,2}['’-][A-Z])"  # A, 4-L, d'A
_JOINT = r"(?:[-/]|['’](?!(?:s|d|m|ll|ve|re)\b))"  # Obi-Wan and O'Neil, but not Ana's
_ABBREVIATED = "|".join(sorted(title.title() for title in english.ABBREVIATED_TITLES))
_WORD = rf"(?:(?:{_ABBREVIATED})\.|(?:[A-Z]\.)+|{_CAPITAL}\w*(?:{_JOINT}\w+)*)"
_NICKNAME = r"""["“'‘][^"“”'‘’\n]{1,25}["”'’]"""
_PARTICLE = f"(?:{'|'.join(sorted(english.PARTICLES))})"
_NAME = rf"{_WORD}(?: (?:{_PARTICLE} )*(?:{_NICKNAME} )?{_WORD}){{0,5}}"
_RUN = re.compile(rf"(?<![\w@-])(?<!\w['’]){_NAME}")
# "Ana Roe", '"Red"', "Unit 7", "Brann the Bold"
_OPENING = re.compile(
    rf"[\W_]{{0,{FIRST_WORD}}}(?P<name>{_NAME}(?: (?:the|of|of the) {_NAME})?(?: \d+)?),?[\"”]?"
)
_PRESENTED = re.compile(rf"\b(?:named|(?:[Hh]is|[Hh]er) name is) (?P<name>{_NAME})")
_ASKED_TO_CALL = re.compile(rf"(?:calls? (?:me|her|him)|goes by|go by) \W?({_NAME})")

# What comes after a name.
_REMARK = r"(?: \([^)]*\))?(?:,[^.]{0,120},[\"”]?|,)?"  # " (Red)", ", born in Karrow,"
_DEFINED = re.compile(rf"{_REMARK} (?:is|was|are|were) (?:an?|the|one|born|\d)\b|, an? ")
_VERBS = "|".join(sorted(english.IRREGULAR_PAST | english.AUXILIARIES))
_PREDICATE = re.compile(rf"['’]s\b| (?:[a-z]+(?:ed|s|ly)|never|{_VERBS})\b")
_OTHER_NAME = re.compile(
    r" \((?P<bracket>[^()]{1,60})\)"
    r"|,? \(?(?P<cue>(?:\w+ ){0,2}(?:known|nicknamed|called|born|or|aka)\b[^,.()]{1,60})"
)

# What comes before a name.
_INTRODUCTIONS = "|".join([
    r"\b(?:my|the) (?:\w+ )?name(?: is|['’]s)|^name['’]s",  # "My real name is"
    r"\bname\?\W+(?:it['’]s|it is)?",  # "My name? It's"
    r"\bcall(?:s|ed)? me|\bnamed me|\bi go by|\bi(?: am|['’]m)",
    r"\bi(?: am|['’]m| was)(?: called| known as| named| born)",
    r"(?:^|[.!?] )(?:his|her|their) (?:\w+ )?name (?:is|was)",
    r"^\W*(?:this is|meet|introducing|enter)",
    r"\b(?:she|he) (?:is|was) (?:called|named)",
])  # fmt: skip
_INTRODUCED = re.compile(rf"(?:{_INTRODUCTIONS})\W{{1,3}}$", re.IGNORECASE)
_NAMED = re.compile(
    r"\b(?:named|called|known as|name of|the name|(?:call|named) h(?:er|im))\W{1,3}$"
)
_SOMEONE_ELSE = (
    "father|mother|brother|sister|son|daughter|wife|husband|friend|uncle|aunt|mentor|master|dog|cat"
    "|horse|parents|town|village|city"
)
_BEFORE_A_PLACE = "in|at|from|of|on|near|into|the|an?"
_ASIDE = re.compile(
    rf"\b(?:(?:{_SOMEONE_ELSE})(?:,| named| called| was| is)?|{_BEFORE_A_PLACE}) $", re.IGNORECASE
)
_SENTENCE_START = re.compile(r"""(?:[\n\t]|[.!?:]["”’)]* )[\W_]*$""")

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
    # Prose that introduces "Baron Roe" mostly means the title. He may still be called Baron.
    title, _, rest = person.name.partition(" ")
    if rest and " " not in rest and title.lower() in NAMES_OR_TITLES - {"don", "earl"}:
        person = Person(rest, (title,))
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


def named_person(text: str) -> Person | None:
    """The first person whom the text presents as "a smuggler named Ana Roe"."""
    for found in _PRESENTED.finditer(text):
        if not _ASIDE.search(text, max(found.start() - BEFORE_ASIDE, 0), found.start("name")):
            return _person(found["name"], text, found.end())
    return None


def _weight(text: str, start: int, end: int, *, opens: bool, subject: bool) -> float:
    """How much the words around a name show that the text is about its bearer."""
    before = text[max(start - BEFORE_INTRODUCTION, 0) : start]
    if _ASIDE.search(before[-BEFORE_ASIDE:]):
        return _Weight.ASIDE
    signs = subject + (opens and subject) + bool(_DEFINED.match(text, end))
    return _Weight.PLAIN + _Weight.SUBJECT * signs + _Weight.NAMED * bool(_NAMED.search(before))


def _mentions(text: str, leads: Leads) -> Iterator[_Mention]:
    for run in _RUN.finditer(text):
        start, end = run.span()
        opens_text = start < FIRST_WORD
        opens = opens_text or bool(
            _SENTENCE_START.search(text, max(start - BEFORE_SENTENCE, 0), start)
        )
        name = _name_in(run[0], opens)
        parts = [part.lower() for part in name_parts(re.sub(f"{_NICKNAME} ", "", name))]
        parts = [part for part in parts if part not in english.NOT_NAMES]
        if not parts or text[end : end + 1] == ":":
            continue
        start += run[0].rfind(name)
        introduced = bool(_INTRODUCED.search(text[max(start - BEFORE_INTRODUCTION, 0) : start]))
        subject = bool(_PREDICATE.match(text, end))
        ordinary = all(map(english.is_ordinary, parts))
        known_name = english.is_also_name(parts[0]) or leads.get(parts[0], 0) > 1
        # "Rain fell" opens with a capital like any sentence.
        if ordinary and opens and len(parts) == 1 and not (introduced or (subject and known_name)):
            continue
        weight = _weight(text, start, end, opens=opens, subject=subject)
        weight += _Weight.FIRST_WORDS * (opens_text and subject)
        yield _Mention(name, parts, end, weight * (_Weight.ORDINARY if ordinary else 1), introduced)


def _is_fuller(mention: _Mention, known: _Mention, part: str) -> bool:
    """Whether "Ana Roe" is the full name of the "Ana" or "Roe" met before; "Old Roe" is not."""
    longer = len(known.parts) == 1 < len(mention.parts) and mention.weight >= _Weight.PLAIN
    return longer and (part == mention.parts[0] or not english.is_ordinary(mention.parts[0]))


def _most_prominent(text: str, leads: Leads) -> tuple[Person, bool, int] | None:
    """The person, whether the text introduces them, and how often it names them."""
    scores: dict[str, float] = defaultdict(float)
    counts: Counter[str] = Counter()
    fullest: dict[str, _Mention] = {}
    nobody_yet = True
    for mention in _mentions(text, leads):
        if mention.introduced and mention.end < OPENING_CHARACTERS:
            return _person(mention.name, text, mention.end), True, 1
        weight = mention.weight / (1 + mention.end / _Weight.HALVED_AT)
        weight += _Weight.INTRODUCED * mention.introduced
        if nobody_yet and mention.weight >= _Weight.PLAIN:
            weight += _Weight.FIRST_PERSON_NAMED
            nobody_yet = False
        for part in mention.parts:
            scores[part] += weight * (1 if part == mention.parts[0] else _Weight.SURNAME)
            counts[part] += 1
            if _is_fuller(mention, fullest.setdefault(part, mention), part):
                fullest[part] = mention
    if not scores:
        return None
    per_lead = _Weight.PLAYED / max(sum(leads.values()), _Weight.MIN_LEADS)
    best = max(scores, key=lambda word: scores[word] + per_lead * leads.get(word, 0))
    return _person(fullest[best].name, text, fullest[best].end), False, counts[best]


def guess_subject(text: str, leads: Leads) -> Guess | None:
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
    may_ask = "call" in opening or "go by" in opening or "goes by" in opening
    if may_ask and (asked := _ASKED_TO_CALL.search(opening)):
        person = person.also([asked[1]])
    return Guess(person, introduced, mentions, times_led(person, leads))
