"""The unlabelled lines of a sheet: game numbers, and summaries such as "Female elf, 24"."""

import re

from warehouse.text import english

MAX_SUMMARY_WORDS = 14
# A line of game numbers has one for every so many words, or else a modifier or dice.
WORDS_PER_NUMBER = 5
# Running English has one of `_SENTENCE_WORDS` in every four words or so. Lists have next to none.
WORDS_PER_SENTENCE_WORD = 8
# Game levels seldom go higher, and characters are seldom younger.
MAX_LEVEL, MIN_AGE = 20, 13
MIN_ATTRIBUTES = 3

_SENTENCE_WORDS = english.AUXILIARIES | english.words("""
    the a an to that this it he she him his her they them their i me my we you your""")
_SEXES = english.words("male female man woman boy girl nonbinary non-binary genderless agender")
_SIZES = english.words("tiny small medium large huge")
_ALIGNMENTS = english.words("lawful neutral chaotic good evil lg ng cg ln tn cn le ne ce")
_RACES = english.words("""
    human elf half-elf dwarf halfling gnome orc half-orc goblin tiefling dragonborn drow aasimar
    kobold vampire werewolf demon android robot droid cyborg mutant""")
_CLASSES = english.words("""
    barbarian bard cleric druid fighter monk paladin ranger rogue sorcerer sorceress warlock wizard
    artificer alchemist mage warrior thief soldier scout""")
_ATTRIBUTES = english.words("""
    str dex con int wis cha strength dexterity constitution intelligence wisdom charisma agility
    stamina endurance wits willpower might intellect cunning presence vigor smarts spirit luck""")
_LEVEL_WORDS = english.words("level lvl lv")
_FILLERS = english.FUNCTION_WORDS | english.words(
    "m f size sex gender race age aged year years old"
)
_NO_KIND = _SEXES | _SIZES | _ALIGNMENTS | _FILLERS | _LEVEL_WORDS
_THINGS = english.words("""
    beast animal creature vehicle ship starship starfighter transport freighter speeder walker mount
    pet familiar companion follower minion""")

_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_NUMBER = re.compile(r"\d*d\d+|\d+|[●○•◆◇★☆■□]{2,}")  # dots rate a trait in some games
_MODIFIER_OR_DICE = re.compile(r"(?<![\w+-])[+-]\d|\b\d*d\d")
_LIST_NUMBER = re.compile(r"^\W*\d\d?[.)] ")
_YEARS = re.compile(r"(?i)\b(\d+)[ -](?:years?|yrs?)[ -]old\b|\baged?\W{1,3}(\d+)")
_LEVEL = re.compile(r"(?i)\b(?:level|lvl|lv)\W{0,3}(\d+)|\b(\d+)(?:st|nd|rd|th)[ -]level")
_IN_BRACKETS = re.compile(r"\(.*?\)")
_BARE_NUMBER = re.compile(r"(?<!\S)(\d{1,4})\s*(?:[,|]|$)")
_PRONOUNS = re.compile(r"(?i)\b(?:she/her|he/him|they/them)\b")
_NUMBERS_FOLLOW = re.compile(r"(?i)\b(?:init|initiative|hp|ac|xp|speed)\b.*|;.*")
_WORD_AND_NUMBER = re.compile(rf"({_WORD.pattern})[ /]?(\d{{1,3}})\b")


def reads_as_prose(text: str) -> bool:
    words = text.lower().split()
    count = sum(map(_SENTENCE_WORDS.__contains__, words))
    return count >= 2 and count * WORDS_PER_SENTENCE_WORD >= len(words)


def count_numbers(text: str) -> int:
    return len(_NUMBER.findall(text))


def has_game_numbers(text: str) -> bool:
    """Whether a line that is no prose gives game numbers: "HP 12; AC 15", "Longbow +4 (1d8)"."""
    text = _LIST_NUMBER.sub("", text)
    numbers = count_numbers(text)
    if numbers and _MODIFIER_OR_DICE.search(text):
        return True
    short_sentence = numbers == 1 and text.endswith((".", "!", "?"))
    return not short_sentence and numbers * WORDS_PER_NUMBER >= len(text.split())


