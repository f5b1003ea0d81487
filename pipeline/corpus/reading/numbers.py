"""Numbers, in digits or in words."""

import numpy as np

from pipeline.corpus.reading.spans import Spans, runs
from warehouse.text.tokens import Tokens
from warehouse.text.vocabulary import Kind

_SPELLED = Kind.CARDINAL | Kind.MAGNITUDE


def find_numbers(tokens: Tokens) -> Spans:
    """One span for each number: "1,200", "6'5", "twenty-seven", "two hundred and six"."""
    at = tokens.where(Kind.DIGITS | _SPELLED)
    here, following = at[:-1], at[1:]
    joined = (following == here + 1) & (
        tokens.has(Kind.MAGNITUDE, following)
        | (tokens.has(_SPELLED, here) & tokens.has(_SPELLED, following))
    )
    bridged = (following == here + 2) & tokens.has(Kind.CARDINAL, following)
    joined |= bridged & tokens.has(Kind.MAGNITUDE, here) & tokens.spelled({"and"}, here + 1)
    # Heights typed with a space: 5' 9"
    joined |= (following == here + 2) & tokens.glued(here) & tokens.spelled({"'"}, here + 1)
    numbers = runs(at, joined)

    # "One" counts only before its noun: not in "no one", "one of them" or "the tall one".
    first = numbers.first
    lone_one = (first == numbers.last) & tokens.spelled({"one"}, first)
    counting = tokens.has(Kind.WORD, first + 1) & ~tokens.has(Kind.DETERMINER, first - 1)
    counting &= ~tokens.has(Kind.FUNCTION | Kind.CLITIC | Kind.VERB_LIKE, first + 1)
    return numbers.take(np.flatnonzero(~lone_one | counting))
