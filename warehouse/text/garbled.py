"""Mend text that was once decoded with the wrong encoding, such as `IÂ´ve` and `donâ€™t`."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from warehouse.members.spans import Edit, Span, rewrite

# UTF-8 read as Latin-1 or Windows-1252 shows as a lead byte and then a continuation byte, and
# Windows-1252 read as Latin-1 shows control codes. Python and Polars both read this pattern.
_SUSPICIOUS = r"[Â-ô][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|[\x80-\x9f]|Ã "
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
# Windows-1252 has no letter for the last byte of a closing quotation mark, so it often got lost.
_CUT_QUOTATION_MARK = re.compile(r"â€(?=$|â|\xa0)")


@lru_cache(maxsize=4096)
def _mended(before: str, stretch: str, after: str) -> str:
    import ftfy

    stretch = _CUT_QUOTATION_MARK.sub("â€\x9d", stretch)
    return ftfy.fix_encoding(before + stretch + after).removeprefix(before).removesuffix(after)


def repairs(text: str) -> list[Edit]:
    """The edits that mend a text. ftfy judges each stretch with its two neighbouring letters."""
    if not re.search(_SUSPICIOUS, text):
        return []
    edits = []
    for found in _BEYOND_ASCII.finditer(text):
        start, end = found.span()
        mended = _mended(text[max(start - 1, 0) : start], found[0], text[end : end + 1])
        if mended != found[0]:
            edits.append((start, end, mended))
    return edits


def repair_text(text: str) -> str:
    return rewrite(text, [], repairs(text))[0]


@dataclass(frozen=True)
class Repaired:
    """One mended text, and the way back to offsets in the text as it was given."""

    text: str
    ends: list[int]  # where each repair ends in `text`
    shortened: list[int]  # by how much the first n repairs shortened it

    @classmethod
    def of(cls, given: str) -> "Repaired":
        edits = repairs(given)
        ends, shortened = [], [0]
        for start, end, new in edits:
            shortened.append(shortened[-1] + end - start - len(new))
            ends.append(end - shortened[-1])
        return cls(rewrite(given, [], edits)[0], ends, shortened)

    def as_given(self, spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        def back(offset: int) -> int:
            return offset + self.shortened[bisect_right(self.ends, offset)]

        return [(back(start), back(end)) for start, end in spans]


def repair(texts: pl.Series) -> pl.Series:
    """Every text mended. Only the suspicious ones pass through Python."""
    texts = texts.cast(pl.String)
    rows = texts.str.contains(_SUSPICIOUS).arg_true()
    if rows.is_empty():
        return texts
    return texts.clone().scatter(rows, [repair_text(text) for text in texts.gather(rows)])


def _repair_post(text: str, spans: list[Span] | None) -> tuple[str, list[Span]]:
    text, moved = rewrite(text, spans or [], repairs(text))
    for span in moved:
        span["member"] = span["member"] and repair_text(span["member"])
    return text, moved


def repair_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """Raw posts mended, with their spans moved along.

    Handles are mended as well, or masking would no longer find them in the text.
    """
    names = [repair(posts[name]) for name in ("author", "character") if name in posts.columns]
    posts = posts.with_columns(*names, pl.col("text").cast(pl.String))
    suspects = posts.select(pl.int_range(pl.len()).alias("row"), "text", "spans").filter(
        pl.col("text").str.contains(_SUSPICIOUS)
    )
    if suspects.is_empty():
        return posts
    mended = [(row, *_repair_post(text, spans)) for row, text, spans in suspects.iter_rows()]
    changes = pl.DataFrame(mended, suspects.schema, orient="row")
    numbered = posts.with_columns(_row=pl.int_range(pl.len()))
    return numbered.update(changes, left_on="_row", right_on="row").drop("_row")
