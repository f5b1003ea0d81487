"""Where sentences end. Each rule takes the places in question and answers with a mask."""

from dataclasses import dataclass

import numpy as np

from warehouse.text import english
from warehouse.text.tokens import Index, Mask, Tokens
from warehouse.text.vocabulary import Kind

# A line at least this long that breaks off before a lower-case word was wrapped, not ended.
WRAPPED_LINE = 55
# As in `"*Run!*")`: people seldom nest more marks than this.
MAX_CLOSING_MARKS = 3
# A subject such as "Mr. Ben Roe" has at most so many tokens.
MAX_SUBJECT_TOKENS = 4

_CLOSING = Kind.CLOSER | Kind.QUOTE | Kind.EMPHASIS


def opens(tokens: Tokens, at: Index) -> Mask:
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
    for _ in range(MAX_CLOSING_MARKS):
        mark = tokens.has(_CLOSING, at + 1)
        some = np.flatnonzero(mark)
        mark[some] = ~opens(tokens, at[some] + 1)
        at = at + mark
    return at


def _next_of(tokens: Tokens, kind: Kind, at: Index) -> Index:
    """The first token of the kind at or after each place. A text's last line break always is."""
    at = at.copy()
    short = np.flatnonzero(~tokens.has(kind | Kind.BREAK, at))
    places = tokens.where(kind | Kind.BREAK)
    at[short] = places[np.searchsorted(places, at[short])]
    return at


def _past_subject(tokens: Tokens, at: Index) -> Index:
    """The place after the capitalised words that start here, such as "Mr. Roe"."""
    for _ in range(MAX_SUBJECT_TOKENS):
        abbreviated = tokens.has(Kind.PERIOD, at) & tokens.has(Kind.ABBREVIATION, at - 1)
        at = at + (tokens.has(Kind.CAPITAL, at) | abbreviated)
    return at


def _is_speech_tag(tokens: Tokens, at: Index) -> Mask:
    """Whether "Ana said", "Mr. Roe asked" or "She added" starts here."""
    verb = _past_subject(tokens, at)
    # "Ana said nothing" and "Ana called the guard" report something new.
    has_object = tokens.has(Kind.DETERMINER, verb + 1) | tokens.spelled({"nothing"}, verb + 1)
    return (verb > at) & tokens.has(Kind.SPEECH_VERB, verb) & ~has_object


def _is_capital_function_word(tokens: Tokens, at: Index) -> Mask:
    """ "The", "She", "Then": nothing but the start of a sentence explains the capital."""
    capital = tokens.has(Kind.CAPITAL, at) & ~tokens.has(Kind.INITIAL, at)
    return capital & tokens.has(Kind.FUNCTION, at)


def _starts_clause(tokens: Tokens, at: Index) -> Mask:
    """Whether a sentence plainly starts here: "Then...", "Ana ran", "Ana's hand"."""
    verb = _past_subject(tokens, at)
    acts = tokens.has(Kind.VERB_LIKE | Kind.CLITIC, verb) & ~tokens.has(Kind.PREPOSITION, verb)
    return _is_capital_function_word(tokens, at) | ((verb > at) & acts)


@dataclass(frozen=True)
class _Stops:
    """Punctuation that may end a sentence. Spaced marks (". . .") count as one."""

    before: Index  # the token before the punctuation
    mark: Index  # its last token
    end: Index  # the same, or the last quotation mark or bracket that closes after it
    following: Index  # the next word, past opening marks and emoji

    @classmethod
    def of(cls, tokens: Tokens) -> "_Stops":
        at = tokens.where(Kind.STOP | Kind.DASH)
        continued = tokens.has(Kind.STOP, at) & tokens.has(Kind.STOP, at + 1)
        first, mark = at[~np.roll(continued, 1)], at[~continued]
        end = _past_closers(tokens, mark)
        return cls(
            first - 1, mark, end, _next_of(tokens, Kind.WORD | Kind.COMMA | Kind.STOP, end + 1)
        )

    def take(self, which: Index) -> "_Stops":
        return _Stops(self.before[which], self.mark[which], self.end[which], self.following[which])


