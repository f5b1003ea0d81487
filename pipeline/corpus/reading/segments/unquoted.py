"""Speech without quotation marks: `Ana: Run!`, and `*waves* Hello there`."""

import numpy as np

from pipeline.corpus.reading.segments.subjects import PEOPLE, opens_with_verb
from pipeline.corpus.reading.spans import runs
from warehouse.text import verbs
from warehouse.text.lines import Lines, Stretches, count_within, painted
from warehouse.text.tokens import Index, Mask, Tokens
from warehouse.text.vocabulary import Kind

MAX_SPEAKER_WORDS = 3
# A writer with stage directions in this share of their posts speaks in the rest of the text.
HABIT = 0.25


def starred(lines: Lines) -> Stretches:
    """What stands between *stars*, _underscores_ or ::double colons:: on one line."""
    tokens = lines.tokens
    places = np.flatnonzero(tokens.spelled({"*", "_", ":"}))
    joined = (np.diff(places) == 1) & tokens.glued(places[:-1])
    joined &= tokens.key(places[1:]) == tokens.key(places[:-1])
    marks = runs(places, joined)
    marks = marks.take(~tokens.has(Kind.COLON, marks.first) | (marks.last > marks.first))
    first, last = marks.first, marks.last
    line = lines.at(first)
    opens = ~(tokens.glued(first - 1) & tokens.has(Kind.WORD, first - 1))
    opens &= tokens.glued(last) | tokens.has(Kind.COLON, first)
    in_turn = (np.arange(len(line)) - np.searchsorted(line, line)) % 2 == 0
    pair = np.flatnonzero((opens & in_turn)[:-1] & (line[1:] == line[:-1]))
    return first[pair], last[pair + 1]


def _opens_with_deed(tokens: Tokens, word: Index) -> Mask:
    """Whether "Ana nods", "Ana Roe nods", "she nods" or "her eyes narrow" starts here."""
    subject = tokens.has(Kind.CAPITAL, word) & ~tokens.has(Kind.FUNCTION, word)
    subject |= tokens.spelled({"he", "she"}, word)
    verb = word + 1 + (tokens.has(Kind.CAPITAL, word + 1) | tokens.has(Kind.CLITIC, word + 1))
    acts = tokens.has(Kind.VERB_LIKE, verb) & ~tokens.has(Kind.FUNCTION | Kind.CAPITAL, verb)
    return np.asarray((subject & acts) | tokens.spelled({"his", "her"}, word))


def stage_directions(tokens: Tokens, emphasised: Stretches) -> Mask:
    """Whether each emphasised stretch tells a deed: *nods*, *she nods*, *I walk in*."""
    first, last = emphasised
    words = np.append(tokens.where(Kind.WORD), len(tokens) - 3)
    word = words[np.searchsorted(words[:-1], first)]
    deed = opens_with_verb(tokens, word) | _opens_with_deed(tokens, word)
    deed |= tokens.spelled({"i"}, word) & tokens.spelled(verbs.DEEDS, word + 1)
    # One stressed word in the middle of a sentence is only stress.
    stress = tokens.has(Kind.WORD, first - 1) & tokens.has(Kind.WORD, last + 1)
    stress &= ~tokens.has(Kind.CAPITAL, last + 1) & (count_within(words, first, last) == 1)
    return np.asarray(deed & ~stress & (word <= last))


def speaks_unmarked(
    lines: Lines, writer_of_text: Index, directions: Stretches, quoting: Mask
) -> Mask:
    """For each text, whether all but its emphasised stretches is speech.

    `quoting` marks the texts that have quotations.
    """
    tokens, texts = lines.tokens, len(writer_of_text)
    directs = np.bincount(tokens.text_of(directions[0]), minlength=texts) > 0
    opening = lines.sentences.first_word
    opening = opening[
        _opens_with_deed(tokens, opening) & ~painted(len(tokens), *directions)[opening]
    ]
    narrates = np.bincount(tokens.text_of(opening), minlength=texts) > 0
    posts, directed, prose = (
        np.bincount(writer_of_text, weights) for weights in (None, directs, quoting | narrates)
    )
    habit = (directed >= HABIT * posts) & (directed > prose)
    return np.asarray(habit[writer_of_text] & ~quoting)


def speaker_labels(lines: Lines, quoted: Mask) -> Stretches:
    """A name and a colon, at the start of a line that goes on with no quotation marks."""
    tokens = lines.tokens
    colon = np.flatnonzero(tokens.spelled({":"}))
    line = lines.at(colon)
    first, last = lines.first[line], lines.last[line]
    label = colon - first
    capitals = tokens.where(Kind.CAPITAL | Kind.PERIOD)
    named = (label > 0) & (label <= MAX_SPEAKER_WORDS + 1)
    named &= count_within(capitals, first, colon - 1) == label
    person = tokens.has(Kind.ALSO_NAME, colon - 1) | tokens.spelled(PEOPLE, colon - 1)
    named &= person | ~tokens.has(Kind.ORDINARY | Kind.NOT_NAME, colon - 1)
    says = tokens.has(Kind.CAPITAL | Kind.OPENER | Kind.EMPHASIS, colon + 1) & ~tokens.glued(colon)
    says &= count_within(tokens.where(Kind.STOP), colon, last) > 0
    says &= count_within(np.flatnonzero(quoted), first, last) == 0
    return first[named & says], colon[named & says]
