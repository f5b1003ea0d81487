"""Last step: write the release's tables, one part at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pipeline.corpus.reading.batch import NOBODY
from pipeline.corpus.reading.normal_form import nest
from pipeline.corpus.reading.verdicts import REASON_TYPE, with_reason
from pipeline.corpus.reasons import Reason
from pipeline.corpus.stages import partitions
from pipeline.corpus.stages.normalized_tokens import TEXT, load_normal_form
from pipeline.corpus.tasks.hiding import Hiding
from pipeline.corpus.tasks.tables import Part, task_tables
from pipeline.privacy.leaks import LeakSearch
from warehouse.parts import part_name
from warehouse.releases.schemas import TABLES, TASKS, write_table
from warehouse.releases.search_index import write_filter
from warehouse.text.tokens import integers

# The first stage writes these with their released columns, and leaves out one with no rows.
FINISHED_TABLES = ("posts", "segments", "fields")
# The other tables hold only ids from these, and tokens of their text.
_WITH_MEMBERS_WORDS = {"stories", "posts", "characters", "fields", *TASKS}


@dataclass(frozen=True)
class Sources:
    """The folders of the three steps before the release."""

    filtered: Path
    normalized: Path
    splits: Path


def _because(reason: Reason) -> pl.Expr:
    return pl.lit(str(reason), REASON_TYPE)


def _dropped(stories: pl.DataFrame, places: pl.DataFrame, sentences: pl.DataFrame) -> pl.DataFrame:
    reason = pl.col("reason")
    by_post = sentences.group_by("row").agg(
        kept=reason.is_null().any(),
        copied=(reason == Reason.HELD_OUT_COPY).any(),
        short=(reason == Reason.TOO_SHORT).any(),
    )
    posts = places.join(by_post, on="row", how="left", maintain_order="left").filter(
        pl.col("kept").ne_missing(True)
    )
    late = (
        pl.when("copied")
        .then(_because(Reason.HELD_OUT_COPY))
        .when("short")
        .then(_because(Reason.TOO_SHORT))
    )
    posts = posts.select(
        "story_id",
        "post_id",
        reason=pl.coalesce(reason, late.otherwise(_because(Reason.NO_SENTENCE_KEPT))),
    )
    why = (
        pl.when(pl.col("posts") == 0)
        .then(_because(Reason.NO_POSTS))
        .when(pl.col("characters") == 0)
        .then(_because(Reason.NO_SHEETS))
        .otherwise(_because(Reason.NO_ACTIONS))
    )
    whole = stories.filter(actions=0).select(
        "story_id", post_id=pl.lit(None, pl.String), reason=why
    )
    return pl.concat([whole, posts]).sort("story_id", maintain_order=True)


def _pretraining(
    normalized: Path, splits: Path, sentences: pl.DataFrame, copies: pl.DataFrame
) -> pl.DataFrame:
    """Training sentences in order, with a row for each change of post or character."""
    copied_post = pl.col("row").is_in(copies["row"].implode())
    usable = (
        (pl.col("split") == "train") & pl.col("reason").ne_missing(Reason.QUOTED) & ~copied_post
    )
    chosen = sentences.select(usable & (pl.col("length") > 0)).to_series().to_numpy(writable=True)
    form = load_normal_form(normalized, sentences)
    chosen[integers(partitions.read(splits, "repeats")["sentence"])] = False
    rows = (
        sentences.filter(chosen)
        .group_by(pl.struct(TEXT).rle_id().alias("stretch"), maintain_order=True)
        .agg(
            pl.col("story_id", "post_id", "character_id", "tab", "position").first(),
            pl.col("length").sum(),
            sentences=pl.len(),
        )
    )
    return rows.with_columns(nest(form.take(chosen).sentences(), integers(rows["sentences"])))


def _summarise(
    stories: pl.DataFrame, places: pl.DataFrame, tables: dict[str, pl.DataFrame]
) -> pl.DataFrame:
    told = pl.col("tab") == "ic"
    words, length = pl.col("words"), pl.col("length").sum()
    measures = [
        (places, {"posts": pl.len(), "story_posts": told.sum()}),
        (tables["characters"], {"characters": pl.len()}),
        (
            tables["sentences"],
            {
                "story_words": (words * told).sum(),
                "sheet_words": (words * pl.col("in_sheet")).sum(),
            },
        ),
        (tables["actions"], {"actions": pl.len(), "action_tokens": length}),
        (tables["descriptions"], {"descriptions": pl.len(), "description_tokens": length}),
        (tables["pretraining"], {"pretraining_tokens": length}),
    ]
    summary = stories.select("story_id", "split")
    for frame, columns in measures:
        summary = summary.join(
            frame.group_by("story_id").agg(**columns),
            on="story_id",
            how="left",
            maintain_order="left",
        )
    return summary.with_columns(pl.exclude("story_id", "split").fill_null(0).cast(pl.Int64))


def _leaks(search: LeakSearch, name: str, rows: pl.DataFrame) -> dict[str, int]:
    # Every sheet of both tasks is some character's own, and need be searched only once.
    searched = {"who_acted": ["sheet", "actions"], "next_post": ["scene", "text"]}
    return search.count(rows.select(searched.get(name, TABLES[name].schema.names)))


def write_part(filtered: Path, sources: Sources, folder: Path, leaks: LeakSearch) -> dict[str, Any]:
    """Returns the `leaks` by column, and for each of the `stories` its split and its counts."""
    normalized, dealt = sources.normalized / filtered.name, sources.splits / filtered.name
    splits, copies = partitions.read(dealt, "splits"), partitions.read(dealt, "copies")

    def with_split(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.join(splits, on="story_id", how="left", maintain_order="left")

    stories = with_split(partitions.read(filtered, "stories"))
    places = with_split(partitions.read(filtered, "places")).with_columns(
        row=pl.int_range(pl.len())
    )
    characters = partitions.read(filtered, "characters")
    texts = with_split(partitions.read(normalized, "texts")).join(
        copies, on=TEXT, how="anti", maintain_order="left"
    )

    sentences = partitions.read(normalized, "sentences")
    character_ids = characters["character_id"].extend_constant(None, 1)
    sentences = sentences.hstack(places.drop("reason", "row")[sentences["row"]]).with_columns(
        character_id=character_ids.gather(
            np.where(sentences["character"] == NOBODY, characters.height, sentences["character"])
        )
    )
    sentences = sentences.join(
        copies.select(*TEXT, copied=True), on=TEXT, how="left", maintain_order="left"
    )
    sentences = with_reason(sentences, pl.col("copied"), Reason.HELD_OUT_COPY)
    tables = {
        "stories": stories,
        "characters": characters,
        "descriptions": texts.filter(kind="description"),
        "actions": texts.filter(kind="action"),
        "pretraining": _pretraining(normalized, dealt, sentences, copies),
        "sentences": sentences,
        "copies": copies,
    }
    summary = _summarise(stories, places, tables)
    tables["dropped"] = _dropped(summary, places, sentences)
    for name in FINISHED_TABLES:
        if (filtered / f"{name}.parquet").exists():
            tables[name] = partitions.read(filtered, name)
    if "segments" in tables:
        hidden, meanings = (partitions.read(normalized, name) for name in ("hidden", "meanings"))
        hiding = Hiding(tables["posts"]["text"], hidden, meanings)
        tables |= task_tables(
            Part(places, characters, texts, sentences, tables["segments"], hiding)
        )

    # Hugging Face tells the splits apart by file.
    split_of = pl.col("story_id").replace_strict(splits["story_id"], splits["split"]).alias("split")
    for name, frame in tables.items():
        if frame.height:
            rows = frame.select(TABLES[name].schema.names).with_columns(
                pl.col(pl.Enum).cast(pl.String), split_of
            )
            for (split,), held in rows.partition_by("split", as_dict=True).items():
                write_table(name, held, path := _path(folder, name, split, filtered.name))
                if name == "posts":
                    write_filter(path, held["text"])
    return {
        "stories": summary.drop("story_id").to_dict(as_series=False),
        "leaks": {
            f"{name}.{column}": count
            for name in tables.keys() & _WITH_MEMBERS_WORDS
            for column, count in _leaks(leaks, name, tables[name]).items()
        },
    }


def story_counts(parts: Sequence[Mapping[str, list[Any]]]) -> pl.DataFrame:
    """The `stories` of all parts' results, as one table."""
    schema = dict.fromkeys(parts[0], pl.Int64()) | {"split": pl.String()}
    return pl.concat(pl.DataFrame(part, schema) for part in parts)


def write_empty_tables(folder: Path) -> None:
    """Give a table with no rows one file, so that its columns can be read."""
    for name, table in TABLES.items():
        if not (folder / f"{name}.parquet").exists():
            rows = pl.DataFrame(table.schema.empty_table())
            write_table(name, rows, _path(folder, name, "train", part_name(0)))


def _path(folder: Path, table: str, split: str, part: str) -> Path:
    return folder / f"{table}.parquet" / f"{split}-{part}.parquet"