def _is_initial(tokens: Tokens, stops: _Stops) -> Mask:
    """Tell the letter in "Ana J. Roe" from the one in "plan B. Ana ran"."""
    letter, previous, following = stops.before, stops.before - 1, stops.following
    # "Sector C", "plan B": an ordinary noun names what the letter counts.
    no_noun = Kind.FUNCTION | Kind.TITLE | Kind.ALSO_NAME | Kind.VERB_LIKE | Kind.INITIAL
    counts_something = tokens.has(Kind.ORDINARY, previous) & ~tokens.has(no_noun, previous)
    # "from A to B", "got an A", "marked X": the letter is an object, so no subject starts with it.
    is_object = tokens.has(Kind.PREPOSITION | Kind.DETERMINER | Kind.VERB_LIKE, previous)
    is_object &= ~tokens.has(Kind.CAPITAL, previous)
    last_word = (counts_something | is_object) & _starts_clause(tokens, following)
    last_word &= ~tokens.has(Kind.INITIAL, following)
    # "The U.S. Army marched."
    last_word &= ~(tokens.has(Kind.SHORTENED, letter) & tokens.has(Kind.ORDINARY, following))
    last_word |= _is_capital_function_word(tokens, following) | tokens.spelled({"i"}, letter)
    last_word |= tokens.glued(previous) & tokens.has(Kind.DIGITS, previous)  # "room 4B"
    return tokens.has(Kind.INITIAL, letter) & ~last_word


def _only_abbreviates(tokens: Tokens, stops: _Stops) -> Mask:
    """Whether a full stop belongs to the word before it: "Dr.", "J.", "1.", "No. 5", "etc. and"."""
    word, following = stops.before, stops.following
    list_number = tokens.has(Kind.DIGITS, word) & tokens.has(Kind.BREAK, word - 1)
    numero = tokens.spelled({"no"}, word) & tokens.has(Kind.DIGITS, following)
    street = tokens.spelled({"st"}, word) & tokens.has(Kind.CAPITAL, word - 1)
    street &= ~tokens.has(Kind.FUNCTION, word - 1) & _starts_clause(tokens, following)
    title = tokens.has(Kind.ABBREVIATION, word) & ~street
    shortened = tokens.has(Kind.SHORTENED | Kind.SUFFIX, word)
    shortened &= ~tokens.has(Kind.CAPITAL | Kind.MEMBER, following)
    return title | shortened | list_number | numero | _is_initial(tokens, stops)


def _only_hesitates(tokens: Tokens, stops: _Stops) -> Mask:
    """Whether the sentence goes on after an ellipsis, although a capital follows."""
    word, following = stops.before, stops.following
    stammer = (tokens.key(word) == tokens.key(following)) | tokens.spelled({"i"}, following)
    # "He looked at... Ana", but not "He had nothing to hope for... Ana knew it".
    unfinished = tokens.spelled(english.NEED_AN_OBJECT, word) & ~_starts_clause(tokens, following)
    opening = tokens.has(Kind.OPENER | Kind.BREAK, word)
    opening |= tokens.has(Kind.QUOTE, word) & opens(tokens, word)
    return np.asarray(stammer | unfinished | opening)


