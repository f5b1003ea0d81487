"""Which of a home's handles each story may hold.

A story is masked with its own few, so a new member changes only the stories that name them.
"""

from collections.abc import Callable, Collection, Iterable, Iterator

import polars as pl

from pipeline.privacy import RULES_VERSION
from pipeline.privacy.masker import Masker, all_marks
from warehouse import raw
from warehouse.members.in_text import odd_anchors, word_anchors
from warehouse.members.labels import gist, without_handles
from warehouse.members.names import anchors_of
from warehouse.raw.delta import scan_files
from warehouse.raw.digests import for_each_file
from warehouse.text.english import lexicon
from warehouse.text.garbled import repair

_ANCHORS = pl.Schema({"story_id": pl.String, "anchor": pl.String})
_STRINGS = ("story_id", "post_id", "title", "character", "url", "text")
_BATCH_ROWS = 10_000


def with_handles(
    stories: pl.DataFrame, snapshot: raw.Snapshot, handles: Iterable[str]
) -> pl.DataFrame:
    """The stories with a column `handles`: those that any of their strings may hold."""

    def anchors(file: str) -> pl.DataFrame:
        posts = scan_files([file], raw.POSTS).filter(pl.col("removed_at").is_null())
        batches = posts.select(pl.selectors.by_name(_STRINGS, require_all=False))
        found = map(_anchors, batches.collect_batches(chunk_size=_BATCH_ROWS))
        return pl.concat([_ANCHORS.to_frame(), *found]).unique()

    cache = snapshot.home.cache / "anchors"
    found = [_anchors(stories), *for_each_file(snapshot.post_files, anchors, RULES_VERSION, cache)]
    return _joined(stories, pl.concat(found), handles)


def would_be_masked(names: Collection[str], handles: Iterable[str]) -> set[str]:
    """Those of a user's names for characters that hold a handle or contact details."""
    if not names:
        return set()
    rows = pl.DataFrame({"title": list(names), "author": None}).with_columns(story_id="title")
    rows = _joined(rows, _anchors(rows), handles)
    masked = Masker(rows, raw.POSTS.to_frame(), b"").stories(rows)["title"]
    return set(rows["title"].filter(masked != rows["title"]))


def _joined(stories: pl.DataFrame, anchors: pl.DataFrame, handles: Iterable[str]) -> pl.DataFrame:
    pairs = [(handle, anchor) for handle in handles for anchor in anchors_of(handle)]
    known = pl.DataFrame(pairs, {"handles": pl.String, "anchor": pl.String}, orient="row")
    hits = anchors.join(known, on="anchor").group_by("story_id")
    lists = hits.agg(pl.col("handles").unique().sort())
    return stories.join(lists, on="story_id", how="left", maintain_order="left")


def released_id(stories: pl.DataFrame, key: bytes) -> Callable[[str], str]:
    """Gives the id that a story of `with_handles` has in a release."""
    handles = dict(stories.select("story_id", "handles").drop_nulls().iter_rows())

    def released(story_id: str) -> str:
        marks = set().union(*map(all_marks, handles.get(story_id, ())))
        return without_handles(story_id, lambda *mark: mark in marks, key) if marks else story_id

    return released


def _anchors(rows: pl.DataFrame) -> pl.DataFrame:
    def strings() -> Iterator[pl.DataFrame]:
        for name in _STRINGS:
            if name in rows.columns:
                texts = rows.select("story_id", text=gist(rows[name])).drop_nulls()
                yield texts if name == "text" else texts.unique()
        if "tags" in rows.columns:
            yield rows.select("story_id", text="tags").explode("text")

    texts = pl.concat(strings())
    mended = repair(texts["text"])
    odd, words = (
        found.select(texts["story_id"].gather(found["row"]), "anchor").unique()
        for found in (odd_anchors(mended), word_anchors(mended))
    )
    return pl.concat([odd, words.join(lexicon(), left_on="anchor", right_on="word", how="anti")])
