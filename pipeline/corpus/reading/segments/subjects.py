"""The main subject of each piece of narration, found without a parser.

A subject stands at the start of a clause, or before a verb. The main one is the first that no
"as", "when" or "that" makes subordinate: "As the door shut, Ana sat" and "Sitting down she sighs".
"""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from pipeline.corpus.reading.spans import Spans
from warehouse.text import english, verbs
from warehouse.text.lines import count_within
from warehouse.text.sentences import Sentences
from warehouse.text.tokens import Index, Mask, Tokens, containing, owner
from warehouse.text.vocabulary import Kind


class Subject(IntEnum):
    """How a subject is worded. A possessive counts as its owner: "her eyes" is SHE."""

    THING = 0  # anything else: "it", "there", "the door"
    NAME = auto()
    HE = auto()
    SHE = auto()
    THEY = auto()
    ME = auto()
    YOU = auto()
    DESCRIPTION = auto()  # "the old pilot", and so far "the door" too
    OMITTED = auto()  # "Nods and sits down."


PRONOUNS = {
    Subject.HE: english.words("he his hes"),
    Subject.SHE: english.words("she her shes"),
    Subject.THEY: english.words("they their"),
    Subject.ME: english.words("i my im"),
    Subject.YOU: english.words("you your"),
}
PEOPLE = (
    english.words("""
    man woman boy girl lad lass youth child kid teen teenager stranger figure fellow guy male female
    human elf half-elf dwarf halfling gnome orc half-orc goblin tiefling vampire demon angel alien
    robot android droid cyborg warrior fighter soldier knight paladin barbarian ranger archer hunter
    huntress rogue thief assassin mercenary smuggler pirate scoundrel wizard mage sorcerer sorceress
    witch warlock druid cleric monk bard pilot medic engineer mechanic scout scientist student
    apprentice veteran noble guard trooper blonde blond brunette redhead""")
    | english.TITLES
)
_NOMINATIVE = english.words("he she they i we")
_SUBORDINATORS = english.words("""
    as when whenever while whilst after before once if unless until till since because though
    although that where wherever what whatever who whom which how why whether like than""")
# Words that may come before a subject and say nothing of it.
_LEAD_INS = english.words("""
    and but or so yet then now still instead however meanwhile also again soon later just even only
    maybe perhaps well thus finally first next already almost somehow afterwards afterward anyway
    besides nonetheless nevertheless therefore otherwise not never always""")
_OPEN_A_PHRASE = (
    _SUBORDINATORS
    | english.PREPOSITIONS
    | english.words("""
    up down out back inside outside past next due unlike given ever""")
)
_TIMES = english.words("""
    moment moments time while second seconds minute minutes hour hours day days morning night
    evening week weeks instant later""")
_NOT_PARTICIPLES = english.words("nothing something anything everything morning evening lightning")
_MAX_LEAD_INS = 2
_MAX_PHRASE_WORDS = 4

# The ranks of the places where a subject may stand. The best one wins, and of equals the first.
_OPENING, _AFTER_COMMA, _ELSEWHERE, _SUBORDINATE = range(4)


@dataclass(frozen=True)
class Subjects:
    """One entry for each piece."""

    form: NDArray[np.int8]
    at: Index  # the subject's first token
    head: Index  # the last word of a name or a description
    acts: Mask  # its verb is one that only people do
    speaks: Mask  # its verb is one of saying


