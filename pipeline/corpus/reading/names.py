"""Proper names, from capitals, the lexicon, and how the same story writes each word elsewhere."""

import numpy as np

from pipeline.corpus.reading.keys import MIX, Keys, among
from pipeline.corpus.reading.spans import Spans, runs
from warehouse.text import english, verbs
from warehouse.text.sentences import Sentences
from warehouse.text.tokens import Index, Mask, Tokens, containing
from warehouse.text.vocabulary import Kind

_NEVER = Kind.FUNCTION | Kind.DIGITS
_AFTER_A_NOUN = english.AUXILIARIES | verbs.FINITE | verbs.BASE_FORMS - {"back"}
_LABEL_WORDS = 4
MAX_TITLES = 3


def story_keys(tokens: Tokens, story_of_text: Index, at: Index) -> Keys:
    """A key that is equal for the same word in the same story."""
    return tokens.key(at) + story_of_text[tokens.text_of(at)].astype(np.uint64)


def forced_capital(tokens: Tokens, sentences: Sentences, at: Index) -> Mask:
    """Whether any word would be capitalised here, so that a capital proves nothing."""
    opening = np.zeros(len(tokens), dtype=bool)
    opening[sentences.first_word] = True
    running = tokens.has(Kind.WORD | Kind.COMMA, at - 1) | after_abbreviation(tokens, at)
    return np.asarray(opening[at] | ~running)


def after_abbreviation(tokens: Tokens, at: Index) -> Mask:
    return tokens.has(Kind.PERIOD, at - 1) & tokens.has(Kind.ABBREVIATION | Kind.INITIAL, at - 2)


def is_date(tokens: Tokens, at: Index) -> Mask:
    """Whether a word that could be a month is used as one: "in May", "June 4th"."""
    dated = tokens.has(Kind.BEFORE_DATE | Kind.DIGITS, at - 1) | tokens.has(Kind.DIGITS, at + 1)
    return tokens.has(Kind.CALENDAR, at) & dated & ~tokens.has(Kind.CLITIC, at + 1)


def reads_as_subject(tokens: Tokens, at: Index) -> Mask:
    """Whether what follows suits a name: "Will nodded", but not "Will you" or "Ash grey"."""
    following = at + 1
    links = tokens.has(Kind.FUNCTION, following)
    links &= ~tokens.has(Kind.PRONOUN | Kind.DETERMINER | Kind.PREPOSITION, following)
    verb = tokens.has(Kind.VERB_LIKE, following) & ~tokens.has(Kind.CAPITAL, following)
    verb &= ~tokens.has(Kind.PRONOUN | Kind.DETERMINER | Kind.PREPOSITION, following)
    return links | verb | tokens.has(Kind.CLITIC, following) | ~tokens.has(Kind.WORD, following)


def _in_label(tokens: Tokens, at: Index) -> Mask:
    """Whether the words stand in a field's label, such as "Eye Colour:" at the start of a line."""
    colon = tokens.where(Kind.COLON)
    found = np.zeros(len(tokens), dtype=bool)
    for size in range(1, _LABEL_WORDS + 1):
        colon = colon[tokens.has(Kind.WORD, colon - size)]
        whole = colon[~tokens.has(Kind.WORD | Kind.COMMA | Kind.PERIOD, colon - size - 1)]
        found[Spans(whole - size, whole - 1).covered()] = True
    return found[at]


