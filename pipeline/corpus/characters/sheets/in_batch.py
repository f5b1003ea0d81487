"""The characters of many stories: which posts to look at, and who plays whom."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl

from pipeline.corpus.characters.sheets.in_post import Post, Sheet
from pipeline.corpus.characters.sheets.in_story import find_cast
from pipeline.corpus.reading.filters import KEPT, code
from pipeline.corpus.reading.names import reads_as_subject
from warehouse.text.sentences import Sentences
from warehouse.text.tokens import Index, Mask, Tokens
from warehouse.text.vocabulary import Kind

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
# A line that starts with a sheet's commonest labels, or ornamental letters that may spell one.
_HAS_FIELD = (
    r"(?im)^[^a-z\n]*(?:\[[^\]\n]*\][^a-z\n]*)*(?:[a-z']+ )?"
    r"(?:name|age|personality|appearance|n a m e)(?:[^a-z \n]| [^a-z\n]|$)|ɴᴀᴍᴇ|[𝐀-𝚣Ａ-ｚ]{3}"
)
_OPENING = 300


@dataclass(frozen=True)
class Casting:
    characters: pl.DataFrame  # CHARACTERS; `row` is the sheet's post
    rejected: Index  # for each post: KEPT, or the code of the reason why it is no sheet


def leading_names(
    posts: pl.DataFrame, tokens: Tokens, sentences: Sentences, own: Mask
) -> pl.DataFrame:
    """How often each name starts a sentence in each writer's story posts."""
    told = own & ~sentences.spoken & (posts["tab"] == "ic").to_numpy()[sentences.text]
    at, text = sentences.first_word[told], sentences.text[told]
    after_title = at + 1 + tokens.has(Kind.PERIOD, at + 1)
    at = np.where(
        tokens.has(Kind.TITLE, at) & tokens.has(Kind.CAPITAL, after_title), after_title, at
    )
    named = tokens.has(Kind.CAPITAL, at) & ~tokens.has(Kind.FUNCTION | Kind.TITLE, at)
    named &= ~tokens.has(Kind.ORDINARY, at) | (
        reads_as_subject(tokens, at) & tokens.has(Kind.WORD, at + 1)
    )
    words = tokens.vocabulary.lower.gather(tokens.spelling[at[named]])
    leads = posts.select(pl.col("story_id", "writer").gather(text[named]), word=words)
    return (
        leads.group_by("story_id", "writer", "word")
        .len("uses")
        .sort("uses", "word", descending=True)
    )


def _candidates(posts: pl.DataFrame, leads: pl.DataFrame) -> pl.DataFrame:
    """The char tab, 0th posts, and talk that has a form or opens on the writer's hero."""
    writer = ["story_id", "writer"]
    hero = leads.group_by(writer).agg(hero=pl.col("word").first())
    talk = posts.filter(tab="ooc").join(hero, on=writer, how="left")
    talk = talk.join(
        posts.filter(tab="char").select(*writer, has_char_post=True).unique(), on=writer, how="left"
    )
    opening = pl.col("own_text").str.head(_OPENING).str.to_lowercase()
    about_hero = pl.col("has_char_post").is_null() & opening.str.contains(
        pl.col("hero"), literal=True
    )
    likely = talk.filter(pl.col("own_text").str.contains(_HAS_FIELD) | about_hero)["row"]
    wanted = (
        (pl.col("tab") == "char") | (pl.col("position") < 0) | pl.col("row").is_in(likely.implode())
    )
    # An import may name the character on the story posts alone.
    named = (
        posts.filter(pl.col("character").is_not_null(), tab="ic")
        .group_by(writer)
        .agg(named=pl.col("character").unique())
    )
    named = named.filter(pl.col("named").list.len() == 1).with_columns(pl.col("named").list.first())
    chosen = posts.filter(wanted).join(named, on=writer, how="left", maintain_order="left")
    alone = (pl.col("tab") == "char").sum().over(writer) == 1
    return chosen.with_columns(character=pl.coalesce("character", pl.when(alone).then("named")))


def find_characters(posts: pl.DataFrame, leads: pl.DataFrame) -> Casting:
    """`posts` are whole stories in order, with their `row` and a `writer` that is never null."""
    candidates = _candidates(posts, leads)
    uses: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for story_id, writer, word, count in leads.iter_rows():
        uses[story_id][writer][word] = count
    sheets: list[Sheet] = []
    rejected = np.full(posts.height, KEPT)
    columns = ("row", "post_id", "tab", "position", "writer", "own_text", "character")
    for story_id, rows in groupby(
        candidates.select("story_id", *columns).iter_rows(), lambda row: row[0]
    ):
        cast = find_cast([Post(*row[1:]) for row in rows], uses[story_id])
        sheets += cast.sheets
        for row, reason in cast.rejected.items():
            rejected[row] = code(reason)
    found = [
        (
            s.character_id,
            s.post.row,
            s.start,
            s.end,
            s.author or None,
            s.person.name,
            "\n".join(s.person.aliases),
        )
        for s in sheets
    ]
    # Polars builds a column of strings many times faster than one of lists.
    aliases = pl.col("aliases").str.extract_all(".+")
    return Casting(pl.DataFrame(found, CHARACTERS, orient="row").with_columns(aliases), rejected)
