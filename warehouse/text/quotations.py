"""What stands inside quotation marks, however carelessly they were typed."""

from dataclasses import dataclass

import numpy as np

from warehouse.text import english
from warehouse.text.lines import Lines, count_within, painted
from warehouse.text.tokens import Index, Mask, Tokens
from warehouse.text.vocabulary import Kind

OPENS, UNCLEAR, CLOSES = 1, 0, -1
# 'the so-called "lucky coin"' quotes nobody. A longer run is taken for speech.
MAX_SCARE_WORDS = 3
# An apostrophe before these stands for a lost letter.
_CLIPPED = english.words("twas tis twill twere twould em til till cause bout course ere ello")
_ENDS_SPEECH = Kind.STOP | Kind.COMMA | Kind.DASH | Kind.EMPHASIS


@dataclass(frozen=True)
class Quoted:
    """Masks of tokens, marks included. Single marks count only outside double ones."""

    double: Mask
    single: Mask

    @property
    def mask(self) -> Mask:
        return self.double | self.single


def _by_spacing(tokens: Tokens, marks: Index) -> Index:
    """Which way each mark faces, going by what it touches. Curly marks are too often wrong."""
    starts_line = tokens.has(Kind.BREAK, marks - 1)
    ends_line = tokens.has(Kind.BREAK, marks + 1)
    holds_left = tokens.glued(marks - 1) & ~tokens.has(Kind.OPENER | Kind.COLON, marks - 1)
    holds_right = tokens.glued(marks) & tokens.has(Kind.WORD | Kind.ELLIPSIS, marks + 1)
    return np.select(
        [starts_line, ends_line, holds_left & ~holds_right, holds_right & ~holds_left],
        [OPENS, CLOSES, CLOSES, OPENS],
        UNCLEAR,
    )


def _facing(lines: Lines, marks: Index, line: Index) -> Index:
    """Marks take turns to open and close, unless their spacing shows nesting or a lost mark."""
    spaced = _by_spacing(lines.tokens, marks)
    _, first, count = np.unique(line, return_index=True, return_counts=True)
    place = np.arange(len(marks)) - np.repeat(first, count)
    in_turn = np.where(place % 2 == 0, OPENS, CLOSES)
    # An unclear mark faces the other way from the one before it.
    clear = np.maximum.accumulate(
        np.where((spaced != UNCLEAR) | (place == 0), np.arange(len(marks)), 0)
    )
    anchor = np.where(spaced[clear] == UNCLEAR, OPENS, spaced[clear])
    spaced = np.where((np.arange(len(marks)) - clear) % 2 == 0, anchor, -anchor)

    depth = np.cumsum(spaced)
    depth -= np.repeat(depth[first] - spaced[first], count)
    nested = (np.minimum.reduceat(depth, first) >= 0) & (depth[first + count - 1] == 0)
    return np.where(np.repeat(nested | (count % 2 == 1), count), spaced, in_turn)


def _quotes_nobody(tokens: Tokens, opening: Index, closing: Index) -> Mask:
    """Whether a pair of marks only sets off a word or two in the run of a sentence."""
    runs_on = tokens.has(Kind.DETERMINER | Kind.PREPOSITION, opening - 1)
    runs_on |= tokens.has(Kind.WORD, opening - 1) & ~tokens.has(Kind.CAPITAL, opening + 1)
    nickname = tokens.has(Kind.CAPITAL, opening - 1) & tokens.has(Kind.CAPITAL, closing + 1)
    bare = tokens.has(Kind.WORD, closing - 1) & ~tokens.has(Kind.SPEECH_VERB, opening - 1)
    short = closing - opening - 1 <= MAX_SCARE_WORDS
    return np.asarray((runs_on | nickname) & bare & short & ~tokens.has(Kind.BREAK, closing + 1))


def _in_double_marks(lines: Lines) -> Mask:
    """Speech follows an opening mark and precedes a closing one, as far as the next mark."""
    tokens = lines.tokens
    marks = tokens.where(Kind.DOUBLE_QUOTE)
    line = lines.at(marks)
    # A lone mark after a number is inches.
    inches = tokens.has(Kind.DIGITS, marks - 1) & (np.bincount(line, minlength=1)[line] == 1)
    marks, line = marks[~inches], line[~inches]
    if not len(marks):
        return np.zeros(len(tokens), dtype=bool)
    opens = _facing(lines, marks, line) == OPENS
    following = np.append(marks[1:], len(tokens))
    paired = opens & np.append(~opens[1:], False)
    paired &= tokens.text_of(marks) == np.append(tokens.text_of(marks[1:]), -1)
    scare = paired & _quotes_nobody(tokens, marks, np.where(paired, following, marks))
    real = ~scare & ~np.append(False, scare[:-1])

    # Only a quotation that is closed later runs on over a line break.
    until = np.where(paired, following, np.minimum(following, lines.last[line]))
    since = np.maximum(np.append(0, marks[:-1]), lines.first[line])
    first, last = np.where(opens, marks, since), np.where(opens, until, marks)
    return painted(len(tokens), first[real], last[real])


def _in_single_marks(lines: Lines, double: Mask) -> Mask:
    """These are also apostrophes, so a pair must start on a capital or after a comma, and end on
    punctuation."""
    tokens = lines.tokens
    marks = np.flatnonzero(tokens.spelled({"'", "‘"}) & ~double)
    opening = marks[
        (_by_spacing(tokens, marks) == OPENS)
        & (tokens.has(Kind.CAPITAL | Kind.ELLIPSIS, marks + 1) | tokens.has(Kind.COMMA, marks - 1))
        & ~tokens.spelled(_CLIPPED, marks + 1)
    ]
    ends = tokens.has(_ENDS_SPEECH, marks - 1) | tokens.has(Kind.BREAK, marks + 1)
    closing = marks[ends & tokens.glued(marks - 1) & ~np.isin(marks, opening)]
    closer = np.append(closing, len(tokens))[np.searchsorted(closing, opening)]
    closed = closer < lines.last[lines.at(opening)]
    # In "the 'Red Moon' sailed", the mark after the name has closed it already.
    named = tokens.has(Kind.WORD, opening - 1) & (
        count_within(marks, opening, opening + MAX_SCARE_WORDS + 1) > 1
    )
    named &= closer > opening + MAX_SCARE_WORDS + 1
    return painted(len(tokens), opening[closed & ~named], closer[closed & ~named])


def find_quoted(lines: Lines) -> Quoted:
    double = _in_double_marks(lines)
    return Quoted(double, _in_single_marks(lines, double) & ~double)
