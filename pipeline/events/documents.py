"""A story as a spaCy Doc, with the release's sentences, names and segments on it."""

from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pipeline.corpus.reading.batch import Reading
from pipeline.corpus.reading.names import find_names
from pipeline.events.passages import cast_mentions
from warehouse.releases.reading import Story
from warehouse.text.sentences import offsets

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span

BETWEEN_POSTS = "\n\n"


def story_doc(story: Story, nlp: "Language | None" = None) -> "Doc":
    """The story posts as one Doc, in the tokens and vocabulary of `nlp`, by default blank English.

    `doc.sents` are the release's sentences. `doc.ents` are names: CHARACTER for one of the cast,
    else NAME. `doc.spans["segments"]` are labelled with their kind, and `doc.spans["posts"]` are
    the posts. A span's `id_` is its character's id, or its post's.
    """
    import spacy
    from spacy.util import filter_spans

    posts, segments = story.posts("ic"), story.segments()
    texts = [post.text for post in posts]
    starts = list(accumulate((len(text) + len(BETWEEN_POSTS) for text in texts), initial=0))
    origin = {post.post_id: start for post, start in zip(posts, starts, strict=False)}
    doc = (nlp or spacy.blank("en")).tokenizer(BETWEEN_POSTS.join(texts))

    def spans(places: list[tuple[str, int, int, str, str | None]]) -> list["Span"]:
        found = (
            doc.char_span(
                origin[post] + start,
                origin[post] + end,
                label,
                span_id=name or 0,
                alignment_mode="expand",
            )
            for post, start, end, label, name in places
            if end > start
        )
        return [span for span in found if span]

    rows = story.release.by_story.of_story("sentences", story.story_id)
    sentences = rows.select("post_id", "start", "end").collect().iter_rows()
    told = spans([(post, start, end, "", None) for post, start, end in sentences if post in origin])
    # Setting them token by token takes quadratic time. The first token always opens a sentence.
    opens: Any = np.full((len(doc), 1), -1)
    opens[[0] * bool(doc) + [sentence.start for sentence in told[1:]]] = 1
    doc.from_array(["SENT_START"], opens.astype(np.uint64))
    doc.set_ents(filter_spans(spans(_names(story, list(origin), texts))))
    doc.spans["posts"] = spans([(p.post_id, 0, len(p.text), "post", p.post_id) for p in posts])
    doc.spans["segments"] = spans(
        [(it.post_id, it.start, it.end, it.kind, it.character_id) for it in segments]
    )
    return doc


def _names(
    story: Story, post_ids: list[str], texts: list[str]
) -> list[tuple[str, int, int, str, str | None]]:
    cast = story.release.by_story.of_story("characters", story.story_id)
    cast = cast.with_columns(story=pl.lit(0, pl.Int64))
    characters, story_of_text = cast.collect(), np.zeros(len(texts), dtype=np.int64)
    reading = Reading.of(pl.Series(texts, dtype=pl.String), story_of_text, characters)
    others = find_names(reading.tokens, reading.sentences, story_of_text, reading.mentions.spans)
    return [
        (post_ids[row], start, end, "CHARACTER", meant[0] if len(meant) == 1 else None)
        for row, start, end, meant in cast_mentions(reading, characters).iter_rows()
    ] + [
        (post_ids[row], start, end, "NAME", None)
        for row, start, end in offsets(reading.tokens, others.first, others.last).iter_rows()
    ]
