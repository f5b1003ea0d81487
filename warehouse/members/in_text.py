"""Find handles in text. Masking and forgetting both do it this way.

The text offers candidates, and each is looked up among the marks of the known handles. So the cost
does not depend on how many handles there are, and the marks may be kept as hashes.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

import polars as pl

from warehouse.members.names import (
    ODD,
    PLAIN_WORD,
    RUN,
    Oddness,
    anchors_in,
    anchors_of,
    letters_of,
    oddness,
    plain_name,
)
from warehouse.members.spans import Edit, mask

MAX_RUNS = 8
_MAX_LENGTH = 64
_MAX_ORNAMENT = 3
_CANDIDATE = re.compile(rf"(?<!\S){ODD}|{PLAIN_WORD}")
_TYPED_MENTION = re.compile(r"@\w+(?:[ .'-]\w+){0,4}")
_WORD = re.compile(r"\w+")
_SIMPLY_JOINED = re.compile(r"\w+(?:[ .-]\w+)*")
_WORD_AND_NUMBER = re.compile(r"[^\W\d_]+ [0-9]+")
_LINK = re.compile(r"://|www\.|/topics/")

Mark = tuple[str, str]
"""A kind and a value. `marks_of` gives the kinds `name`, `letters`, `anchor` and `spaced`. Callers
add `here`, for the name of someone in the game at hand; `word`, for a handle's letters where they
are no word of the language or the game; and `stranger`, for a like name that is someone else's."""
Knows = Callable[[str, str], bool]


def marks_of(name: str) -> set[Mark]:
    marks = {("name", plain_name(name))}
    if oddness(name):
        marks |= {("letters", letters_of(name)), *(("anchor", each) for each in anchors_of(name))}
    if _WORD_AND_NUMBER.fullmatch(name):
        marks.add(("spaced", plain_name(name)))
    return marks


def odd_anchors(texts: pl.Series, among: Sequence[str] | None = None) -> pl.DataFrame:
    """The `row`, `stretch` and `anchor` of all that has a sign of a handle, or follows an @.

    Given the anchors `among` which it will be looked up, most of the rest is left out sooner.
    """
    found = pl.concat([_extracted(texts, ODD), _extracted(texts, r"@\w+ \w+")])
    stretches = found["stretch"].unique()
    if among is not None:
        letters = stretches.str.to_lowercase().str.replace_all(r"[\W_]+", "")
        may_hold = letters.str.contains_any(list(among)) if among else False
        stretches = stretches.filter(letters.str.contains(r"[^\x00-\x7f]") | may_hold)
    # One string a stretch is much quicker to hand over than one list.
    anchors = pl.Series([" ".join(anchors_in(each)) for each in stretches], dtype=pl.String)
    pairs = pl.DataFrame({"stretch": stretches, "anchor": anchors.str.split(" ")})
    return found.join(pairs.explode("anchor").filter(pl.col("anchor") != ""), on="stretch")


def word_anchors(texts: pl.Series) -> pl.DataFrame:
    """The same for every long word, which may be a handle in plain letters."""
    return _extracted(texts, PLAIN_WORD).with_columns(anchor=pl.col("stretch").str.to_lowercase())


def _extracted(texts: pl.Series, pattern: str) -> pl.DataFrame:
    rows = texts.cast(pl.String).str.extract_all(pattern).to_frame("stretch").with_row_index("row")
    return rows.explode("stretch").drop_nulls()


def typed_mentions(text: str, knows: Knows) -> Iterator[Edit]:
    """Masks for `@Lady Ash` written as plain text: the longest run of words that is a member."""
    for found in _TYPED_MENTION.finditer(text):
        for word in reversed(list(_WORD.finditer(text, found.start(), found.end()))):
            if knows("name", plain_name(text[found.start() : word.end()])):
                yield mask(text, found.start(), word.end())
                break


def bare_handles(text: str, knows: Knows, stretches: Iterable[str] | None = None) -> Iterator[Edit]:
    """Masks for members named without an @, where that cannot be an ordinary word or name.

    A caller who knows which `stretches` have a known anchor spares the search for them.
    """
    if stretches is None:
        candidates = set(_CANDIDATE.findall(text))
        stretches = (
            each for each in candidates if any(knows("anchor", a) for a in anchors_in(each))
        )
    places = []
    for stretch in stretches:
        start = -1
        while (start := text.find(stretch, start + 1)) >= 0:
            places.append((start, start + len(stretch)))
    for place in sorted(places):
        yield from _handles_over(text, *place, knows)


def _handles_over(text: str, left: int, right: int, knows: Knows) -> Iterator[Edit]:
    runs = list(RUN.finditer(text, max(left - _MAX_LENGTH, 0), right + _MAX_LENGTH))
    folded = [run[0].lower() if run[0].isascii() else letters_of(run[0]) for run in runs]
    in_link = bool(_LINK.search(text, left, right))
    for first, opening in enumerate(runs):
        if opening.start() >= right:
            break
        letters = ""
        for run, more in zip(runs[first : first + MAX_RUNS], folded[first:], strict=False):
            letters += more
            if (end := run.end()) <= left or "\n" in text[(start := opening.start()) : end]:
                continue
            if knows("letters", letters) or "_" in text[start:end]:
                if place := _as_handle(text, start, end, knows, in_link=in_link):
                    yield mask(text, *place)
            # A slug loses the apostrophe of "moth77's", and so do people.
            elif (
                more[1:].endswith("s")
                and knows("letters", letters[:-1])
                and _as_handle(text, start, end - 1, knows, in_link=in_link)
            ):
                yield mask(text, start, end)


def _as_handle(
    text: str, start: int, end: int, knows: Knows, *, in_link: bool
) -> tuple[int, int] | None:
    """The place of the handle whose letters stand here, with any ornaments such as `~` or `_`."""
    for place in product(_widened(text, start, -1), _widened(text, end, 1)):
        written = text[slice(*place)]
        name = plain_name(written)
        least = Oddness.AMBIGUOUS if knows("here", name) else Oddness.DISTINCT
        # "Rope 20" in a list of gear is no spelling of rope-20.
        kind = "spaced" if _WORD_AND_NUMBER.fullmatch(written) else "name"
        if oddness(written) >= least and knows(kind, name):
            return place
    written = text[start:end]
    letters = letters_of(written)
    # Without a digit, it may be a word that was mistyped: "MAster", "We.re".
    if not knows("word" if letters.isalpha() else "letters", letters):
        return None
    if written.isalpha():
        respelt = not written.istitle() or knows("here", letters)
    else:
        respelt = Oddness.DISTINCT in map(oddness, written.split())
        respelt &= bool(_SIMPLY_JOINED.fullmatch(written))
    is_theirs = (respelt or in_link) and not knows("stranger", plain_name(written))
    return (start, end) if is_theirs else None


def _widened(text: str, edge: int, step: int) -> list[int]:
    """The edge moved outwards over symbols, widest first."""
    edges = [edge]
    while len(edges) <= _MAX_ORNAMENT:
        at = min(edges[0], edges[0] + step)
        if not 0 <= at < len(text) or text[at].isalnum() or text[at].isspace():
            break
        edges.insert(0, edges[0] + step)
    return edges
