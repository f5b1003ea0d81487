"""Sentences as they were written, but with ENT and NAME for names, and without dice."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.corpus.reading.batch import Reading
from pipeline.corpus.reading.spans import Spans, runs
from warehouse.text.sentences import offsets
from warehouse.text.tokens import Index, integers
from warehouse.text.vocabulary import Kind

# What a token is. A mention of a character has its own number, from 0.
_SHOWN, _OTHER_NAME, _DICE = -1, -2, -3
_NAME_PART = r"[\pL\pN']{2,}"


def hidden_spans(
    reading: Reading, replacements: Mapping[str, Spans], cast: pl.DataFrame
) -> pl.DataFrame:
    """What to hide, in order: the `sentence`, `start` and `end`, `is_dice`, and a mention's `key`.

    It is all that the corpus writes as ENT or NAME, and whatever else repeats a character's name.
    """
    mentions = reading.mentions.spans
    label = np.full(len(reading.tokens), _SHOWN, np.int32)
    label[_stray_names(reading, cast)] = label[replacements["NAME"].covered()] = _OTHER_NAME
    sizes = mentions.last - mentions.first + 1
    label[mentions.covered()] = np.repeat(np.arange(len(mentions)), sizes)
    label[reading.silent] = _DICE

    at = np.flatnonzero(label != _SHOWN)
    sentence = reading.sentences.of(at)
    # A link that stands alone is in no sentence.
    inside = at <= np.append(reading.sentences.last, -1)[sentence]
    at, sentence = at[inside], sentence[inside]
    spans = runs(at, (np.diff(at) == 1) & (np.diff(label[at]) == 0) & (np.diff(sentence) == 0))
    label = label[spans.first]
    keys = pl.Series(reading.mentions.key).extend_constant(None, 1)
    return offsets(reading.tokens, spans.first, spans.last).select(
        "start",
        "end",
        sentence=reading.sentences.of(spans.first),
        is_dice=label == _DICE,
        key=keys.gather(np.where(label >= 0, label, len(mentions))),
    )


def _stray_names(reading: Reading, cast: pl.DataFrame) -> Index:
    """Words that hold part of a name, but are no mention: "the Roes", "Roe-class", "a Roe"."""
    tokens = reading.tokens
    forms = cast.select("story", form=pl.concat_list("name", "aliases")).explode("form")
    # The aliases list each word of a longer name, but for its titles and particles.
    parts = forms.filter(~pl.col("form").str.contains(" ")).select(
        "story",
        part=pl.col("form")
        .str.to_lowercase()
        .str.replace_all("’", "'")
        .str.extract_all(_NAME_PART),
    )
    parts = parts.explode("part").drop_nulls()
    parts = pl.concat([parts, parts.with_columns(pl.col("part") + "s")])

    kinds = tokens.vocabulary.kinds
    may_be_name = (kinds & int(Kind.CAPITAL) != 0) | (kinds & int(Kind.ORDINARY) == 0)
    may_be_name &= kinds & int(Kind.FUNCTION | Kind.CLITIC | Kind.DIGITS) == 0
    spellings = pl.DataFrame({"part": tokens.vocabulary.lower}).with_row_index("spelling")
    spellings = spellings.filter(may_be_name).with_columns(
        pl.col("part").str.extract_all(_NAME_PART)
    )
    named = spellings.explode("part").join(parts, on="part")

    suspect = np.zeros(len(kinds), dtype=bool)
    suspect[integers(named["spelling"])] = True
    at = np.flatnonzero(suspect.take(tokens.spelling))
    found = reading.story_of_text[tokens.text_of(at)] * len(kinds) + tokens.spelling[at]
    return at[np.isin(found, integers(named["story"]) * len(kinds) + integers(named["spelling"]))]


@dataclass(frozen=True)
class Hiding:
    posts: pl.Series  # each row's text
    spans: pl.DataFrame  # from `hidden_spans`
    meanings: pl.DataFrame  # each `character` that a mention's `key` can mean

    def texts(self, sentences: pl.DataFrame, by: str) -> pl.DataFrame:
        """A `text` for each value of `by`, from its sentences in the order given.

        Each has its number as `sentence`, its `row`, `start` and `end`, and the `character` that
        is to be ENT. A sentence may be in several texts.
        """
        uses = sentences.with_row_index("use").rename({"start": "opens", "end": "closes"})
        own = self.meanings.with_columns(is_own=True)
        placeholder = (
            pl.when("is_dice")
            .then(pl.lit(""))
            .when("is_own")
            .then(pl.lit("ENT"))
            .otherwise(pl.lit("NAME"))
        )
        kept = (by, "use", "row", "opens")
        hidden = uses.join(self.spans, on="sentence").join(own, on=("key", "character"), how="left")
        gaps = pl.concat(
            [
                hidden.select(*kept, "start", "end", filler=placeholder),
                uses.select(*kept, start="closes", end="closes", filler=pl.lit(" ")),
            ]
        ).sort("use", "start")
        same_sentence = pl.col("use") == pl.col("use").shift()
        shown_from = pl.when(same_sentence).then(pl.col("end").shift()).otherwise("opens")
        pieces = gaps.with_columns(post=self.posts.gather(gaps["row"])).select(
            by,
            text=pl.col("post").str.slice(shown_from, pl.col("start") - shown_from)
            + pl.col("filler"),
        )
        joined = pieces.group_by(by, maintain_order=True).agg(pl.col("text").str.join())
        return joined.with_columns(
            pl.col("text").str.replace_all(r"\s\s+|[\t\r\n]", " ").str.strip_chars()
        )