def _ends_at_punctuation(tokens: Tokens) -> Index:
    stops = _Stops.of(tokens)
    mark, end, following = stops.mark, stops.end, stops.following
    closed, spaced = end > mark, ~tokens.glued(end)
    period = tokens.has(Kind.PERIOD, mark) & (mark == stops.before + 1)
    ellipsis = tokens.has(Kind.ELLIPSIS | Kind.PERIOD, mark) & ~period
    capital = tokens.has(Kind.CAPITAL | Kind.MEMBER, following)

    # Forum writers do not always capitalise: a spaced stop ends a sentence whatever word follows.
    bare_ends = capital | (spaced & ~ellipsis & tokens.has(Kind.WORD, following))
    bare_ends &= ~tokens.has(Kind.DASH, mark)
    # After a closing mark, lower case goes on: '"Run!" she said'.
    closed_ends = capital | (spaced & tokens.has(Kind.DIGITS, following))
    closed_ends |= (following > end + 1) & tokens.has(Kind.STOP, following)  # '"Go." "...Why?"'
    ends = np.where(closed, closed_ends, bare_ends)

    some = np.flatnonzero(ends & ~closed & period)
    ends[some] = ~_only_abbreviates(tokens, stops.take(some))
    some = np.flatnonzero(ends & ~closed & ellipsis)
    ends[some] = ~_only_hesitates(tokens, stops.take(some))
    some = np.flatnonzero(ends & closed & (following == end + 1))
    ends[some] = ~_is_speech_tag(tokens, following[some])
    return np.asarray(end[ends])


def _ends_of_unstopped_speech(tokens: Tokens) -> Index:
    """The closing mark in '"Good morning~" Ana waved', but not in 'the "Gate" Ana saw'."""
    marks = tokens.where(Kind.QUOTE)
    opening, closing = marks[:-1], marks[1:]
    likely = tokens.has(Kind.CAPITAL, closing + 1) & ~tokens.glued(closing)
    likely &= ~tokens.has(Kind.STOP | Kind.COMMA | Kind.DASH | Kind.BREAK, closing - 1)
    opening, closing = opening[likely], closing[likely]
    quoted = opens(tokens, opening) & (_next_of(tokens, Kind.QUOTE, opening + 1) == closing)
    spoken = ~tokens.has(Kind.WORD, opening - 1) | tokens.has(Kind.SPEECH_VERB, opening - 1)
    # '"Red" Roe walked in' starts with a nickname.
    nickname = (closing == opening + 2) & (
        tokens.has(Kind.ALSO_NAME, opening + 1) | ~tokens.has(Kind.ORDINARY, opening + 1)
    )
    moves_on = _starts_clause(tokens, closing + 1) & ~_is_speech_tag(tokens, closing + 1)
    return np.asarray(closing[quoted & spoken & ~nickname & moves_on])


def _ends_at_emoji(tokens: Tokens) -> Index:
    """An emoji or a tilde typed in place of a stop: "Ben won the bet 😂 Ana paid"."""
    at = tokens.where(Kind.EMOJI)
    at = at[tokens.has(Kind.WORD, at - 1) & ~tokens.has(Kind.CAPITAL | Kind.FUNCTION, at - 1)]
    following = _next_of(tokens, Kind.WORD | Kind.COMMA | Kind.STOP | Kind.QUOTE, at)
    return np.asarray(following[_starts_clause(tokens, following)] - 1)


def hard_breaks(tokens: Tokens) -> Index:
    """The line breaks that end a sentence: all but those of text wrapped to a fixed width."""
    breaks = tokens.where(Kind.BREAK)
    inner = breaks[:-3]  # the rule looks three tokens ahead
    long_line = np.diff(tokens.start[inner], prepend=0) >= WRAPPED_LINE
    breaks_off = tokens.has(Kind.WORD | Kind.COMMA, inner - 1)
    goes_on = tokens.has(Kind.WORD, inner + 1)
    goes_on &= ~tokens.has(Kind.CAPITAL | Kind.DIGITS | Kind.MEMBER, inner + 1)
    label = tokens.has(Kind.COLON | Kind.DASH, inner + 2) | tokens.has(Kind.COLON, inner + 3)
    same_text = tokens.text_of(inner) == tokens.text_of(inner + 1)
    return np.delete(breaks, np.flatnonzero(long_line & breaks_off & goes_on & ~label & same_text))


def sentence_ends(tokens: Tokens) -> Index:
    """The last token of each sentence, in order."""
    is_end = np.zeros(len(tokens), dtype=bool)
    for rule in (hard_breaks, _ends_at_punctuation, _ends_of_unstopped_speech, _ends_at_emoji):
        is_end[rule(tokens)] = True
    return np.flatnonzero(is_end)
