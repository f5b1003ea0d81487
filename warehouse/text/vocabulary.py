"""What is known of each distinct token, worked out once however often it occurs."""

from dataclasses import dataclass
from enum import IntFlag, auto
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warehouse.text import english

LINE_BREAKS = "\n\r\x0b\x0c\u2028\u2029"
# Stands for every symbol that is neither a letter nor known punctuation.
EMOJI = "☺"
EMOTICON = (
    r"(?:[:;=][-']?(?:[()]+|[DPpOo3](?-u:\b))"  # :)  ;-P
    r"|(?:[xX]D+|</?3+|[oO0T]_+[oO0T])(?-u:\b)|\^_*\^|>[._]<|-_+-"
    r"|:[a-z][a-z0-9_]+:)"  # :smile:
)


class Kind(IntFlag):
    """Properties of a token's spelling. Testing for `A | B` asks for either."""

    WORD = auto()  # anything that is written to the corpus: words, numbers and clitics
    CAPITAL = auto()
    SHOUTED = auto()
    INITIAL = auto()
    ORDINARY = auto()  # has a meaning besides being a name
    ALSO_NAME = auto()
    SELDOM_A_WORD = auto()  # a name, unless it is in lower case: marsh, smith
    FUNCTION = auto()
    DETERMINER = auto()
    PRONOUN = auto()
    PREPOSITION = auto()
    TITLE = auto()
    ABBREVIATION = auto()  # never the last word of a sentence: Dr, e.g
    SHORTENED = auto()  # takes a full stop, and may be the last word: etc, Ph.D
    SUFFIX = auto()
    PARTICLE = auto()
    CALENDAR = auto()
    BEFORE_DATE = auto()
    NOT_NAME = auto()
    SPEECH_VERB = auto()
    PERSON_VERB = auto()
    VERB_LIKE = auto()  # could follow a subject
    CLITIC = auto()
    MEMBER = auto()
    DIGITS = auto()
    CARDINAL = auto()
    MAGNITUDE = auto()
    BREAK = auto()
    STOP = auto()
    PERIOD = auto()
    ELLIPSIS = auto()
    DASH = auto()
    COMMA = auto()
    COLON = auto()
    QUOTE = auto()
    DOUBLE_QUOTE = auto()
    OPENER = auto()
    CLOSER = auto()
    EMPHASIS = auto()
    EMOJI = auto()  # also an emoticon, a star or a tilde


_LISTED = {
    Kind.FUNCTION | Kind.ORDINARY: english.FUNCTION_WORDS,
    Kind.DETERMINER: english.DETERMINERS,
    Kind.PRONOUN: english.PRONOUNS,
    Kind.PREPOSITION: english.PREPOSITIONS,
    Kind.TITLE | Kind.ORDINARY: english.TITLES,
    Kind.ABBREVIATION: english.ABBREVIATIONS,
    Kind.SHORTENED: english.SHORTENED_WORDS,
    Kind.SUFFIX: english.NAME_SUFFIXES,
    Kind.PARTICLE: english.PARTICLES,
    Kind.CALENDAR | Kind.ORDINARY: english.CALENDAR,
    Kind.BEFORE_DATE: english.BEFORE_A_DATE,
    Kind.NOT_NAME: english.NOT_NAMES,
    Kind.SPEECH_VERB: english.SPEECH_VERBS,
    Kind.PERSON_VERB: english.PERSON_VERBS,
    Kind.VERB_LIKE: english.IRREGULAR_PAST
    | english.AUXILIARIES
    | english.CONTRACTIONS
    | english.ADVERBS,
    Kind.CLITIC: english.words("'s 'd 'm 'll 're 've"),
    Kind.CARDINAL: english.CARDINALS,
    Kind.MAGNITUDE: english.MAGNITUDES,
    Kind.BREAK: {*LINE_BREAKS, "\r\n"},
    Kind.PERIOD: {"."},
    Kind.COMMA: {",", ";"},
    Kind.COLON: {":", "\t"},
    Kind.QUOTE: set("\"'“”‘„«»「」"),
    Kind.DOUBLE_QUOTE: set('"“”„«»「」'),
    Kind.OPENER: set("([{“‘„«「"),
    Kind.CLOSER: set(")]}”»」"),
    Kind.EMPHASIS: set("*_~"),
}
_ANY_SPELLING = {
    Kind.WORD: r"^(?:[\pL\pN]|['’@][\pL\pN])",
    Kind.CAPITAL: r"^(?:[\p{Lu}\p{Lt}\p{Lo}]|[0-9]+-?[A-Z]|(?:d|l|al|el)['’-][A-Z])",
    Kind.SHOUTED: r"^[A-Z][A-Z'’-]+$",
    Kind.INITIAL: r"^[A-Z](?:\.[A-Z])*$",
    Kind.SHORTENED: r"^[A-Za-z]{1,2}\.[A-Za-z]",
    Kind.EMOJI: r"^[~\u2600-\u27bf\u2b50]$",
    Kind.VERB_LIKE: r"(?:ed|s|ly)$",
    Kind.CLOSER: r"^\[/",
    Kind.MEMBER: r"^@.",
    Kind.DIGITS: r"^\pN[^A-Z]*$",
    Kind.STOP: r"^[.!?…。！？]+$",
    Kind.ELLIPSIS: r"^[.…]*(?:\.\.|…)$",
    Kind.DASH: r"^[-–—―]+$",
}
_ADDRESS = r"^(?:https?://|www\.)"
_LEXICAL = {
    "word": Kind.ORDINARY,
    "both": Kind.ORDINARY | Kind.ALSO_NAME,
    "name": Kind.SELDOM_A_WORD,
}


