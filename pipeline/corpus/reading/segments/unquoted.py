"""Speech without quotation marks: `Ana: Run!`, and `*waves* Hello there`."""

import numpy as np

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
    if not len(places):
        return places, places
    first, last = places[np.append(True, ~joined)], places[np.append(~joined, True)]
    is_mark = ~tokens.has(Kind.COLON, first) | (last > first)
    first, last = first[is_mark], last[is_mark]
    line = lines.at(first)
    opens = ~(tokens.glued(first - 1) & tokens.has(Kind.WORD, first - 1))
    opens &= tokens.glued(last) | tokens.has(Kind.COLON, first)
    in_turn = (np.arange(len(line)) - np.searchsorted(line, line)) % 2 == 0
    pair = np.flatnonzero((opens & in_turn)[:-1] & (line[1:] == line[:-1]))
    return first[pair], last[pair + 1]


def stage_directions(tokens: Tokens, emphasised: Stretches) -> Mask:
    """Whether each emphasised stretch tells a deed: *nods*, *she nods*, *I walk in*."""
    first, last = emphasised
    words = np.append(tokens.where(Kind.WORD), len(tokens) - 3)
    word = words[np.searchsorted(words[:-1], first)]
    finite = tokens.spelled(verbs.FINITE)
    subject = tokens.has(Kind.CAPITAL, word) | tokens.spelled({"he", "she", "his", "her"}, word)
    deed = finite[word] | (subject & (count_within(np.flatnonzero(finite), word + 1, word + 2) > 0))
    deed |= tokens.spelled({"i"}, word) & tokens.spelled(verbs.DEEDS, word + 1)
    # One stressed word in the middle of a sentence is only stress.
    stress = tokens.has(Kind.WORD, first - 1) & tokens.has(Kind.WORD, last + 1)
    stress &= ~tokens.has(Kind.CAPITAL, last + 1) & (count_within(words, first, last) == 1)
    return np.asarray(deed & ~stress & (word <= last))


def speaks_unmarked(writer_of_text: Index, directing: Index, quoting: Mask) -> Mask:
    """For each text, whether all but its emphasised stretches is speech.

    `directing` lists the texts with a stage direction, and `quoting` marks those with quotations.
    """
    directs = np.bincount(directing, minlength=len(writer_of_text)) > 0
    posts, directed, quoted = (
        np.bincount(writer_of_text, weights) for weights in (None, directs, quoting)
    )
    habit = (directed >= HABIT * posts) & (directed > quoted)
    return np.asarray(habit[writer_of_text] & ~quoting)


def scripted(lines: Lines, quoted: Mask) -> Mask:
    """What follows a name and a colon at the start of a line that has no quotation marks."""
    tokens = lines.tokens
    colon = np.flatnonzero(tokens.spelled({":"}))
    line = lines.at(colon)
    first, last = lines.first[line], lines.last[line]
    label = colon - first
    capitals = tokens.where(Kind.CAPITAL | Kind.PERIOD)
    named = (label > 0) & (label <= MAX_SPEAKER_WORDS + 1)
    named &= count_within(capitals, first, colon - 1) == label
    named &= ~tokens.has(Kind.ORDINARY | Kind.NOT_NAME, colon - 1) | tokens.has(
        Kind.ALSO_NAME, colon - 1
    )
    says = tokens.has(Kind.CAPITAL, colon + 1) & ~tokens.glued(colon)
    says &= count_within(tokens.where(Kind.STOP), colon, last) > 0
    says &= count_within(np.flatnonzero(quoted), first, last) == 0
    return painted(len(tokens), colon[named & says] + 1, last[named & says] - 1)