class _Words:
    """What the rules ask about any token."""

    def __init__(self, tokens: Tokens, names: Spans) -> None:
        self.tokens = tokens
        self._names = names
        lower = tokens.vocabulary.lower
        self._adverb = lower.str.ends_with("ly").to_numpy()
        self._participle = (lower.str.ends_with("ing") & ~lower.is_in(_NOT_PARTICIPLES)).to_numpy()

    def name_end(self, at: Index) -> Index:
        """The last token of the name that starts here, or -1."""
        index = owner(self._names.first, at)
        starts = np.append(self._names.first, -1)[index] == at
        return np.where(starts, np.append(self._names.last, -1)[index], -1)

    def is_adverb(self, at: Index) -> Mask:
        return np.asarray(self._adverb[self.tokens.spelling[at]] & (self.name_end(at) < 0))

    def is_participle(self, at: Index) -> Mask:
        return np.asarray(self._participle[self.tokens.spelling[at]] & (self.name_end(at) < 0))

    def is_verb(self, at: Index) -> Mask:
        """Whether this could be the verb after a subject, or an adverb before that verb."""
        tokens = self.tokens
        verb = tokens.has(Kind.VERB_LIKE, at) | tokens.spelled(
            {"then", "just", "also", "still", "now"}, at
        )
        link = tokens.has(Kind.PRONOUN | Kind.DETERMINER | Kind.PREPOSITION | Kind.CAPITAL, at)
        return np.asarray(verb & ~link & ~tokens.spelled({"as"}, at))

    def past_lead_ins(self, at: Index, limit: Index) -> Index:
        for _ in range(_MAX_LEAD_INS):
            lead_in = self.tokens.spelled(_LEAD_INS, at) | self.is_adverb(at)
            at = at + (lead_in & (at < limit))
            at = at + (self.tokens.has(Kind.COMMA, at) & (at < limit))
        return at

    def phrase_end(self, at: Index) -> Index:
        """The last word of the noun phrase that a determiner opens here."""
        tokens, end = self.tokens, at + 1
        for _ in range(_MAX_PHRASE_WORDS - 1):
            following = np.minimum(end + 1, len(tokens) - 3)
            goes_on = tokens.has(Kind.WORD, following) & ~self.is_verb(following)
            goes_on &= ~tokens.has(Kind.FUNCTION | Kind.CLITIC, following)
            end = end + (goes_on & ~self.is_participle(following))
        return end


def opens_with_verb(tokens: Tokens, at: Index) -> Mask:
    """Whether a clause that starts here has left its subject out: "Nods.", "*floats down*"."""
    unlisted = tokens.has(Kind.VERB_LIKE, at) & ~tokens.has(Kind.FUNCTION | Kind.CAPITAL, at)
    unlisted &= ~tokens.has(Kind.VERB_LIKE, at + 1) | tokens.has(Kind.FUNCTION, at + 1)
    return tokens.spelled(verbs.FINITE, at) | (
        unlisted & ~tokens.spelled(english.AUXILIARIES, at + 1)
    )


def _is_person(words: _Words, at: Index) -> Mask:
    return words.tokens.spelled(_NOMINATIVE, at) | (words.name_end(at) >= 0)


def _opening(words: _Words, pieces: Sentences) -> tuple[Index, Index, Mask]:
    """Where each piece's first clause starts, its rank as a subject, and whether it is a verb."""
    tokens = words.tokens
    at = words.past_lead_ins(pieces.first_word, pieces.last)
    person = _is_person(words, at)
    verb = opens_with_verb(tokens, at) & ~person
    # '"Run," said Ana' has its subject after the verb.
    inverted = tokens.has(Kind.SPEECH_VERB, at) & (at < pieces.last)
    inverted &= (words.name_end(at + 1) >= 0) | tokens.spelled({"the"}, at + 1)
    inverted &= tokens.has(Kind.QUOTE, pieces.first - 1) & ~tokens.spelled({"tells", "told"}, at)
    at, verb = at + inverted, verb & ~inverted
    phrase = tokens.spelled(_OPEN_A_PHRASE, at) | words.is_participle(at) | verb
    phrase |= tokens.has(Kind.VERB_LIKE, at) & tokens.has(Kind.PREPOSITION | Kind.COMMA, at + 1)
    phrase |= tokens.spelled(_NOMINATIVE, at + 1) & ~tokens.has(Kind.DETERMINER, at)
    phrase &= ~tokens.spelled({"that"}, at) | tokens.has(Kind.COMMA, at + 2)
    # "A moment later" and "Weapon drawn," only set the stage.
    brief = count_within(tokens.where(Kind.COMMA), at, at + _MAX_PHRASE_WORDS) > 0
    auxiliaries = np.flatnonzero(tokens.spelled(english.AUXILIARIES))
    brief &= count_within(auxiliaries, at, at + _MAX_PHRASE_WORDS) == 0
    brief |= count_within(np.flatnonzero(tokens.spelled(_TIMES)), at, at + 2) > 0
    rank = np.select([person | inverted, phrase, brief], [_OPENING, -1, _ELSEWHERE], _OPENING)
    return at, rank, (verb | words.is_participle(at)) & ~person


