"""Cut story posts into pieces: sentences, or parts of one, that are all of one kind."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.corpus.reading.names import find_names, with_bare_words
from pipeline.corpus.reading.segments import unquoted
from pipeline.corpus.reading.segments.kinds import SegmentKind
from pipeline.corpus.reading.segments.subjects import Subjects, find_subjects
from pipeline.corpus.reading.spans import Spans
from warehouse.text.lines import Lines, Stretches, count_within, painted
from warehouse.text.quotations import find_quoted
from warehouse.text.sentences import Sentences, cut_sentences
from warehouse.text.table_talk import find_table_talk
from warehouse.text.talk_cues import told_in_first_person
from warehouse.text.tokens import Index, Mask, Tokens, integers
from warehouse.text.vocabulary import Kind

_INNER_VOICE = frozenset({"i", "me", "my", "we", "?", "!", "?!"})


@dataclass(frozen=True)
class Pieces:
    """The pieces of story posts. So far, all that is not said, thought or talk is narration."""

    spans: Sentences
    kind: NDArray[np.int8]
    sentence: Index
    line: Index
    kind_of_token: NDArray[np.int8]  # for the tokens of all posts
    names: Spans
    subjects: Subjects
    first_person: Mask  # for each post: its writer tells the story as "I"

    def __len__(self) -> int:
        return len(self.spans)


def stretches_of(tokens: Tokens, spans: pl.Series) -> Stretches:
    """Each text's list of `start` and `end`, in code points, as ranges of tokens."""
    flat = spans.to_frame("span").with_row_index("text").explode("span").unnest("span").drop_nulls()
    origin = tokens.text_start[integers(flat["text"])]
    first = np.searchsorted(tokens.start, origin + integers(flat["start"]))
    last = np.searchsorted(tokens.start, origin + integers(flat["end"])) - 1
    return first[first <= last], last[first <= last]


def _in_texts(tokens: Tokens, chosen: Mask) -> Mask:
    """A mask over texts as one over their tokens."""
    return np.repeat(np.append(chosen, False), np.diff(tokens.first_of_text, append=len(tokens)))


def _texts_with(tokens: Tokens, mask: Mask) -> Mask:
    return np.asarray(np.logical_or.reduceat(mask, tokens.first_of_text)[:-1])


def _thoughts(tokens: Tokens, emphasised: Stretches, directions: Mask) -> Mask:
    """Whole sentences in italics that say "I", ask or exclaim. Narration is set in italics too."""
    first, last = emphasised
    whole = ~tokens.has(Kind.WORD, first - 1) & (last - first >= 3) & ~directions
    whole &= tokens.has(Kind.STOP | Kind.COMMA, last) | tokens.has(Kind.STOP | Kind.COMMA, last - 1)
    inner_voice = np.flatnonzero(tokens.spelled(_INNER_VOICE))
    whole &= count_within(inner_voice, first, last) > 0
    return painted(len(tokens), first[whole], last[whole])


def cut_pieces(tokens: Tokens, sentences: Sentences, posts: pl.DataFrame) -> Pieces:
    """`posts` has `story`, `tab`, `voice` (a number for each writer in each story) and three
    lists of spans: `quotes`, `spoilers` and `emphases`.
    """
    lines = Lines.of(tokens, sentences)
    told = (posts["tab"] == "ic").to_numpy()
    # A writer's habits are those of their story posts.
    voice = 2 * integers(posts["voice"]) + told
    copied = painted(len(tokens), *stretches_of(tokens, posts["quotes"]))
    quoted = find_quoted(lines)
    # Beside double quotation marks, single ones are for thoughts.
    thought = quoted.single & _in_texts(tokens, _texts_with(tokens, quoted.double))
    spoken = quoted.mask & ~thought

    marked = zip(unquoted.starred(lines), stretches_of(tokens, posts["emphases"]), strict=True)
    first, last = map(np.concatenate, marked)
    emphasised = first[~spoken[first]], last[~spoken[first]]
    directions = unquoted.stage_directions(tokens, emphasised)
    directed = emphasised[0][directions], emphasised[1][directions]
    unmarked = unquoted.speaks_unmarked(lines, voice, directed, _texts_with(tokens, spoken))
    unmarked_text = _in_texts(tokens, unmarked)
    thought |= _thoughts(tokens, emphasised, directions) & ~unmarked_text
    label, colon = unquoted.speaker_labels(lines, quoted.mask)
    scripted = painted(len(tokens), label, lines.last[lines.at(colon)] - 1)
    plain = (unmarked_text | scripted) & ~painted(len(tokens), *emphasised)
    plain &= ~painted(len(tokens), label, colon)

    first_person = told_in_first_person(tokens, spoken | thought | plain | copied, voice)
    talk = find_table_talk(
        lines,
        spoken | thought | copied,
        _in_texts(tokens, first_person),
        stretches_of(tokens, posts["spoilers"]),
        dialogue=unmarked_text | scripted,
    )
    kind = np.zeros(len(tokens), dtype=np.int8)
    kind[spoken | plain] = SegmentKind.SPEECH
    kind[thought] = SegmentKind.THOUGHT
    kind[talk] = SegmentKind.OOC
    kind[~_in_texts(tokens, told)] = SegmentKind.NARRATION
    kind[copied] = SegmentKind.QUOTE

    spans = cut_sentences(tokens, sentences, kind)
    spans = spans.take(told[spans.text])
    word = spans.first_word
    none = np.zeros(0, dtype=np.int64)
    names = find_names(tokens, sentences, integers(posts["story"]), Spans(none, none))
    names = with_bare_words(tokens, integers(posts["story"]), names)
    subjects = find_subjects(tokens, spans, names, kind[word] == SegmentKind.NARRATION)
    return Pieces(
        spans, kind[word], sentences.of(word), lines.at(word), kind, names, subjects, first_person
    )
