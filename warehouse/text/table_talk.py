"""Table talk: what players write to each other inside a story post, with dice, headers and
signatures.

Some of it is marked, by brackets or a label. The rest is known by its words, each of which has a
weight in `talk_cues`.
"""

import numpy as np
from numpy.typing import NDArray

from warehouse.text import english
from warehouse.text.lines import Lines, Stretches, count_within, painted
from warehouse.text.talk_cues import DEED_WEIGHT, weigh_tokens
from warehouse.text.tokens import Index, Mask, Tokens, outermost
from warehouse.text.vocabulary import Kind

# The weight at which a whole line is talk, and a sentence or bracket within a line of story.
LINE_WEIGHT = 1.5
SENTENCE_WEIGHT = 3.5
TRAILING_WEIGHT = 2.5  # of the sentences that end a line
# Talk gathers at the end of a post, and next to other talk.
LAST_LINE_BONUS = 0.5
NEIGHBOUR_BONUS = 1.0
# Below this, text in brackets or a spoiler reads so much like story that it is taken for it.
STORY_WEIGHT = -8.0
MAX_HEADER_WORDS = 8

_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_OOC = english.words("ooc occ oog oop oocly")
_LABELS = _OOC | english.words("edit edited tag tags tagging ps p.s note nb gm dm mechanics rolls")
_IN_CHARACTER = english.words("ic bic")


class _Weights:
    """The summed weight of any stretch of tokens."""

    def __init__(self, by_token: NDArray[np.float32]) -> None:
        self._before = np.append(0.0, np.cumsum(by_token, dtype=np.float64))

    def of(self, first: Index, last: Index) -> NDArray[np.float64]:
        return np.asarray(self._before[last + 1] - self._before[first])


def _brackets(lines: Lines) -> Stretches:
    """The outermost brackets. One that is never closed ends with its line."""
    tokens = lines.tokens
    marks = np.flatnonzero(tokens.spelled({*_BRACKETS, *_BRACKETS.values()}))
    smiley = tokens.spelled({":", ";", "="}, marks - 1) & tokens.glued(marks - 1)
    smiley &= ~tokens.glued(marks - 2) & ~(tokens.glued(marks) & tokens.has(Kind.WORD, marks + 1))
    marks = marks[~smiley]
    rows = zip(
        marks.tolist(),
        tokens.vocabulary.lower.gather(tokens.spelling[marks]).to_list(),
        tokens.text_of(marks).tolist(),
        lines.last[lines.at(marks)].tolist(),
        strict=True,
    )
    ends: dict[int, int] = {}
    unclosed: list[int] = []
    current = -1
    for place, mark, text, line_end in rows:
        if text != current:
            unclosed, current = [], text
        if mark in _BRACKETS:
            unclosed.append(place)
            ends[place] = line_end - 1
        elif unclosed:
            ends[unclosed.pop()] = place
    first, last = (
        np.array(list(ends), dtype=np.int64),
        np.array(list(ends.values()), dtype=np.int64),
    )
    outer = outermost(first, last)
    return first[outer], last[outer]


def _asides(lines: Lines, spoken: Mask, weights: _Weights) -> Stretches:
    """The brackets that hold talk: doubled, standing apart from the story, or full of rules."""
    tokens = lines.tokens
    first, last = _brackets(lines)
    doubled = tokens.key(first) == tokens.key(first + 1)
    # Players who open with two brackets often lose count of them, so the aside fills its line.
    line_end = lines.last[lines.at(last)] - 1
    miscounted = doubled & (tokens.key(last) != tokens.key(last - 1))
    last = np.where(miscounted, line_end, last)
    weight = weights.of(first, last)
    apart = ~tokens.has(Kind.WORD | Kind.COMMA, first - 1) | (last == line_end)
    apart &= ~tokens.has(Kind.WORD | Kind.COMMA | Kind.STOP, last + 1) | tokens.has(
        Kind.CAPITAL, last + 1
    )
    talk = ~spoken[first] & ((apart & (weight > STORY_WEIGHT)) | (weight >= LINE_WEIGHT))
    talk |= doubled | tokens.spelled(_OOC, first + 1)
    return first[talk], last[talk]


def _labelled(lines: Lines, marked: Mask) -> Stretches:
    """From "OOC:", "Edit:" or "//" to the line's end, or to an "IC:", which is talk too."""
    tokens, sentences = lines.tokens, lines.sentences
    sets_off = Kind.COLON | Kind.DASH | Kind.BREAK
    opener = sentences.first_word
    label = tokens.spelled(_LABELS, opener) & (
        tokens.has(sets_off, opener + 1) | tokens.spelled({";", ")", "]"}, opener + 1)
    )
    slashes = lines.first[tokens.spelled({"/"}, lines.first)]
    slashes = slashes[tokens.spelled({"/"}, slashes + 1)]
    anywhere = np.flatnonzero(tokens.spelled(_OOC))
    first = np.concatenate([sentences.first[label], slashes, anywhere])
    first = first[~marked[first]]

    back = np.flatnonzero(tokens.spelled(_IN_CHARACTER))
    back = back[tokens.has(sets_off, back + 1) & ~tokens.has(Kind.WORD, back - 1)]
    resumed = np.append(back, len(tokens))[np.searchsorted(back, first)]
    # An "IC:" further down shows that the lines up to it were talk too.
    same_text = tokens.text_of(resumed) == tokens.text_of(first)
    last = np.where(same_text, resumed, lines.last[lines.at(first)])
    return np.append(first, back), np.append(last, back + 1)


