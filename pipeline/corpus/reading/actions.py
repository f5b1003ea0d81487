"""Which sentences of story posts are actions: by the paper's rule, or by their subject."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.corpus.reading.batch import NOBODY, Reading
from pipeline.corpus.reading.mentions import find_mentions
from pipeline.corpus.reading.segments.attribution import (
    AMBIGUOUS,
    Attribution,
    Playing,
    attribute,
    named_at,
)
from pipeline.corpus.reading.segments.kinds import SegmentKind
from pipeline.corpus.reading.segments.pieces import Pieces
from pipeline.corpus.reading.verdicts import KEPT, Verdicts, code
from pipeline.corpus.reasons import ActionRule, Reason
from warehouse.text.lines import painted
from warehouse.text.sentences import Sentences, cut_sentences
from warehouse.text.tokens import Index, Mask, Tokens, containing, owner
from warehouse.text.vocabulary import Kind

_DROPPED_AS = {
    SegmentKind.SPEECH: Reason.SPEECH,
    SegmentKind.THOUGHT: Reason.THOUGHT,
    SegmentKind.OOC: Reason.OUT_OF_CHARACTER,
    SegmentKind.QUOTE: Reason.QUOTED,
}
_ADDRESSING = frozenset({"you", "please", "i", "we", "don't", "let"})


@dataclass(frozen=True)
class Actions:
    reading: Reading  # with the sentences that the verdicts are on
    attribution: Attribution
    verdicts: Verdicts  # those outside story posts say only whether they are quoted


def _inline_talk(tokens: Tokens, talk: Mask) -> Mask:
    """Talk that a sentence runs on past: "Ana fires (1d20+4) at the guard"."""
    edges = np.flatnonzero(np.diff(talk, prepend=False, append=False))
    first, last = edges[::2], edges[1::2] - 1
    inline = tokens.has(Kind.WORD | Kind.COMMA, first - 1) & ~tokens.has(Kind.BREAK, last)
    inline &= tokens.has(Kind.WORD | Kind.COMMA | Kind.STOP, last + 1)
    inline &= ~tokens.has(Kind.CAPITAL, last + 1)
    return painted(len(tokens), first[inline], last[inline])


def _no_action(reading: Reading, name_end: Index) -> Index:
    """For sentences that start with a name that ends here: KEPT, or why that tells no deed."""
    tokens, sentences = reading.tokens, reading.sentences
    after, last = name_end + 1, sentences.last
    exclaimed = tokens.has(Kind.STOP, last) & ~tokens.has(Kind.PERIOD | Kind.ELLIPSIS, last)
    # Coloured dialogue has no quotation marks: "Ana, run!", "Ana, you came."
    addressed = tokens.has(Kind.COMMA, after) & (exclaimed | tokens.spelled(_ADDRESSING, after + 1))
    alone = sentences.words <= after - sentences.first_word
    alone &= ~tokens.has(Kind.WORD, after) & ~(tokens.has(Kind.WORD, after + 1) & (after < last))
    # A post's header: "Ana: ...", "Ana Roe | The docks", "Ana Roe - The docks".
    unfinished = ~tokens.has(Kind.STOP, last) & ~tokens.has(Kind.STOP, last - 1)
    captioned = unfinished & ~tokens.has(Kind.WORD, after)
    label = tokens.has(Kind.COLON, after) | (captioned & tokens.has(Kind.CAPITAL, after + 1))
    return np.select(
        [addressed | (alone & exclaimed), alone | label],
        [code(Reason.SPEECH), code(Reason.HEADING)],
        KEPT,
    )


def _by_leading_name(reading: Reading, playing: Playing) -> Verdicts:
    """The paper's rule: an action starts with the name of one of its writer's characters."""
    sentences, mentions = reading.sentences, reading.mentions.spans
    who = named_at(reading, playing, sentences.first_word)
    name_end = np.append(mentions.last, 0)[owner(mentions.first, sentences.first_word)]
    own = playing.is_own(sentences.text, who)
    reason = np.select(
        [who == NOBODY, who == AMBIGUOUS, ~own],
        [code(Reason.NO_LEADING_NAME), code(Reason.AMBIGUOUS_NAME), code(Reason.OTHER_CHARACTER)],
        _no_action(reading, name_end),
    )
    return Verdicts(np.where(own, who, NOBODY), reason)


def judge_actions(
    tokens: Tokens,
    sentences: Sentences,
    pieces: Pieces,
    story_of_text: Index,
    characters: pl.DataFrame,
    playing: Playing,
    rule: ActionRule,
) -> Actions:
    """`characters` has `story`, `name` and `aliases`."""
    silent = _inline_talk(tokens, pieces.kind_of_token == SegmentKind.OOC)
    label = np.where(silent, SegmentKind.NARRATION, pieces.kind_of_token)
    if rule == "paper":
        # The paper keeps whole sentences, with any speech in them.
        label = np.where(label >= SegmentKind.OOC, label, SegmentKind.NARRATION)
    mentions = find_mentions(tokens, sentences, story_of_text, characters)
    sentences = cut_sentences(tokens, sentences, label)
    reading = Reading(tokens, sentences, story_of_text, mentions, np.flatnonzero(silent))
    attribution = attribute(reading, pieces, playing)

    piece = containing(pieces.spans.first, pieces.spans.last, sentences.first_word)
    kind = np.append(attribution.kind, SegmentKind.NARRATION)[piece]
    kind[pieces.kind_of_token[sentences.first_word] == SegmentKind.QUOTE] = SegmentKind.QUOTE
    focus = np.append(attribution.focus, NOBODY)[piece]
    if rule == "paper":
        verdicts = _by_leading_name(reading, playing)
    else:
        reason = np.where(kind == SegmentKind.ACTION, KEPT, code(Reason.NARRATION))
        verdicts = Verdicts(focus, reason)
    heading = (verdicts.reason == code(Reason.HEADING)) & (kind == SegmentKind.OOC)
    reason = np.select(
        [(kind == dropped) & ~heading for dropped in _DROPPED_AS],
        list(map(code, _DROPPED_AS.values())),
        verdicts.reason,
    )
    character = np.where(reason == KEPT, verdicts.character, focus)
    character[kind == SegmentKind.QUOTE] = NOBODY
    return Actions(reading, attribution, Verdicts(character, reason))
