"""Take forgotten members out of raw rows. Forgetting, crawling and importing all do it this way."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from warehouse.members.forgotten import ForgetList, source_of
from warehouse.members.in_text import bare_handles, odd_anchors, typed_mentions, word_anchors
from warehouse.members.labels import Rewriter
from warehouse.members.people import BY_PROXY
from warehouse.members.proxies import is_proxied_by_them
from warehouse.members.spans import Edit, Span, joined, mask, rewrite
from warehouse.raw import CRAWL_SOURCE


def masks(text: str, gone: ForgetList, story_id: str) -> list[Edit]:
    """The edits that hide their names in plain text."""
    return [
        *typed_mentions(text, gone.knows_in(story_id)),
        *bare_handles(text, gone.knows_in(story_id, as_prose=True)),
    ]


def masked(gone: ForgetList, story_id: str, text: str, column: str = "") -> str:
    return rewrite(text, [], joined(masks(text, gone, story_id)))[0]


def redact(
    text: str, spans: Sequence[Span], gone: ForgetList, story_id: str
) -> tuple[str, list[Span]]:
    """The text without quotations of forgotten members, and with mentions of them masked."""
    edits = masks(text, gone, story_id)
    for span in spans:
        start, end, member = span["start"], span["end"], span["member"]
        is_named = gone.has_name(member, story_id)
        if span["kind"] == "mention" and is_named:
            edits.append(mask(text, start, end))
        elif span["kind"] == "quote" and (
            is_named or gone.has_quote(text[start:end], member, story_id)
        ):
            edits.append((start, end + text.startswith("\n", end), ""))
    # A quotation's source may be given as "moth77 wrote, last week".
    relabelled: list[Span] = [
        {**span, "member": span["member"] and masked(gone, story_id, span["member"])}
        for span in spans
    ]
    if not edits:
        return text, relabelled
    # A cut comes before a mask that starts where it does.
    text, kept = rewrite(text, relabelled, joined(edits[::-1]))
    return rewrite(text, kept, [(len(text.rstrip()), len(text), "")])


def is_theirs(posts: pl.DataFrame, gone: ForgetList) -> pl.Series:
    """Which rows forgotten members wrote, through a proxy too, and the 0th posts of their games."""
    zeroth = (posts["position"] == -1) & posts["author_key"].is_null()
    return (
        posts["post_id"].is_in(list(gone.posts))
        | _is_by_them(posts, gone)
        | is_proxied_by_them(posts, gone)
        | (zeroth & posts["story_id"].is_in(list(gone.stories)))
    ).fill_null(False)


def is_run_by_them(stories: pl.DataFrame, gone: ForgetList) -> pl.Series:
    return stories["story_id"].is_in(list(gone.stories)) | _is_by_them(stories, gone)


def redact_posts(posts: pl.DataFrame, gone: ForgetList) -> pl.DataFrame:
    """The other members' posts, redacted. One that changes loses its HTML, which says the same."""
    if not gone or posts.is_empty():
        return posts
    posts = with_clean_ids(posts, gone)
    posts = _rewriter(gone).posts(posts.filter(~is_theirs(posts, gone)))
    suspect = (posts["spans"].list.len() > 0) | _may_name(gone, posts)
    rows = posts.with_row_index("_row").filter(suspect).select("_row", "story_id", "text", "spans")
    changed = [
        (row, story_id, *redacted)
        for row, story_id, text, spans in rows.iter_rows()
        if (redacted := redact(text or "", spans or [], gone, story_id))
        != (text or "", spans or [])
    ]
    changes = pl.DataFrame(changed, schema=rows.schema, orient="row")
    if "html" in posts.columns:
        changes = changes.with_columns(html=pl.lit(None, pl.String))
    return posts.with_row_index("_row").update(changes, on="_row", include_nulls=True).drop("_row")


def redact_stories(stories: pl.DataFrame, gone: ForgetList) -> pl.DataFrame:
    """Every story stays, for its other players' sake, but without a forgotten game master."""
    if not gone or stories.is_empty():
        return stories
    stories = _rewriter(gone).stories(with_clean_ids(stories, gone))
    return stories.with_columns(
        pl.when(~is_run_by_them(stories, gone)).then(pl.col("author_key", "author")).name.keep()
    )


def with_clean_ids(rows: pl.DataFrame, gone: ForgetList) -> pl.DataFrame:
    ids = rows.select(pl.selectors.by_name("story_id", "post_id", require_all=False))
    return rows.with_columns(_rewriter(gone).posts(ids))


def _rewriter(gone: ForgetList) -> Rewriter:
    return Rewriter(
        gone.key,
        lambda story_id: gone.knows_in(""),
        partial(_may_name, gone),
        partial(masked, gone),
    )


def _may_name(gone: ForgetList, rows: pl.DataFrame) -> pl.Series:
    found = pl.concat([odd_anchors(rows["text"]), word_anchors(rows["text"])])
    hits = found.filter(_matches(found["anchor"], partial(gone.knows_in(""), "anchor")))["row"]
    numbers = pl.int_range(rows.height, dtype=pl.UInt32, eager=True)
    return numbers.is_in(hits.implode()) | rows["text"].str.contains("@").fill_null(False)


def _is_by_them(rows: pl.DataFrame, gone: ForgetList) -> pl.Series:
    """The crawl tells its members apart, so there a name alone proves nothing."""
    members = rows.select(pl.col("author_key", "author").cast(pl.String)).filter(~BY_PROXY)
    theirs = [
        key
        for key, name in members.drop_nulls().unique().iter_rows()
        if (gone.has_author(key) if source_of(key) == CRAWL_SOURCE else gone.wrote_as(key, name))
    ]
    return rows["author_key"].cast(pl.String).is_in(theirs).fill_null(False)


def _matches(values: pl.Series, test: Callable[[str], bool]) -> pl.Series:
    return values.is_in(list(filter(test, values.unique())))
