"""The paper's two sentence filters. Each gives a verdict, and a reason for what it drops."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.corpus.reading.batch import NOBODY, Reading
from pipeline.corpus.rules import Reason
from warehouse.text.english import inflections
from warehouse.text.tokens import Index, Mask, integers
from warehouse.text.vocabulary import Kind

REASONS = tuple(Reason)
REASON_TYPE = pl.Enum(map(str, REASONS))
KEPT = -1


def code(reason: Reason) -> int:
    return REASONS.index(reason)


def reason_names(codes: Index) -> pl.Series:
    """Reasons by name, and null for KEPT."""
    return pl.Series([*map(str, REASONS), None], dtype=REASON_TYPE).gather(codes)


@dataclass(frozen=True)
class Verdicts:
    """For each sentence, its character or NOBODY, and KEPT or the code of a reason."""

    character: Index
    reason: Index


def describes(
    reading: Reading, character: Index, pronouns: Iterable[str], personality_words: Iterable[str]
) -> Mask:
    """Whether each sentence has its character's name, a pronoun or a personality word."""
    cues = {form for word in personality_words for form in inflections(word.strip())}
    cues |= {pronoun.strip().lower() for pronoun in pronouns}
    sentences, mentions = reading.sentences, reading.mentions
    keep = np.zeros(len(sentences), dtype=bool)
    keep[sentences.of(np.flatnonzero(reading.tokens.spelled(cues)))] = True
    mentioned_in = sentences.of(mentions.spans.first)
    keep[mentioned_in[mentions.mean(character[mentioned_in])]] = True
    return keep


def _leading_mentions(reading: Reading) -> pl.DataFrame:
    """The sentences that start with a character's name, with the reason why some are no action."""
    tokens, sentences, mentions = reading.tokens, reading.sentences, reading.mentions
    sentence = sentences.of(mentions.spans.first)
    leads = sentences.first_word[sentence] == mentions.spans.first
    sentence, after = sentence[leads], mentions.spans.last[leads] + 1
    last = sentences.last[sentence]
    exclaimed = tokens.has(Kind.STOP, last) & ~tokens.has(Kind.PERIOD | Kind.ELLIPSIS, last)
    # Coloured dialogue has no quotation marks: "Ana, run!", "Ana, you came."
    addressed = tokens.has(Kind.COMMA, after) & (exclaimed | tokens.spelled(_ADDRESSING, after + 1))
    alone = sentences.words[sentence] <= after - sentences.first_word[sentence]
    alone &= ~tokens.has(Kind.WORD, after) & ~(tokens.has(Kind.WORD, after + 1) & (after < last))
    # A post's header: "Ana: ...", "Ana Roe | The docks", "Ana Roe - The docks".
    unfinished = ~tokens.has(Kind.STOP, last) & ~tokens.has(Kind.STOP, last - 1)
    captioned = unfinished & ~tokens.has(Kind.WORD, after)
    label = tokens.has(Kind.COLON, after) | (captioned & tokens.has(Kind.CAPITAL, after + 1))
    reason = np.select(
        [addressed | (alone & exclaimed), alone | label],
        [code(Reason.SPEECH), code(Reason.HEADING)],
        KEPT,
    )
    return pl.DataFrame(
        {
            "sentence": sentence,
            "text": sentences.text[sentence],
            "key": mentions.key[leads],
            "reason": reason,
        }
    )


_ADDRESSING = frozenset({"you", "please", "i", "we", "don't", "let"})


def judge_actions(reading: Reading, playing: pl.DataFrame) -> Verdicts:
    """Give each sentence that starts with the name of one of its writer's characters to that one.

    `playing` pairs each `text` with the `character`s of its writer.
    """
    sentences = reading.sentences
    leads = _leading_mentions(reading)
    named = leads.select("text", "key").unique().join(reading.mentions.meanings, on="key")
    meant = named.join(playing, on=["text", "character"], how="semi")
    one_meaning = pl.len().over("text", "key") == 1
    # A surname shared by two of the player's characters means the one that the post is about.
    present = meant.with_columns(certain=one_meaning).filter(
        pl.col("certain").any().over("text", "character")
    )
    own = leads.join(meant, on=["text", "key"], how="semi")
    resolved = leads.join(present.filter(one_meaning), on=["text", "key"])

    character = np.full(len(sentences), NOBODY)
    reason = np.full(len(sentences), code(Reason.NO_LEADING_NAME))
    reason[integers(leads["sentence"])] = code(Reason.OTHER_CHARACTER)
    reason[integers(own["sentence"])] = code(Reason.AMBIGUOUS_NAME)
    reason[integers(resolved["sentence"])] = integers(resolved["reason"])
    character[integers(resolved["sentence"])] = integers(resolved["character"])
    reason[sentences.spoken] = code(Reason.SPEECH)
    character[reason == code(Reason.SPEECH)] = NOBODY
    aside = reading.tokens.spelled({"("}, sentences.first) & (reason == KEPT)
    reason[aside] = code(Reason.OUT_OF_CHARACTER)

    # The other sentences belong to the character who acted last, or to the writer's only one.
    only = playing.filter(pl.len().over("text") == 1).rename({"character": "only"})
    acting = pl.col("character").replace(NOBODY, None).forward_fill().backward_fill().over("text")
    frame = pl.DataFrame({"text": sentences.text, "character": character})
    frame = frame.join(only, on="text", how="left", maintain_order="left")
    if playing.height > only.height:
        frame = frame.with_columns(only=pl.coalesce("only", acting))
    return Verdicts(integers(frame["only"].fill_null(NOBODY)).copy(), reason)


def with_reason(sentences: pl.DataFrame, dropped: pl.Expr, reason: Reason) -> pl.DataFrame:
    """Drop these sentences too. One that is already dropped keeps its first reason."""
    new = pl.when(dropped).then(pl.lit(str(reason), REASON_TYPE))
    return sentences.with_columns(reason=pl.coalesce("reason", new))
