"""Make raw rows fit for a release: pseudonyms for handles, masks for mentions and contacts."""

from collections.abc import Iterable

import polars as pl

from pipeline.privacy.contacts import replace_rows, scrub
from warehouse.members.forgotten import plain_name
from warehouse.members.redact import with_titles
from warehouse.members.secret import keyed_digest
from warehouse.members.spans import HANDLE_SIGN, Span, bare_handles, mask, rewrite, typed_mentions

# Part of a release's version: raise it when these rules change what they write.
RULES_VERSION = 1

_PSEUDONYM = r"^member-[0-9a-f]{16}$"
_HANDLE_COLUMNS = ("author_key", "author", "spans", "html")
_NAME_FIELD = r"(?im)^\W*(?:character )?name\W+(\w+)"
_PROSE_COLUMNS = ("text", "title", "name")

Members = dict[str, set[str]]
StandIns = dict[str, dict[str, str]]


def pseudonym(key: bytes, author_key: str) -> str:
    return "member-" + keyed_digest(key, "pseudonym", author_key)[:16]


def anonymise(posts: pl.DataFrame, stories: pl.DataFrame, key: bytes) -> pl.DataFrame:
    """Raw posts of whole stories, with `author_id` and `own_text` added and handles gone.

    `own_text` is `text` with line breaks in place of each character quoted from another member,
    so offsets into one hold for the other.
    """
    masters = stories.select("story_id", master_key="author_key", master="author")
    posts = posts.join(masters, on="story_id", how="left", maintain_order="left")
    by_master = (pl.col("position") == -1) & pl.col("author_key").is_null()
    posts = posts.with_columns(
        author_key=pl.when(by_master).then("master_key").otherwise("author_key"),
        author=pl.when(by_master).then("master").otherwise("author"),
    )
    stand_ins = _stand_ins(posts)
    text, quoted_lines = _mask_members(posts, stand_ins)
    text = scrub(text)
    quoting = pl.Series(list(quoted_lines), dtype=pl.UInt32)
    own = pl.Series(map(_blank, text.gather(quoting), quoted_lines.values()), dtype=pl.String)
    posts = posts.with_columns(
        author_id=_pseudonyms(posts["author_key"], key),
        text=text,
        own_text=replace_rows(text, quoting, own),
    )
    if "character" in posts.columns:
        named = posts.select(
            "story_id",
            "tab",
            "author",
            "master",
            text="character",
            spans=pl.col("spans").list.head(0),
        )
        posts = posts.with_columns(character=scrub(_mask_members(named, stand_ins)[0]))
    return posts.drop("master_key", "master", *_HANDLE_COLUMNS, strict=False)


def anonymise_stories(stories: pl.DataFrame, posts: pl.DataFrame, key: bytes) -> pl.DataFrame:
    """Raw stories, with the game master as `author_id` and the title masked like a post."""
    members = _members(frame.select("story_id", "author") for frame in (stories, posts))
    titles = [
        title and _mask_post(title, [], None, members.get(story_id, set()), {}, bare=True)[0]
        for story_id, title in stories.select("story_id", "title").iter_rows()
    ]
    return (
        with_titles(stories, scrub(pl.Series(titles, dtype=pl.String)))
        .with_columns(author_id=_pseudonyms(stories["author_key"], key))
        .drop(*_HANDLE_COLUMNS, strict=False)
    )


def count_leaks(frame: pl.DataFrame) -> int:
    """How many rows of a release table hold a handle, a mention or contact details."""
    if any(name in frame.columns for name in _HANDLE_COLUMNS):
        return frame.height
    leaking = pl.repeat(False, frame.height, eager=True)
    if "author_id" in frame.columns:
        leaking |= ~frame["author_id"].cast(pl.String).str.contains(_PSEUDONYM).fill_null(True)
    for name in _PROSE_COLUMNS:
        if name in frame.columns:
            leaking |= scrub(frame[name]).ne_missing(frame[name].cast(pl.String))
    return int(leaking.sum())


def _pseudonyms(author_keys: pl.Series, key: bytes) -> pl.Series:
    known = {author: pseudonym(key, author) for author in author_keys.unique().drop_nulls()}
    return author_keys.cast(pl.String).replace_strict(known, default=None, return_dtype=pl.String)