def _later(words: _Words, pieces: Sentences, names: Spans) -> tuple[Index, Index, Index]:
    """The places within pieces where a subject may stand, with their pieces and ranks."""
    tokens = words.tokens
    commas = tokens.where(Kind.COMMA | Kind.DASH | Kind.COLON | Kind.ELLIPSIS)
    commas = commas[commas < np.append(pieces.last, -1)[pieces.of(commas)]]
    after_comma = words.past_lead_ins(commas + 1, pieces.last[pieces.of(commas)])
    after_comma = after_comma[
        _is_person(words, after_comma)
        | tokens.has(Kind.DETERMINER | Kind.PRONOUN, after_comma)
        & ~tokens.spelled(_SUBORDINATORS, after_comma)
    ]
    before_verb = names.first[words.is_verb(names.last + 1)]
    before_verb = before_verb[~tokens.has(Kind.DETERMINER, before_verb - 1)]
    described = np.flatnonzero(tokens.spelled({"the"}))
    described = described[tokens.spelled(verbs.OF_PEOPLE, described + 2)]
    inner = np.concatenate([np.flatnonzero(tokens.spelled(_NOMINATIVE)), before_verb, described])
    subordinate = tokens.spelled(_SUBORDINATORS, inner - 1)
    keep = subordinate | ~tokens.has(Kind.PREPOSITION, inner - 1) | tokens.has(Kind.PRONOUN, inner)

    at = np.append(after_comma, inner[keep])
    rank = np.append(
        np.where(_is_person(words, after_comma), _AFTER_COMMA, _ELSEWHERE),
        np.where(subordinate, _SUBORDINATE, _ELSEWHERE)[keep],
    )
    piece = containing(pieces.first, pieces.last, at)
    inside = piece >= 0
    return at[inside], piece[inside], rank[inside]


def find_subjects(tokens: Tokens, pieces: Sentences, names: Spans, narrated: Mask) -> Subjects:
    """The pieces that are not `narrated` get THING."""
    words = _Words(tokens, names)
    at, rank, starts_with_verb = _opening(words, pieces)
    open_still = np.flatnonzero((rank != _OPENING) & narrated)
    places, piece, ranks = _later(words, pieces.take(open_still), names)
    piece = open_still[piece]
    # "Nods as Ben leaves" has no subject of its own, and neither has "Nods, a grin forming".
    possible = ~(starts_with_verb[piece] & (ranks == _SUBORDINATE))
    possible &= ~(tokens.spelled(verbs.FINITE, at[piece]) & ~_is_person(words, places))
    # Against an opening of the same rank, only a person wins.
    person = _is_person(words, places) | tokens.spelled(
        verbs.OF_PEOPLE, words.phrase_end(places) + 1
    )
    possible &= (rank[piece] < 0) | (ranks < rank[piece]) | (person & (ranks == rank[piece]))
    order = np.lexsort((places, ranks, piece))
    order = order[possible[order]]
    best = order[np.unique(piece[order], return_index=True)[1]]
    found = rank >= 0
    at[piece[best]], found[piece[best]] = places[best], True

    name_end = words.name_end(at)
    described = tokens.spelled({"the"}, at) & (name_end < 0)
    # "@member nods" was a character that bears its writer's handle, so the name is as good as lost.
    masked = tokens.has(Kind.MEMBER, at) & words.is_verb(at + 1)
    forms = {
        Subject.OMITTED: np.where(found, masked, starts_with_verb) & narrated,
        Subject.THING: ~found | ~narrated,
        Subject.NAME: name_end >= 0,
        Subject.DESCRIPTION: described,
    } | {form: tokens.spelled(spellings, at) for form, spellings in PRONOUNS.items()}
    form = np.select(list(forms.values()), list(forms), Subject.THING).astype(np.int8)
    head = np.where(described, words.phrase_end(at), np.maximum(name_end, at))
    verb = head + 1 + words.is_adverb(head + 1)
    speaks = tokens.has(Kind.SPEECH_VERB | Kind.COLON, verb) | tokens.has(Kind.SPEECH_VERB, at - 1)
    acts = tokens.spelled(verbs.OF_PEOPLE, verb) | tokens.has(Kind.SPEECH_VERB, at - 1)
    return Subjects(form, at, head, acts, speaks)
