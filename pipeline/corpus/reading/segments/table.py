"""Pieces as the rows of the `segments` table."""

import numpy as np
import polars as pl

from pipeline.corpus.reading.segments.attribution import Attribution
from pipeline.corpus.reading.segments.kinds import SegmentKind
from pipeline.corpus.reading.segments.pieces import Pieces
from warehouse.text.sentences import offsets
from warehouse.text.tokens import Tokens


def segments_table(
    tokens: Tokens, pieces: Pieces, attribution: Attribution, posts: pl.DataFrame, ids: pl.Series
) -> pl.DataFrame:
    """Neighbours on one line, of one kind and character, make one segment.

    `ids` are the characters' ids.
    """
    kind, character = attribution.kind, attribution.character
    starts = np.diff(np.stack([pieces.line, kind, character]), prepend=-2).any(axis=0)
    found = offsets(tokens, pieces.spans.first[starts], pieces.spans.last[np.roll(starts, -1)])
    return found.hstack(posts.select("story_id", "post_id")[found["text"]]).with_columns(
        kind=pl.Series([each.name.lower() for each in SegmentKind]).gather(kind[starts]),
        character_id=ids.extend_constant(None, 1).gather(character[starts]),
    )