def _headers(lines: Lines, words: Index) -> Mask:
    """Whether each line is a few words that make no sentence: a name, a place, a date."""
    tokens = lines.tokens
    running = words[~tokens.has(Kind.CAPITAL | Kind.DIGITS | Kind.FUNCTION | Kind.CLITIC, words)]
    short = count_within(words, lines.first, lines.last) <= MAX_HEADER_WORDS
    unfinished = count_within(tokens.where(Kind.STOP | Kind.QUOTE), lines.last - 2, lines.last) == 0
    alone = (
        np.diff(tokens.first_of_text, append=len(tokens))[lines.text]
        == lines.last - lines.first + 1
    )
    titled = count_within(running, lines.first, lines.last) == 0
    titled &= count_within(words[tokens.has(Kind.PRONOUN, words)], lines.first, lines.last) == 0
    return np.asarray(short & unfinished & titled & ~alone)


def _talk_lines(lines: Lines, spoken: Mask, marked: Mask, weights: _Weights) -> Mask:
    """Whether each line is talk as a whole."""
    tokens = lines.tokens
    words = tokens.where(Kind.WORD)
    worded = np.flatnonzero(count_within(words, lines.first, lines.last))
    first, last, text = lines.first[worded], lines.last[worded], lines.text[worded]
    speaks = count_within(words[spoken[words] & ~marked[words]], first, last) > 0
    all_marked = count_within(words[~marked[words]], first, last) == 0
    ends_text = np.append(text[1:] != text[:-1], True)
    weight = weights.of(first, last) + LAST_LINE_BONUS * ends_text
    weight -= SENTENCE_WEIGHT * speaks
    # A line that opens with a deed is judged sentence by sentence.
    opening_end = lines.sentences.last[np.searchsorted(lines.sentences.first_word, first)]
    weight[weights.of(first, opening_end) <= DEED_WEIGHT] = DEED_WEIGHT
    talk = (weight >= LINE_WEIGHT) | all_marked
    beside = np.append(False, talk[:-1] & ~ends_text[:-1]).astype(int)
    beside += np.append(talk[1:] & ~ends_text[:-1], False)
    talk |= weight + NEIGHBOUR_BONUS * beside >= LINE_WEIGHT
    talk |= _headers(lines, words)[worded] & ~speaks
    found = np.zeros(len(lines), dtype=bool)
    found[worded] = talk
    return found


def _talk_sentences(lines: Lines, spoken: Mask, weights: _Weights) -> Stretches:
    """Sentences of talk within a line of story, and the remarks that follow them to its end."""
    first, last = lines.sentences.first, lines.sentences.last
    line_end = lines.last[lines.of_sentence]
    weight, rest = weights.of(first, last), weights.of(first, line_end)
    trailing = (weight >= LINE_WEIGHT) & (rest >= TRAILING_WEIGHT) & (rest >= weight - 1)
    trailing &= count_within(np.flatnonzero(spoken), first, line_end) == 0
    talk = trailing | (weight >= SENTENCE_WEIGHT)
    return first[talk], np.where(trailing, line_end, last)[talk]


def _tagged_spoilers(tokens: Tokens) -> Stretches:
    """Spoilers whose tags were left in the text."""
    lower = tokens.vocabulary.lower
    opening, closing = (
        np.flatnonzero(lower.str.contains(tag).to_numpy().take(tokens.spelling))
        for tag in (r"^\[(?:spoiler|hider)", r"^\[/(?:spoiler|hider)")
    )
    closer = np.append(closing, len(tokens) - 1)[np.searchsorted(closing, opening)]
    closed = tokens.text_of(closer) == tokens.text_of(opening)
    return opening[closed], closer[closed]


def find_table_talk(
    lines: Lines,
    spoken: Mask,
    in_character: Mask,
    spoilers: Stretches | None = None,
    dialogue: Mask | None = None,
) -> Mask:
    """Whether each token is table talk.

    `in_character` marks the tokens among which "I" is a character and so no sign of talk.
    `spoilers` are stretches that the writer folded away. `dialogue` marks lines of speech that have
    no quotation marks, where only dice and the like show talk.
    """
    tokens = lines.tokens
    by_token = weigh_tokens(tokens, in_character)
    by_token[spoken] = 0
    if dialogue is not None:
        by_token[dialogue & (by_token > 0) & (by_token < SENTENCE_WEIGHT)] = 0
    weights = _Weights(by_token)
    marked = painted(len(tokens), *_asides(lines, spoken, weights))
    marked |= painted(len(tokens), *_labelled(lines, marked))
    for first, last in filter(None, (spoilers, _tagged_spoilers(tokens))):
        aside = weights.of(first, last) > STORY_WEIGHT
        aside &= count_within(np.flatnonzero(spoken), first, last) * 4 < last - first + 1
        marked |= painted(len(tokens), first[aside], last[aside])

    by_token[marked] = 0
    weights = _Weights(by_token)
    whole = _talk_lines(lines, spoken, marked, weights)
    marked |= painted(len(tokens), *_talk_sentences(lines, spoken, weights)) & ~spoken
    return marked | painted(len(tokens), lines.first[whole], lines.last[whole])
