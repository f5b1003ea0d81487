"""Turn the markup in imported posts into plain text with spans.

Real posts mix their markup, as in BBCode with HTML line breaks. So each post is judged alone, and
each kind is read only where the post shows a sure sign of it.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import compress

import polars as pl

from pipeline.importers.cells import nested, refuse
from pipeline.importers.markup import bbcode, html, markdown, mentions
from warehouse import raw
from warehouse.markup.html import TooDeepError
from warehouse.members.spans import Span, rewrite

# Stored with each post. Raise it when these rules change the text that they write.
RULES_VERSION = 1

_SIGNS = {
    "html": html.SIGN,
    "entities": html.ENTITY,
    "bbcode": bbcode.SIGN,
    "discord": markdown.DISCORD_SIGN,
}
_SIGNS_BY_MARKUP = {
    "auto": {"markdown": markdown.SURE_SIGN},
    "markdown": {"markdown": markdown.ANY_SIGN},
    "html": {"html": "<[A-Za-z!/]"},
}
# Every sure sign has one of these, which are far quicker to look for.
_CLUES = r"[<&\[]|\]\(|\*\*|__|~~|\|\||```"


def with_plain_text(rows: pl.DataFrame, markup: str) -> pl.DataFrame:
    """`rows` with their `text` converted, its `spans`, and whether it `had_markup`."""
    rows = rows.with_columns(spans=pl.lit([], pl.List(raw.SPAN)), had_markup=False)
    if markup == "plain":
        return rows
    signs = _SIGNS | _SIGNS_BY_MARKUP.get(markup, {})
    marked = (
        rows.with_row_index("index")
        .filter(pl.col("text").str.contains(_CLUES) | (markup == "markdown"))
        .select(
            "index", "text", **{kind: pl.col("text").str.contains(signs[kind]) for kind in signs}
        )
        .filter(pl.any_horizontal(*signs))
    )
    if marked.is_empty():
        return rows
    converted = []
    for index, text, *is_shown in marked.iter_rows():
        try:
            converted.append(_convert(text, set(compress(signs, is_shown)), markup))
        except TooDeepError as error:
            refuse(rows.slice(index, 1), f"in text, {error}")
    texts, spans = zip(*converted, strict=True)
    plain = marked.select(
        "index",
        text=pl.Series(texts, dtype=pl.String).str.replace_all("\u00a0", " ", literal=True),
        spans=nested(spans, pl.List(raw.SPAN)),
        had_markup=True,
    )
    return rows.with_row_index("index").update(plain, on="index").drop("index")


def with_mentions(rows: pl.DataFrame, handles: Sequence[Mapping[str, str] | None]) -> pl.DataFrame:
    """Add a span for each `@name`, in the rows that have `handles`."""
    spans = [
        mentions.typed(text, names) if names is not None and "@" in text else []
        for text, names in zip(rows["text"].to_list(), handles, strict=True)
    ]
    found = nested(spans, pl.List(raw.SPAN))
    in_order = pl.element().sort_by(pl.element().struct["start"], maintain_order=True)
    return rows.with_columns(pl.col("spans").list.concat(found).list.eval(in_order))


def _convert(text: str, kinds: set[str], markup: str) -> tuple[str, list[Span]]:
    """`kinds` are those of which the text shows a sign."""
    spans: list[Span] = []
    if "html" in kinds:
        text, spans = html.read(text, is_page=markup == "html")
    elif "entities" in kinds:
        text = html.unescape(text)
    # Tags and entities may have hidden the signs of the next two.
    if kinds & {"bbcode", "html", "entities"}:
        text, spans = bbcode.read(text, spans)
    if kinds & {"discord", "html", "entities"}:
        text, spans = markdown.read_discord_codes(text, spans)
    if "markdown" in kinds:
        text, spans = markdown.read(text, spans)
    return _trimmed(text, spans)


_WORDS = re.compile(r"\S(?s:.*\S)?")


def _trimmed(text: str, spans: list[Span]) -> tuple[str, list[Span]]:
    """Neither the text nor a span starts or ends with white space."""
    if len(text.strip()) < len(text):
        margins = [(0, len(text) - len(text.lstrip()), ""), (len(text.rstrip()), len(text), "")]
        text, spans = rewrite(text, spans, margins)
    kept = []
    for span in spans:
        if words := _WORDS.search(text, span["start"], span["end"]):
            span["start"], span["end"] = words.span()
            kept.append(span)
    return text, sorted(kept, key=lambda span: (span["start"], -span["end"]))