def _name_words(tokens: Tokens, sentences: Sentences, story_of_text: Index, known: Mask) -> Index:
    """The capitalised words that may be part of a name."""
    at = np.flatnonzero(tokens.mask(Kind.CAPITAL) & ~known)
    dotted = tokens.has(Kind.INITIAL, at) & tokens.has(Kind.PERIOD, at + 1)
    dotted &= tokens.has(Kind.CAPITAL, at + 2) & ~tokens.spelled({"i"}, at)
    at = at[(~tokens.has(_NEVER, at) | dotted) & ~is_date(tokens, at)]
    ordinary = tokens.has(Kind.ORDINARY, at)
    forced = forced_capital(tokens, sentences, at)
    shouted = tokens.has(Kind.SHOUTED, at)
    label = _in_label(tokens, at)
    keys = story_keys(tokens, story_of_text, at)

    acts = tokens.has(Kind.PERSON_VERB, at + 1) & ~tokens.has(Kind.VERB_LIKE | Kind.CARDINAL, at)
    bare = ~tokens.has(Kind.DETERMINER | Kind.CAPITAL, at - 1) & ~tokens.has(Kind.CAPITAL, at + 1)
    proof = ~forced & ~shouted & ~label & (bare | tokens.has(Kind.ALSO_NAME, at))
    named = among(keys, keys[ordinary & (proof | (acts & tokens.has(Kind.ALSO_NAME, at)))])
    kinds = tokens.vocabulary.kinds & int(
        Kind.WORD | Kind.CAPITAL | Kind.ORDINARY | Kind.DIGITS | Kind.CLITIC
    )
    unlisted = np.flatnonzero((kinds == Kind.WORD).take(tokens.spelling))
    lower_elsewhere = among(keys, story_keys(tokens, story_of_text, unlisted))

    following = (
        at
        + 1
        + (tokens.has(Kind.PERIOD, at + 1) & tokens.has(Kind.ABBREVIATION | Kind.INITIAL, at))
    )
    leads = tokens.has(Kind.CAPITAL, following) & ~tokens.has(_NEVER, following)
    leads &= tokens.has(Kind.TITLE | Kind.INITIAL, at) | (
        ~shouted & tokens.has(Kind.ALSO_NAME, at) & ~tokens.spelled({"will", "may"}, at)
    )
    pairs = keys * MIX + tokens.key(following)
    paired = tokens.has(Kind.CAPITAL, following) & ~tokens.has(_NEVER, following) & ~shouted
    leads |= paired & among(pairs, pairs[paired & ~forced])
    # The nickname in 'Ben "Bolt" Vell'.
    hugged = tokens.has(Kind.QUOTE, at - 1) & tokens.has(Kind.QUOTE, at + 1)
    leads |= hugged & tokens.has(Kind.CAPITAL, at - 2) & tokens.has(Kind.CAPITAL, at + 2)
    doubtful_word = (named & reads_as_subject(tokens, at) & ~shouted) | leads
    doubtful_unlisted = ~lower_elsewhere | among(keys, keys[~ordinary & ~forced & ~shouted])
    keep = np.where(forced | shouted, np.where(ordinary, doubtful_word, doubtful_unlisted), True)
    return at[keep & ~(ordinary & label)]


def _join(tokens: Tokens, sentences: Sentences, at: Index) -> Spans:
    """Tie neighbours into full names: "Mr. J. Roe", "Ana de la Cruz", "Duke of York"."""
    here, following = at[:-1], at[1:]
    gap = following - here
    joined = gap == 1
    near = np.flatnonzero((gap > 1) & (gap <= 3))
    here, following, gap = here[near], following[near], gap[near]
    particles = tokens.has(Kind.PARTICLE, here + 1) & tokens.has(Kind.PARTICLE, following - 1)
    of = tokens.spelled({"of"}, here + 1) & tokens.has(Kind.TITLE, here)
    of &= (gap == 2) | tokens.spelled({"the"}, here + 2)
    abbreviated = after_abbreviation(tokens, following) & (
        sentences.of(here) == sentences.of(following)
    )
    # Ana "Red" Roe: both marks hug one word that has a name on either side.
    quoted = (gap == 2) & tokens.has(Kind.QUOTE, here + 1)
    middle = np.where(tokens.glued(here), here, following)
    quoted &= tokens.has(Kind.QUOTE, middle - 1) & tokens.has(Kind.QUOTE, middle + 1)
    inner = near + ~tokens.glued(here)
    quoted &= (at.take(inner - 1) == middle - 2) & (at.take(inner + 1, mode="clip") == middle + 2)
    joined[near] = particles | of | ((gap == 2) & abbreviated) | quoted
    return runs(at, joined)


def _repeated(keys: Keys) -> Mask:
    ordered = np.sort(keys)
    return among(keys, ordered[1:][ordered[1:] == ordered[:-1]], is_sorted=True)


