"""Take forgotten members out of raw rows. Forgetting, crawling and importing all do it this way."""

from collections.abc import Callable, Sequence

import polars as pl

from warehouse.members.forgotten import ForgetList
from warehouse.members.in_text import bare_handles, typed_mentions
from warehouse.members.names import HANDLE_SIGN
from warehouse.members.spans import Edit, Span, mask, rewrite


def redact(text: str, spans: Sequence[Span], gone: ForgetList) -> tuple[str, list[Span]]:
    """The text without quotations of forgotten members, and with mentions of them masked."""
    edits: list[Edit] = [*typed_mentions(text, gone.knows), *bare_handles(text, gone.knows)]
    for span in spans:
        start, end = span["start"], span["end"]
        if span["kind"] == "mention":
            if gone.has_name(span["member"]):
                edits.append(mask(text, start, end))
        elif span["kind"] == "quote" and (
            gone.has_name(span["member"]) or gone.has_quote(text[start:end])
        ):
            edits.append((start, end + text.startswith("\n", end), ""))
    if not edits:
        return text, list(spans)
    text, kept = rewrite(text, spans, edits)
    return rewrite(text, kept, [(len(text.rstrip()), len(text), "")])


def is_theirs(posts: pl.DataFrame, gone: ForgetList) -> pl.Series:
    """Which rows forgotten members wrote: their posts and the 0th posts of their games."""
    zeroth = (posts["position"] == -1) & posts["author_key"].is_null()
    return (
        _matches(posts["post_id"], gone.has_post)
        | _matches(posts["author"], gone.has_name)
        | _matches(posts["author_key"], gone.has_author)
        | (zeroth & _matches(posts["story_id"], gone.runs))
    ).fill_null(False)


def is_run_by_them(stories: pl.DataFrame, gone: ForgetList) -> pl.Series:
    return (
        _matches(stories["story_id"], gone.runs)
        | _matches(stories["author"], gone.has_name)
        | _matches(stories["author_key"], gone.has_author)
    )


def redact_posts(posts: pl.DataFrame, gone: ForgetList) -> pl.DataFrame:
    """The other members' posts, redacted. One that changes loses its HTML, which says the same."""
    if not gone or posts.is_empty():
        return posts
    posts = posts.filter(~is_theirs(posts, gone))
    changes = redactions(posts, gone)
    if "html" in posts.columns:
        changes = changes.with_columns(html=pl.lit(None, pl.String))
    return posts.with_row_index("row").update(changes, on="row", include_nulls=True).drop("row")


def redactions(posts: pl.DataFrame, gone: ForgetList) -> pl.DataFrame:
    """The `row` number, new `text` and new `spans` of each post that `redact` changes."""
    suspect = (pl.col("spans").list.len() > 0) | pl.col("text").str.contains(f"@|{HANDLE_SIGN}")
    rows = posts.with_row_index("row").filter(suspect).select("row", "text", "spans")
    changed = [
        (row, *redacted)
        for row, text, spans in rows.iter_rows()
        if (redacted := redact(text, spans or [], gone)) != (text, spans or [])
    ]
    return pl.DataFrame(changed, schema=rows.schema, orient="row")


def redact_stories(stories: pl.DataFrame, gone: ForgetList) -> pl.DataFrame:
    """Every story stays, for its other players' sake, but without a forgotten game master."""
    if not gone or stories.is_empty():
        return stories
    titles = [title and redact(title, [], gone)[0] for title in stories["title"]]
    return with_titles(stories, pl.Series(titles, dtype=pl.String)).with_columns(
        pl.when(~is_run_by_them(stories, gone)).then(pl.col("author_key", "author")).name.keep()
    )


def with_titles(stories: pl.DataFrame, titles: pl.Series) -> pl.DataFrame:
    """The stories under masked titles. The slug in a URL repeats the old title, so it goes."""
    without_slug = pl.col("url").cast(pl.String).str.replace(r"(/topics/[0-9]+)-[^/?#]*", "${1}")
    retitled = pl.col("title").ne_missing(titles)
    return stories.with_columns(
        title=titles, url=pl.when(retitled).then(without_slug).otherwise("url")
    )


def _matches(values: pl.Series, test: Callable[[str], bool]) -> pl.Series:
    values = values.cast(pl.String)
    return values.is_in(list(filter(test, values.unique().drop_nulls()))).fill_null(False)
