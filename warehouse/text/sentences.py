"""Where sentences end, and which of them are spoken."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from warehouse.text.tokens import Index, Mask, Tokens, owner, tokenize
from warehouse.text.vocabulary import Kind

# A line at least this long that breaks off before a lower-case word was wrapped, not ended.
WRAPPED_LINE = 55
MAX_MARKS = 3


@dataclass(frozen=True)
class Sentences:
    """Token ranges in order. Each holds a word, and neither starts nor ends with a line break."""

    first: Index
    last: Index
    first_word: Index
    words: Index
    text: Index
    spoken: Mask  # the first word stands inside quotation marks

    def __len__(self) -> int:
        return len(self.first)

    def of(self, at: Index) -> Index:
        return owner(self.first, at)


def _opens(tokens: Tokens, at: Index) -> Mask:
    """Whether a mark opens a quotation or bracket. Straight quotes are told by their spacing."""
    free_before = ~tokens.glued(at - 1) | tokens.has(Kind.BREAK | Kind.OPENER | Kind.COLON, at - 1)
    before_word = tokens.glued(at) & tokens.has(Kind.WORD, at + 1)
    after_mark = ~tokens.has(Kind.WORD | Kind.STOP | Kind.COMMA, at - 1)
    attached = tokens.glued(at) & ~tokens.has(Kind.BREAK, at + 1)
    straight = tokens.has(Kind.QUOTE | Kind.EMPHASIS, at) & ~tokens.has(Kind.CLOSER, at)
    by_spacing = (
        (free_before & attached) | (after_mark & before_word) | tokens.has(Kind.BREAK, at - 1)
    )
    return tokens.has(Kind.OPENER, at) | (straight & by_spacing)


def _past_closers(tokens: Tokens, at: Index) -> Index:
    for _ in range(MAX_MARKS):
        mark = tokens.has(Kind.CLOSER | Kind.QUOTE | Kind.EMPHASIS, at + 1)
        some = np.flatnonzero(mark)
        mark[some] = ~_opens(tokens, at[some] + 1)
        at = at + mark
    return at


def _past_openers(tokens: Tokens, at: Index) -> Index:
    for _ in range(MAX_MARKS):
        at = at + ~tokens.has(Kind.WORD | Kind.BREAK | Kind.COMMA | Kind.STOP, at)
    return at


def _is_speech_tag(tokens: Tokens, at: Index) -> Mask:
    """Whether "Ana said", "Mr. Roe asked" or "She quietly added" starts here."""
    found = np.zeros(len(at), dtype=bool)
    possible = np.ones(len(at), dtype=bool)
    for _ in range(4):
        abbreviated = tokens.has(Kind.PERIOD, at) & tokens.has(Kind.ABBREVIATION, at - 1)
        possible &= tokens.has(Kind.CAPITAL, at) | abbreviated
        at = at + possible
        found |= possible & tokens.has(Kind.SPEECH_VERB, at)
    # "Ana said nothing" and "Ana called the guard" report something new.
    return found & ~tokens.has(Kind.DETERMINER, at + 1) & ~tokens.spelled({"nothing"}, at + 1)


def _ends_at_punctuation(tokens: Tokens) -> Index:
    stop = tokens.where(Kind.STOP | Kind.DASH)
    last = _past_closers(tokens, stop)
    following = _past_openers(tokens, last + 1)
    closed = last > stop
    adjacent = following == last + 1
    capital = tokens.has(Kind.CAPITAL | Kind.MEMBER, following)
    spaced = ~tokens.glued(last)
    period = tokens.has(Kind.PERIOD, stop)
    ellipsis = tokens.has(Kind.ELLIPSIS, stop)

    # Forum writers do not always capitalise: a spaced stop ends a sentence whatever follows.
    plain_stop = ~closed & ~ellipsis & spaced & tokens.has(Kind.WORD, following)
    shortened = period & (tokens.has(Kind.SUFFIX, stop - 1) | tokens.spelled(_MAY_END, stop - 1))
    ends = (
        capital
        | (plain_stop & ~shortened)
        | (~adjacent & tokens.has(Kind.STOP, following) & closed)
    )
    ends |= closed & spaced & tokens.has(Kind.DIGITS, following)
    ends &= closed | ~tokens.has(Kind.DASH, stop)

    initial = tokens.has(Kind.INITIAL, stop - 1) & ~tokens.spelled({"i"}, stop - 1)
    initial &= ~(
        capital & tokens.has(Kind.FUNCTION, following) & ~tokens.has(Kind.INITIAL, following)
    )
    initial &= ~(tokens.glued(stop - 2) & tokens.has(Kind.DIGITS, stop - 2))
    numbering = tokens.has(Kind.DIGITS, stop - 1) & tokens.has(Kind.BREAK, stop - 2)
    numbered = tokens.spelled({"no"}, stop - 1) & tokens.has(Kind.DIGITS, following)
    unfinished = tokens.has(Kind.ABBREVIATION, stop - 1) | initial | numbering | numbered
    ends &= ~(period & ~closed & unfinished)

    # "I... I don't know" and "Well... I suppose" hesitate; "... Ana" at the start continues.
    hesitant = (tokens.key(stop - 1) == tokens.key(following)) | tokens.spelled({"i"}, following)
    hesitant |= tokens.has(Kind.DETERMINER | Kind.PREPOSITION | Kind.OPENER | Kind.BREAK, stop - 1)
    hesitant |= tokens.has(Kind.QUOTE, stop - 1) & _opens(tokens, stop - 1)
    ends &= ~(ellipsis & ~closed & hesitant)

    quoted = np.flatnonzero(ends & closed & adjacent)
    ends[quoted] = ~_is_speech_tag(tokens, following[quoted])
    return np.asarray(last[ends])


_MAY_END = frozenset(
    {"etc", "a.m", "p.m", "ft", "in", "lb", "lbs", "oz", "inc", "co", "ltd", "u.s"}
)


def _hard_breaks(tokens: Tokens) -> Index:
    breaks = tokens.where(Kind.BREAK)
    inner = breaks[:-3]
    long_line = np.diff(tokens.start[inner], prepend=0) >= WRAPPED_LINE
    wrapped = long_line & tokens.has(Kind.WORD | Kind.COMMA, inner - 1)
    wrapped &= tokens.has(Kind.WORD, inner + 1) & ~tokens.has(
        Kind.CAPITAL | Kind.DIGITS | Kind.MEMBER, inner + 1
    )
    wrapped &= ~tokens.has(Kind.COLON | Kind.DASH, inner + 2) & ~tokens.has(Kind.COLON, inner + 3)
    wrapped &= tokens.text_of(inner) == tokens.text_of(inner + 1)
    return np.delete(breaks, np.flatnonzero(wrapped))


def _in_quotes(tokens: Tokens, breaks: Index, at: Index) -> Mask:
    """Whether the nearest quotation mark before each place, on its line, is an opening one."""
    marks = tokens.where(Kind.QUOTE)
    opens = _opens(tokens, marks)
    double = tokens.has(Kind.DOUBLE_QUOTE, marks)
    # A single quote before a lower-case word is an apostrophe: 'em, 'til.
    counted_single = ~double & (~opens | tokens.has(Kind.CAPITAL, marks + 1))
    # So is the one in "the boys' room".
    counted_single &= opens | ~(
        tokens.has(Kind.VERB_LIKE, marks - 1) & tokens.has(Kind.ORDINARY, marks + 1)
    )
    line_start = np.append(breaks, -1)[owner(breaks, at)]
    inside = np.zeros(len(at), dtype=bool)
    for counted in (double, counted_single):
        nearest = owner(marks[counted], at)
        place = np.append(marks[counted], -1)[nearest]
        inside |= (place > line_start) & np.append(opens[counted], False)[nearest]
    return inside


def find_sentences(tokens: Tokens) -> Sentences:
    breaks = _hard_breaks(tokens)
    is_end = np.zeros(len(tokens), dtype=bool)
    is_end[breaks] = True
    is_end[_ends_at_punctuation(tokens)] = True
    last = np.flatnonzero(is_end)
    first = np.append(0, last[:-1] + 1)

    words = tokens.where(Kind.WORD)
    words_before = np.searchsorted(words, first)
    counts = np.diff(words_before, append=len(words))
    worded = counts > 0
    first, last, first_word = first[worded], last[worded], words[words_before[worded]]
    first += tokens.has(Kind.BREAK, first)
    last -= tokens.has(Kind.BREAK, last)
    spoken = _in_quotes(tokens, breaks, first_word)
    return Sentences(first, last, first_word, counts[worded], tokens.text_of(first), spoken)


def offsets(tokens: Tokens, first: Index, last: Index) -> pl.DataFrame:
    """Token ranges as `text` (its place in the batch), `start` and `end` in code points."""
    text = tokens.text_of(first)
    origin = tokens.text_start[text]
    return pl.DataFrame(
        {"text": text, "start": tokens.start[first] - origin, "end": tokens.end(last) - origin}
    )


def split_sentences(text: pl.Expr) -> pl.Expr:
    """Each text as the list of its sentences, verbatim."""

    def split(texts: pl.Series) -> pl.Series:
        tokens = tokenize(texts)
        sentences = find_sentences(tokens)
        strings = texts.to_list()
        found: list[list[str]] = [[] for _ in strings]
        for row, start, end in offsets(tokens, sentences.first, sentences.last).iter_rows():
            found[row].append(strings[row][start:end])
        return pl.Series(texts.name, found, pl.List(pl.String))

    return text.map_batches(split, pl.List(pl.String))