@cache
def _known_words() -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """The hash of every listed word, in order, and its kinds."""
    lexicon = english.lexicon()
    listed = pl.Series([word for words in _LISTED.values() for word in words])
    keys = pl.concat([lexicon["word"], listed]).hash().to_numpy()
    kinds = np.append(
        lexicon["kind"].replace_strict({name: int(kind) for name, kind in _LEXICAL.items()}),
        np.repeat(list(map(int, _LISTED)), list(map(len, _LISTED.values()))),
    )
    order = np.argsort(keys)
    keys = keys[order]
    first = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    return keys[first], np.bitwise_or.reduceat(kinds[order], first)


def _look_up(lower: pl.Series) -> NDArray[np.int64]:
    known, kinds = _known_words()
    keys = lower.hash().to_numpy()
    place = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[place] == keys, kinds[place], 0)


def _hyphenated_kinds(lower: pl.Series) -> NDArray[np.int64]:
    """Compounds are ordinary if all their parts are ("hot-headed"), and numbers likewise."""
    parts = lower.str.split("-")
    lengths = parts.list.len().to_numpy().astype(np.int64)
    kinds = _look_up(parts.explode())
    kinds[(kinds & Kind.MAGNITUDE) != 0] |= Kind.CARDINAL
    shared = np.bitwise_and.reduceat(kinds, np.cumsum(lengths) - lengths)
    return np.asarray(shared & int(Kind.ORDINARY | Kind.CARDINAL | Kind.NOT_NAME))


@dataclass(frozen=True)
class Spellings:
    """Arrays with one entry for each distinct spelling."""

    lower: pl.Series
    kinds: NDArray[np.int64]
    length: NDArray[np.int64]
    key: NDArray[np.uint64]  # equal for spellings that differ only in case or style of quote

    @classmethod
    def of(cls, spellings: pl.Series) -> "Spellings":
        plain = spellings.str.normalize("NFKC")
        lower = plain.str.to_lowercase().str.replace_all("’", "'", literal=True)
        # "twenty-" in "twenty-odd" is the number word.
        lower = lower.str.replace(r"([a-z])-$", "$1")
        kinds = _look_up(lower)
        for kind, pattern in _ANY_SPELLING.items():
            kinds[plain.str.contains(pattern).to_numpy()] |= kind
        compounds = np.flatnonzero(lower.str.contains("[a-z]-[a-z]").to_numpy())
        if len(compounds):
            kinds[compounds] |= _hyphenated_kinds(lower.gather(compounds))
        kinds[lower.str.contains(_ADDRESS).to_numpy()] = 0
        kinds[spellings.str.contains(f"^{EMOTICON}$").to_numpy()] = Kind.EMOJI
        kinds[(spellings == "’").to_numpy()] |= Kind.CLOSER
        key = lower.hash().to_numpy(writable=True)
        key[(kinds & Kind.QUOTE) != 0] = 1
        return cls(lower, kinds, spellings.str.len_chars().to_numpy().astype(np.int64), key)