def is_summary(text: str) -> bool:
    """Whether the line sums someone up: "Male dwarf, 52", "Level 3 rogue", "19 years old"."""
    if len(text.split()) > MAX_SUMMARY_WORDS or reads_as_prose(text):
        return False
    words = set(_WORD.findall(text.lower()))
    described = not (words.isdisjoint(_SEXES) and words.isdisjoint(_RACES))
    levelled = not words.isdisjoint(_CLASSES) and any(map(str.isdigit, text))
    return described or levelled or bool(_YEARS.search(text) or _PRONOUNS.search(text))


def rates_attributes(text: str) -> bool:
    """Whether these numbers rate strength, wits and the like, as no tally or list of gear does."""
    return len(_ATTRIBUTES.intersection(_WORD.findall(text.lower()))) >= MIN_ATTRIBUTES


def has_gender(summary: str) -> bool:
    return not _SEXES.isdisjoint(_WORD.findall(summary.lower()))


def is_of_a_thing(summary: str) -> bool:
    """Whether a block's summary is a beast's, a vehicle's or a follower's."""
    return not _THINGS.isdisjoint(_WORD.findall(summary.lower()))


def is_summary_word(word: str) -> bool:
    word = word.lower()
    return any(word in kind for kind in (_SEXES, _SIZES, _RACES, _CLASSES, _LEVEL_WORDS))


def name_before_summary(text: str) -> str:
    """Cut "Ana Roe, female elf" and "Ana Roe Wizard 3" after the name. "Ana Ranger" stays."""
    words = list(_WORD.finditer(text))
    for index, word in enumerate(words):
        lower, rest = word[0].lower(), text[word.end() :]
        if not (is_summary_word(lower) or lower in {"m", "f"}):
            continue
        set_apart = text[: word.start()].rstrip()[-1:] in ",|-–—:"
        next_too = any(is_summary_word(later[0]) for later in words[index + 1 : index + 3])
        numbered = bool(re.match(r"\W{0,2}\d", rest))
        if lower in {"male", "female"} or next_too or (len(lower) > 1 and (set_apart or numbered)):
            # "Ana Roe, 3rd-level elf" loses the whole clause.
            return re.sub(r"[,|(]\s*\d.*", "", text[: word.start()]).rstrip(" ,|(-–—:")
    return text


def read_level(text: str) -> str | None:
    found = _LEVEL.search(text)
    return found and (found[1] or found[2])


def _classes(kinds: list[str], text: str) -> list[str]:
    """A small number after the first word may be an age, but after a later one it is a level."""
    levelled = {word for word, n in _WORD_AND_NUMBER.findall(text) if int(n) <= MAX_LEVEL}
    levelled -= {*kinds[:1]}
    found = [word for word in kinds if word.lower() in _CLASSES or word in levelled]
    return [word for word in dict.fromkeys(found) if word.lower() not in _RACES]


def _race(others: list[str], text: str) -> str | None:
    """An unknown word is the race only where nothing else could be: "Female Kenku"."""
    if known := [word for word in others if word.lower() in _RACES]:
        return known[0]
    is_alone = len(others) == 1 and others[0][0].isupper()
    return others[0] if is_alone and re.search(rf"\w {re.escape(others[0])}", text) else None


def read_summary(text: str) -> dict[str, str]:
    """The gender, age, race, class and level that a summary gives."""
    level, years, pronouns = read_level(text), _YEARS.search(text), _PRONOUNS.search(text)
    for pattern in (_LEVEL, _YEARS, _PRONOUNS, _IN_BRACKETS, _NUMBERS_FOLLOW):
        text = pattern.sub("", text)
    words = _WORD.findall(text)
    kinds = [word for word in words if word.lower() not in _NO_KIND]
    classes = _classes(kinds, text)
    bare_ages = [] if classes else [n for n in _BARE_NUMBER.findall(text) if int(n) >= MIN_AGE]
    sexes = [word for word in words if word.lower() in _SEXES]
    found = {
        "gender": next(iter(sexes), pronouns and pronouns[0]),
        "age": (years[1] or years[2]) if years else next(iter(bare_ages), None),
        "race": _race([word for word in kinds if word not in classes], text),
        "class": "/".join(classes),
        "level": level,
    }
    return {field: value for field, value in found.items() if value}