def _are_names(tokens: Tokens, story: Index, at: Index, spans: Spans) -> Mask:
    """Which runs of capitalised words name someone or somewhere. `at` holds their words."""
    if not len(at):
        return np.zeros(0, dtype=bool)
    first, last = spans.first, spans.last
    run_start = np.searchsorted(at, first)
    letter = tokens.has(Kind.INITIAL, at) & (tokens.end(at) - tokens.start[at] == 1)
    weak = letter | tokens.has(Kind.NOT_NAME | Kind.CALENDAR | Kind.SUFFIX, at)
    unlisted = np.logical_or.reduceat(~weak & ~tokens.has(Kind.ORDINARY, at), run_start)
    substantial = np.logical_or.reduceat(~weak & ~tokens.has(Kind.TITLE, at), run_start)
    several = last > first
    bare = ~tokens.has(Kind.DETERMINER, first - 1)
    keys = story_keys(tokens, story, first)

    # "A Wookiee" is a kind of being, unless the story also has one who is called Wookiee.
    counted = tokens.spelled({"a", "an"}, first - 1)
    acts = tokens.has(Kind.VERB_LIKE | Kind.CLITIC, last + 1) & reads_as_subject(tokens, last)
    kind = counted & ~(several & unlisted) & ~among(keys, keys[bare & ~several])
    # Ordinary words make a name if they stand bare ("Iron Fist"), or recur ("the Old Republic").
    phrase = several & substantial & (bare | _repeated(keys * MIX + tokens.key(last)))
    titled = several & tokens.has(Kind.TITLE, first)
    # One such word must be a known name ("told Hope"), or act somewhere ("Rogue's", "Pip nodded").
    alone = ~several & bare & ~tokens.has(Kind.NOT_NAME | Kind.TITLE | Kind.SUFFIX, first)
    personal = alone & among(keys, keys[acts & alone])
    personal |= alone & substantial & tokens.has(Kind.ALSO_NAME, first)
    return (unlisted | titled | phrase | personal) & ~kind


def find_names(tokens: Tokens, sentences: Sentences, story_of_text: Index, known: Spans) -> Spans:
    """The names outside the `known` spans, each with its titles."""
    is_known = np.zeros(len(tokens), dtype=bool)
    is_known[known.covered()] = True
    at = _name_words(tokens, sentences, story_of_text, is_known)
    spans = _join(tokens, sentences, at)
    members = tokens.where(Kind.MEMBER)
    return spans.take(_are_names(tokens, story_of_text, at, spans)).merged(Spans(members, members))


def with_bare_words(tokens: Tokens, story_of_text: Index, names: Spans) -> Spans:
    """Add the titles and other words that act as people do: "Doc nods", "Raven leans"."""
    at = np.flatnonzero(tokens.mask(Kind.CAPITAL) & ~tokens.mask(_NEVER | Kind.VERB_LIKE))
    at = at[containing(names.first, names.last, at) < 0]
    bare = ~tokens.has(Kind.DETERMINER | Kind.CAPITAL, at - 1)
    at = at[bare & tokens.has(Kind.VERB_LIKE | Kind.CLITIC, at + 1) & reads_as_subject(tokens, at)]
    # In "Quick glances were enough", the second word is no verb.
    acts = tokens.spelled(verbs.OF_PEOPLE, at + 1) & ~tokens.spelled(_AFTER_A_NOUN, at + 2)
    acts |= tokens.has(Kind.TITLE, at) & tokens.spelled(verbs.FINITE, at + 1)
    keys = story_keys(tokens, story_of_text, at)
    at = at[among(keys, keys[acts])]
    return names.merged(Spans(at, at))


def past_titles(tokens: Tokens, names: Spans) -> Spans:
    """The names less their "Dr." or "Captain", unless nothing else would be left."""
    first = names.first
    for _ in range(2 * MAX_TITLES):
        first = first + (tokens.has(Kind.TITLE | Kind.PERIOD, first) & (first < names.last))
    return Spans(np.where(tokens.has(Kind.CAPITAL, first), first, names.first), names.last)
