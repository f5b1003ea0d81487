"""How the story posts of a batch use names: the evidence for who plays whom."""

import numpy as np
import polars as pl

from pipeline.corpus.reading.names import past_titles, reads_as_subject
from pipeline.corpus.reading.segments.kinds import SegmentKind
from pipeline.corpus.reading.segments.pieces import Pieces
from pipeline.corpus.reading.segments.subjects import Subject
from pipeline.corpus.reading.spans import Spans
from warehouse.text.sentences import offsets
from warehouse.text.tokens import Index, Mask, Tokens
from warehouse.text.vocabulary import Kind


def _as_written(tokens: Tokens, names: Spans, texts: pl.Series) -> pl.Series:
    """Each name's text. Only one use of each spelling is looked up."""
    spelling = tokens.spelling.astype(np.int64)
    key = (spelling[names.first] << 32) + spelling[names.last] * 8 + (names.last - names.first) % 8
    _, example, index = np.unique(key, return_index=True, return_inverse=True)
    strings = texts.to_list()
    places = offsets(tokens, names.first[example], names.last[example])
    written = [strings[text][start:end] for text, start, end in places.iter_rows()]
    return pl.Series(written, dtype=pl.String).gather(index)


def _introduces(tokens: Tokens, at: Index) -> Mask:
    """Whether "I'm", "my name is" or "call me" comes before."""
    being = tokens.spelled({"'m", "am", "is", "'s"}, at - 1) & tokens.spelled({"i", "name"}, at - 2)
    being &= ~tokens.spelled({"his", "her", "your", "their", "its"}, at - 3)
    return being | (tokens.spelled({"me"}, at - 1) & tokens.spelled({"call", "calls"}, at - 2))


def name_uses(tokens: Tokens, pieces: Pieces, posts: pl.DataFrame) -> pl.DataFrame:
    """One row for each name in story text, or alone at the head of a story post."""
    spans = pieces.spans
    piece = spans.of(pieces.names.first)
    told = pieces.names.last <= np.append(spans.last, -1)[piece]
    told &= ~tokens.has(Kind.MEMBER, pieces.names.first)
    whole, piece = pieces.names.take(told), piece[told]
    names = past_titles(tokens, whole)
    kind, row = pieces.kind[piece], spans.text[piece]

    opens_post = np.append(True, spans.text[1:] != spans.text[:-1])[piece]
    header = (kind == SegmentKind.OOC) & opens_post & (spans.first_word[piece] == whole.first)
    header &= ~tokens.has(Kind.WORD | Kind.COMMA | Kind.COLON, names.last + 1)
    header &= ~tokens.spelled({"+"}, names.last + 1)  # "Stealth +4"
    subject = (pieces.subjects.at[piece] == whole.first) & (kind == SegmentKind.NARRATION)
    acts = tokens.has(Kind.VERB_LIKE, names.last + 1) & reads_as_subject(tokens, names.last)
    acts &= ~tokens.has(Kind.CLITIC, names.last + 1)
    is_speech = pieces.kind == SegmentKind.SPEECH
    spoken = kind == SegmentKind.SPEECH
    called = tokens.has(Kind.COMMA, whole.first - 1) | tokens.has(Kind.COMMA, names.last + 1)
    called &= spoken & ~tokens.has(Kind.WORD, names.last + 1)
    uses = posts.select("story", "voice", "row")[row].with_columns(
        name=_as_written(tokens, names, posts["text"]),
        word=tokens.vocabulary.lower.gather(tokens.spelling[names.first]),
        last_word=tokens.vocabulary.lower.gather(tokens.spelling[names.last]),
        subject=subject | header,
        # The subject of a verb, not the owner of something.
        acts=subject & acts,
        speaks=subject & np.isin(pieces.line[piece], pieces.line[is_speech]),
        tags=subject & np.isin(pieces.sentence[piece], pieces.sentence[is_speech]),
        narrated=kind == SegmentKind.NARRATION,
        addressed=called,
        introduced=spoken
        & _introduces(tokens, whole.first)
        & ~tokens.has(Kind.CLITIC, names.last + 1),
        common=tokens.has(Kind.DETERMINER, whole.first - 1),
    )
    return uses.filter(header | (kind < SegmentKind.OOC))


def subject_counts(pieces: Pieces, posts: pl.DataFrame) -> pl.DataFrame:
    """For each post with narration or speech, how many pieces have each form of subject."""
    narrated = pieces.kind == SegmentKind.NARRATION
    row, form = pieces.spans.text[narrated], pieces.subjects.form[narrated]

    def count(*forms: Subject) -> Index:
        return np.bincount(row[np.isin(form, forms)], minlength=posts.height)

    return posts.select(
        "story",
        "voice",
        "row",
        narrated=count(*Subject),
        he_or_she=count(Subject.HE, Subject.SHE, Subject.OMITTED),
        me=count(Subject.ME),
        you=count(Subject.YOU),
    ).filter(np.isin(np.arange(posts.height), pieces.spans.text[pieces.kind < SegmentKind.OOC]))
