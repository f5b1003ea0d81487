"""A reading on disk, so that the next step need not tokenise again."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.corpus.reading.batch import Reading
from pipeline.corpus.reading.mentions import Mentions
from pipeline.corpus.reading.spans import Spans
from pipeline.corpus.stages.partitions import read, write
from warehouse.text.sentences import Sentences
from warehouse.text.tokens import Tokens, integers
from warehouse.text.vocabulary import Spellings


def save_reading(reading: Reading, part: Path) -> None:
    tokens, mentions = reading.tokens, reading.mentions
    part = part / "reading"
    # Steps between offsets compress to almost nothing once the tokens' lengths are taken out.
    space = np.diff(tokens.start, prepend=0)
    space[1:] -= tokens.vocabulary.length.take(tokens.spelling[:-1])
    write(
        part, "tokens", pl.DataFrame({"spelling": tokens.spelling, "space": space.astype(np.int32)})
    )
    write(part, "vocabulary", pl.DataFrame(vars(tokens.vocabulary)))
    story = np.append(reading.story_of_text, 0)
    write(
        part,
        "texts",
        pl.DataFrame({"start": tokens.text_start, "first": tokens.first_of_text, "story": story}),
    )
    write(part, "sentences", pl.DataFrame(vars(reading.sentences)))
    write(part, "mentions", pl.DataFrame({**vars(mentions.spans), "key": mentions.key}))
    write(part, "silent", pl.DataFrame({"token": reading.silent}))
    write(part, "meanings", mentions.meanings)


def load_reading(part: Path) -> Reading:
    part = part / "reading"
    stored, texts, sentences, mentions = (
        read(part, name) for name in ("tokens", "texts", "sentences", "mentions")
    )
    lower, *arrays = read(part, "vocabulary")
    vocabulary = Spellings(lower, *(array.to_numpy() for array in arrays))
    spelling = stored["spelling"].to_numpy()
    steps = integers(stored["space"]).copy()
    steps[1:] += vocabulary.length.take(spelling[:-1])
    spans = Spans(integers(mentions["first"]), integers(mentions["last"]))
    return Reading(
        Tokens(
            vocabulary,
            spelling,
            np.cumsum(steps),
            integers(texts["start"]),
            integers(texts["first"]),
        ),
        Sentences(*(sentences[column.name].to_numpy() for column in fields(Sentences))),
        integers(texts["story"])[:-1],
        Mentions(spans, mentions["key"].to_numpy(), read(part, "meanings")),
        integers(read(part, "silent")["token"]),
    )
