"""Second step: write ENT, NAME and NUM, and gather the kept sentences into texts."""

from collections import Counter
from pathlib import Path

import polars as pl

from pipeline.corpus.reading.batch import PLACEHOLDERS
from pipeline.corpus.reading.normal_form import NormalForm
from pipeline.corpus.reading.verdicts import with_reason
from pipeline.corpus.reasons import Reason
from pipeline.corpus.stages import partitions
from pipeline.corpus.stages.stored_reading import load_reading
from pipeline.corpus.tasks.hiding import hidden_spans
from warehouse.text.tokens import integers

# A text is one character's kept sentences in one post.
TEXT = ("row", "character")


def load_normal_form(part: Path, sentences: pl.DataFrame) -> NormalForm:
    words, ids = partitions.read(part, "words")["word"], partitions.read(part, "ids")["id"]
    return NormalForm(words, ids.to_numpy(), integers(sentences["length"]))


def normalize_part(
    filtered: Path, folder: Path, min_tokens: int
) -> tuple[Counter[str], dict[str, int]]:
    """Returns counts, and each story's number of actions."""
    reading = load_reading(filtered)
    sentences = partitions.read(filtered, "sentences")
    replacements = reading.replacements(integers(sentences["character"]))
    form = reading.rewrite(replacements)

    kept = pl.col("reason").is_null()
    short = (pl.col("length") == 0) | ((pl.col("length") * kept).sum().over(TEXT) < min_tokens)
    sentences = with_reason(sentences.with_columns(length=form.lengths), short, Reason.TOO_SHORT)
    chosen = sentences["reason"].is_null()
    texts = (
        sentences.filter(chosen)
        .with_columns(tokens=form.take(chosen.to_numpy()).sentences())
        .group_by(TEXT, maintain_order=True)
        .agg("tokens", pl.col("length").sum(), pl.col("in_sheet").first())
    )
    places = partitions.read(filtered, "places").drop("reason", "tab")
    characters = partitions.read(filtered, "characters")
    texts = texts.hstack(places[texts["row"]]).with_columns(
        whole=pl.col("tokens").hash(),
        character_id=characters["character_id"].gather(texts["character"]),
        kind=pl.when("in_sheet").then(pl.lit("description")).otherwise(pl.lit("action")),
    )

    part = folder / filtered.name
    partitions.write(part, "sentences", sentences)
    partitions.write(part, "texts", texts.drop("in_sheet"))
    partitions.write(part, "words", form.words.to_frame("word"))
    partitions.write(part, "ids", pl.DataFrame({"id": form.ids}))
    partitions.write(part, "hidden", hidden_spans(reading, replacements, characters))
    partitions.write(part, "meanings", reading.mentions.meanings)
    actions = texts.filter(kind="action")
    counts = Counter(
        sentences=sentences.height,
        kept_sentences=int(texts["tokens"].list.len().sum()),
        dropped_sentences=sentences["reason"].count(),
        actions=actions.height,
        descriptions=texts.height - actions.height,
        kept_tokens=int(texts["length"].sum()),
    )
    counts.update({f"{token}_tokens": len(replacements[token]) for token in PLACEHOLDERS})
    acting = Counter(actions["story_id"])
    return counts, {
        story: acting[story] for story in partitions.read(filtered, "stories")["story_id"]
    }
