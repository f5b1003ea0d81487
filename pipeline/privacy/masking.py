"""Make raw rows fit for a release: pseudonyms for authors, masks for handles and contacts."""

import polars as pl

from pipeline.privacy.masker import Masker
from warehouse.members.names import plain_name, stands_for_many
from warehouse.members.secret import pseudonym
from warehouse.members.spans import Span, rewrite
from warehouse.text.garbled import repair, repair_posts

RAW_ONLY_COLUMNS = ("author_key", "author", "aliases", "handles", "spans", "html", "web_id")
_SPAN_COLUMNS = {"quotes": "quote", "spoilers": "spoiler", "emphases": "emphasis"}


def anonymise(posts: pl.DataFrame, stories: pl.DataFrame, key: bytes) -> pl.DataFrame:
    """Raw posts of whole stories, mended and masked, with these columns in place of the handles.

    - `author_id`, and `shared_author` where that stands for many people, as `Guest` does.
    - `own_text`: `text` with a line break for each character quoted from someone else.
    - `quotes`, `spoilers` and `emphases`: the `start` and `end` of each such span in `text`.
    """
    posts = _with_masters(repair_posts(posts), stories)
    masker = Masker(_mended(stories), posts, key)
    posts = _quotations_apart(masker.posts(posts))
    authors = posts["author"].cast(pl.String)
    many = [name for name in authors.unique() if stands_for_many(name)]
    kind = pl.element().struct.field("kind")
    place = pl.struct(pl.element().struct.field("start"), pl.element().struct.field("end"))
    return posts.with_columns(
        author_id=_pseudonyms(posts["author_key"], key),
        shared_author=authors.is_in(many).fill_null(False),
        **{
            column: pl.col("spans").fill_null([]).list.filter(kind == wanted).list.eval(place)
            for column, wanted in _SPAN_COLUMNS.items()
        },
    ).drop(RAW_ONLY_COLUMNS, strict=False)


def anonymise_stories(stories: pl.DataFrame, posts: pl.DataFrame, key: bytes) -> pl.DataFrame:
    """Raw stories, with the game master as `author_id`, and every string masked like a post."""
    stories = _mended(stories)
    authors = posts.with_columns(repair(posts["author"]))
    return (
        Masker(stories, authors, key)
        .stories(stories)
        .with_columns(author_id=_pseudonyms(stories["author_key"], key))
        .drop(RAW_ONLY_COLUMNS, strict=False)
    )


def _mended(stories: pl.DataFrame) -> pl.DataFrame:
    return stories.with_columns(repair(stories["title"]), repair(stories["author"]))


def _with_masters(posts: pl.DataFrame, stories: pl.DataFrame) -> pl.DataFrame:
    """A 0th post shows no author, and is the game master's."""
    masters = _mended(stories).select("story_id", master_key="author_key", master="author")
    by_master = (pl.col("position") == -1) & pl.col("author_key").is_null()
    return (
        posts.join(masters, on="story_id", how="left", maintain_order="left")
        .with_columns(
            author_key=pl.when(by_master).then("master_key").otherwise("author_key"),
            author=pl.when(by_master).then("master").otherwise("author"),
        )
        .drop("master_key", "master")
    )


def _pseudonyms(author_keys: pl.Series, key: bytes) -> pl.Series:
    known = {author: pseudonym(key, author) for author in author_keys.unique().drop_nulls()}
    return author_keys.cast(pl.String).replace_strict(known, default=None, return_dtype=pl.String)


def _quotations_apart(posts: pl.DataFrame) -> pl.DataFrame:
    """Give quotations of others lines of their own, and add `own_text`."""
    span = pl.element().struct
    sourced = (span.field("kind") == "quote") & span.field("member").is_not_null()
    posts = posts.with_columns(own_text="text").with_row_index("_row")
    quoting = posts.filter(pl.col("spans").list.eval(sourced).list.any())
    changes = [
        (row, *_apart(text, spans, author))
        for row, text, spans, author in quoting["_row", "text", "spans", "author"].iter_rows()
    ]
    schema = posts.select("_row", "text", "spans", "own_text").schema
    return posts.update(pl.DataFrame(changes, schema, orient="row"), on="_row").drop("_row")


def _apart(text: str, spans: list[Span], author: str | None) -> tuple[str, list[Span], str]:
    def of_others(spans: list[Span]) -> list[tuple[int, int]]:
        return [
            (span["start"], span["end"])
            for span in spans
            if span["kind"] == "quote"
            and span["member"]
            and (stands_for_many(author) or plain_name(span["member"]) != plain_name(author or ""))
        ]

    edges = {edge for quote in of_others(spans) for edge in quote}
    breaks = [(n, n, "\n") for n in edges if 0 < n < len(text) and "\n" not in text[n - 1 : n + 1]]
    text, spans = rewrite(text, spans, breaks)
    blanks = [(start, end, "\n" * (end - start)) for start, end in of_others(spans)]
    return text, spans, rewrite(text, [], blanks)[0]
