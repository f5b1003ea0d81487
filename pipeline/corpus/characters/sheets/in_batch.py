"""The sheets of many stories: which posts to read, and what they gave, as tables."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl

from pipeline.corpus.characters.sheets.fields import read_fields, stat_stretches
from pipeline.corpus.characters.sheets.forms import questionnaire
from pipeline.corpus.characters.sheets.in_post import PROSE_FORMS, STRUCTURED_FORMS
from pipeline.corpus.characters.sheets.in_story import SheetCharacter, read_story
from pipeline.corpus.characters.sheets.sheet import MANY_WRITERS, Candidate
from pipeline.corpus.reading.verdicts import KEPT, code
from warehouse.text.tokens import Index

CHARACTERS = pl.Schema(
    {
        "character_id": pl.String,
        "row": pl.Int64,
        "start": pl.Int64,
        "end": pl.Int64,
        "author_id": pl.String,
        "name": pl.String,
        "aliases": pl.String,
    }
)
FIELDS = pl.Schema(dict.fromkeys(("character_id", "field", "label", "value"), pl.String))
STAT_LINES = pl.Schema(dict.fromkeys(("row", "start", "end"), pl.Int64))
# A sheet among story posts shows a field within so many characters.
STORY_POST_OPENING = 60
_WRITER = ("story_id", "writer")


@dataclass(frozen=True)
class BatchSheets:
    characters: pl.DataFrame  # CHARACTERS; `row` is the sheet's post
    rejected: Index  # for each post: KEPT, or the code of the reason why it is no sheet
    fields: pl.DataFrame  # FIELDS
    stat_lines: pl.DataFrame  # STAT_LINES: the stretches of sheets that are no description


def _worth_reading(posts: pl.DataFrame) -> pl.DataFrame:
    """The character tab, 0th posts, and other posts that have the sign of some form."""
    text, talk = pl.col("own_text"), posts.filter(tab="ooc")
    signs = [text.str.contains(form.SIGN) for form in (*STRUCTURED_FORMS, *PROSE_FORMS)]
    opens_with_field = text.str.head(STORY_POST_OPENING).str.contains(questionnaire.SIGN)
    return posts.filter(
        (pl.col("tab") == "char")
        | (pl.col("position") < 0)
        | pl.col("row").is_in(talk.filter(pl.any_horizontal(signs))["row"].implode())
        | opens_with_field
    )


def _with_imported_names(candidates: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """An import may name a writer's one character on the story posts alone."""
    named = (
        posts.filter(pl.col("character").is_not_null(), pl.col("writer") != MANY_WRITERS, tab="ic")
        .group_by(_WRITER)
        .agg(named=pl.col("character").first(), names=pl.col("character").n_unique())
        .filter(names=1)
    )
    on_tab = pl.col("tab") == "char"
    only_sheet = on_tab & (on_tab.sum().over(_WRITER) == 1)
    return candidates.join(named, on=_WRITER, how="left", maintain_order="left").with_columns(
        character=pl.coalesce("character", pl.when(only_sheet).then("named"))
    )


def _in_order_of_posting(posts: pl.DataFrame) -> pl.DataFrame:
    """Without dates, forums' post numbers tell, and else that sheets are offered in talk first."""
    number = pl.col("post_id").str.extract(r"^[^:]*:(\d{1,18})$").cast(pl.Int64)
    keys = ("story_id", "posted_at", number, pl.col("tab") != "ooc", "row")
    return posts.sort(keys, nulls_last=True)


def _as_tables(characters: list[SheetCharacter], rejected: Index) -> BatchSheets:
    rows, fields, stat_lines = [], [], []
    for one in characters:
        sheet = one.sheets[0]
        place = (sheet.post.row, sheet.start, sheet.end)
        # Polars builds a column of strings many times faster than one of lists.
        names = (one.person.name, "\n".join(one.person.aliases))
        rows.append((one.character_id, *place, one.writer or None, *names))
        fields += [(one.character_id, *field) for field in read_fields(one.sheets)]
        stat_lines += [(sheet.post.row, *stretch) for stretch in stat_stretches(sheet)]
    found = pl.DataFrame(rows, CHARACTERS, orient="row")
    return BatchSheets(
        found.with_columns(pl.col("aliases").str.extract_all(".+")),
        rejected,
        pl.DataFrame(fields, FIELDS, orient="row"),
        pl.DataFrame(stat_lines, STAT_LINES, orient="row"),
    )


def read_batch(posts: pl.DataFrame, leads: pl.DataFrame) -> BatchSheets:
    """`posts` are whole stories in order, with their `row` and a `writer` that is never null.

    `leads` has `story_id`, `writer`, `word` and `uses`: how many of the writer's story sentences
    the lower-case name opens.
    """
    candidates = _in_order_of_posting(_with_imported_names(_worth_reading(posts), posts))
    by_story: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for story_id, writer, word, uses in leads.select(*_WRITER, "word", "uses").iter_rows():
        by_story[story_id][writer][word] = uses
    characters: list[SheetCharacter] = []
    rejected = np.full(posts.height, KEPT)
    columns = ("own_text", "tab", "position", "writer", "character", "row", "post_id")
    rows = candidates.select("story_id", *columns).iter_rows()
    for story_id, story in groupby(rows, lambda row: row[0]):
        found = read_story([Candidate(*row[1:]) for row in story], by_story[story_id])
        characters += found.characters
        for row, reason in found.rejected.items():
            rejected[row] = code(reason)
    # A story post that is no sheet is still a story post.
    rejected[posts.filter(pl.col("position") >= 0, tab="ic")["row"].to_numpy()] = KEPT
    characters.sort(key=lambda one: (one.sheets[0].post.row, one.sheets[0].start))
    return _as_tables(characters, rejected)