def _members(frames: Iterable[pl.DataFrame]) -> Members:
    """Each story's members, from frames of (story id, handle)."""
    members: Members = {}
    for frame in frames:
        for story_id, handle in frame.drop_nulls().unique().iter_rows():
            members.setdefault(story_id, set()).add(plain_name(handle))
    return members


def _stand_ins(posts: pl.DataFrame) -> StandIns:
    """By story, a made-up name for each character that has its player's handle for a name."""
    names = pl.col("text").str.extract(_NAME_FIELD)
    if "character" in posts.columns:
        names = pl.coalesce("character", names)
    sheets = posts.filter(pl.col("author").str.contains(HANDLE_SIGN), tab="char")
    namesakes = sheets.filter(names.str.to_lowercase() == pl.col("author").str.to_lowercase())
    found: StandIns = {}
    for story_id, handle in namesakes.select("story_id", "author").iter_rows():
        known = found.setdefault(story_id, {})
        known.setdefault(plain_name(handle), f"Namesake{len(known) + 1}")
    return found


def _mask_members(
    posts: pl.DataFrame, stand_ins: StandIns
) -> tuple[pl.Series, dict[int, set[int]]]:
    """The masked texts, and by row the lines that quote others. Few rows need Python for this."""
    text = posts["text"].cast(pl.String)
    named = pl.col("spans").list.eval(pl.element().struct.field("member")).list.drop_nulls()
    suspects = (
        posts.with_row_index("row")
        .with_columns(text=text, named=named, bare=text.str.contains(HANDLE_SIGN))
        .with_columns(
            marked=(pl.col("named").list.len() > 0) | text.str.contains("@", literal=True)
        )
        .filter(pl.col("bare") | pl.col("marked"))
    )
    if suspects.is_empty():
        return text, {}
    members = _members(
        (
            posts.select("story_id", "author"),
            posts.select("story_id", "master"),
            suspects.select("story_id", "named").explode("named"),
        )
    )
    odd_words = pl.when("bare").then("text").str.extract_all(rf"\w*(?:{HANDLE_SIGN})\w*")
    rows, texts, quoted_lines = [], [], {}
    for row, story_id, tab, author, body, spans, marked, words in suspects.select(
        "row", "story_id", "tab", "author", "text", "spans", "marked", odd_words.alias("words")
    ).iter_rows():
        known = members.get(story_id, set())
        bare = any(plain_name(word) in known for word in set(words or ()))
        if bare or marked:
            names = {} if tab == "ooc" else stand_ins.get(story_id, {})
            masked, quoted = _mask_post(body, spans or [], author, known, names, bare=bare)
            rows.append(row)
            texts.append(masked)
            if quoted:
                quoted_lines[row] = quoted
    index = pl.Series(rows, dtype=pl.UInt32)
    return replace_rows(text, index, pl.Series(texts, dtype=pl.String)), quoted_lines


def _mask_post(
    text: str,
    spans: list[Span],
    author: str | None,
    members: set[str],
    stand_ins: dict[str, str],
    *,
    bare: bool,
) -> tuple[str, set[int]]:
    def is_member(name: str) -> bool:
        return plain_name(name) in members

    masks = [mask(text, span["start"], span["end"]) for span in spans if span["kind"] == "mention"]
    masks += typed_mentions(text, is_member)
    if bare:
        masks += [
            (start, end, stand_ins.get(plain_name(text[start:end]), masked))
            for start, end, masked in bare_handles(text, is_member)
        ]
    quotes = [
        span
        for span in spans
        if span["kind"] == "quote"
        and span["member"]
        and plain_name(span["member"]) != plain_name(author or "")
    ]
    text, quotes = rewrite(text, quotes, masks)
    # A quotation is a block: give it lines of its own wherever it lacks them.
    edges = {edge for quote in quotes for edge in (quote["start"], quote["end"])}
    breaks = [(n, n, "\n") for n in edges if 0 < n < len(text) and "\n" not in text[n - 1 : n + 1]]
    text, quotes = rewrite(text, quotes, breaks)
    lines: set[int] = set()
    for quote in quotes:
        body = text[quote["start"] : quote["end"]]
        if words := body.strip("\n"):
            first = text.count("\n", 0, quote["start"] + body.index(words))
            lines.update(range(first, first + words.count("\n") + 1))
    return text, lines


def _blank(text: str, quoted_lines: set[int]) -> str:
    lines = enumerate(text.split("\n"))
    return "\n".join("\n" * len(line) if n in quoted_lines else line for n, line in lines)
