"""What a release holds, counted from its files, and the checks that must pass before it counts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from pipeline.corpus.stages import partitions
from pipeline.corpus.stages.splits import PAPER_STORIES
from pipeline.privacy.leaks import LOOKED_FOR
from warehouse.artifacts import Check
from warehouse.releases.by_story import scan_table
from warehouse.releases.layout import SPLITS, table_files
from warehouse.releases.schemas import TABLES

UNIQUE_KEYS = {
    "stories": ["story_id"],
    "posts": ["post_id"],
    "characters": ["character_id"],
    "descriptions": ["character_id"],
    "actions": ["post_id", "character_id"],
    "next_post": ["item_id"],
    "who_acted": ["item_id"],
}
_HAS_NO_SPLIT = ~pl.col("split").is_in(SPLITS).fill_null(False)


def _count(rows: pl.LazyFrame) -> int:
    return int(rows.select(pl.len()).collect(engine="streaming").item())


def _by_reason(rows: pl.LazyFrame) -> dict[str, int]:
    counts = rows.group_by("reason").len().drop_nulls().collect(engine="streaming")
    return dict(counts.sort("len", "reason", descending=[True, False]).rows())


def funnel(release: Path, read: Mapping[str, int | float]) -> dict[str, dict[str, Any]]:
    """What was `read`, what the token tables hold, and what the release gives a reason for."""
    actions, descriptions = scan_table(release, "actions"), scan_table(release, "descriptions")
    dropped = scan_table(release, "dropped")
    sheets = scan_table(release, "characters").join(descriptions, on="character_id", how="semi")
    kept_posts = pl.concat([actions.select("post_id"), sheets.select("post_id")]).unique()
    sentences = pl.concat([actions.select("tokens"), descriptions.select("tokens")])
    levels = {
        "stories": (
            _count(actions.select("story_id").unique()),
            dropped.filter(pl.col("post_id").is_null()),
        ),
        "posts": (_count(kept_posts), dropped.filter(pl.col("post_id").is_not_null())),
        "sentences": (
            sentences.select(pl.col("tokens").list.len().sum()).collect(engine="streaming").item(),
            scan_table(release, "sentences"),
        ),
    }
    return {
        level: {"read": read[level], "kept": kept, "dropped": _by_reason(reasons)}
        for level, (kept, reasons) in levels.items()
    }


def verdict(name: str, faults: list[str], all_well: str) -> Check:
    return Check(name, not faults, "; ".join(faults) or all_well)


def check_schema(release: Path) -> Check:
    faults = []
    for name, table in TABLES.items():
        schemas = [pq.read_schema(path) for path in table_files(release, name)]
        if not schemas or not all(schema.equals(table.schema) for schema in schemas):
            faults.append(f"{name} lacks a file, or has one with another schema")
    return verdict(
        "schema", faults, f"Every file of the {len(TABLES)} tables has its table's schema."
    )


def check_unique_ids(release: Path) -> Check:
    faults = []
    for table, key in UNIQUE_KEYS.items():
        ids = scan_table(release, table).select(key).collect()
        if repeated := ids.height - ids.drop_nulls().n_unique():
            faults.append(
                f"{table} has {repeated} rows with a missing or repeated {' and '.join(key)}"
            )
    return verdict("unique_ids", faults, "No id is missing or repeated.")


def check_rows_accounted_for(release: Path, counted: Mapping[str, Mapping[str, Any]]) -> Check:
    faults = []
    for level, counts in counted.items():
        explained = counts["kept"] + sum(counts["dropped"].values())
        rows = _count(scan_table(release, level))
        if not counts["read"] == explained == rows:
            faults.append(f"{level}: {counts['read']} read, {explained} explained, {rows} rows")
    return verdict(
        "rows_accounted_for",
        faults,
        "Kept plus dropped equals read, for stories, posts and sentences.",
    )


def check_disjoint_splits(release: Path) -> Check:
    stories = scan_table(release, "stories").select("story_id", "split")
    used = pl.concat(
        [
            stories,
            scan_table(release, "actions").select("story_id", "split"),
            scan_table(release, "descriptions").select("story_id", "split"),
            scan_table(release, "pretraining").select("story_id", split=pl.lit("train")),
        ]
    ).unique()
    sheets = scan_table(release, "descriptions").select(
        training=pl.col("split") == "train", text=pl.col("tokens").hash()
    )
    faults = {
        "stories have no split": used.filter(_HAS_NO_SPLIT),
        "stories are in two splits": used.group_by("story_id").len().filter(pl.col("len") > 1),
        "descriptions are in train and also in dev or test": sheets.unique()
        .group_by("text")
        .len()
        .filter(pl.col("len") > 1),
    }
    found = [f"{count} {fault}" for fault, rows in faults.items() if (count := _count(rows))]
    return verdict(
        "disjoint_splits", found, "Each story is in one split, and no held-out sheet is in train."
    )


def check_balance(read: Mapping[str, int | float], found: Mapping[str, int | float]) -> Check:
    told = "; ".join(f"{read[name]:,} {name} read, {found[name]:,} accounted for" for name in read)
    return Check("rows_accounted_for", read == found, told)


def check_dealt(texts: pl.DataFrame, parts: Sequence[Path], ledger: Mapping[str, str]) -> Check:
    """The splits and copies stored in `parts`, against the ledger and the `texts` to be split."""
    stored = pl.concat([partitions.scan(part, "splits") for part in parts]).collect()
    copies = pl.concat([partitions.scan(part, "copies") for part in parts]).collect()
    kept = texts.join(stored, on="story_id", how="left").join(
        copies, on=("post_id", "character_id", "kind"), how="anti"
    )
    sheets = kept.filter(kind="description").select("whole", training=pl.col("split") == "train")
    faults = {
        "stories have no split": kept.filter(_HAS_NO_SPLIT)["story_id"].n_unique(),
        "stories are in two splits": stored.height - stored["story_id"].n_unique(),
        "stories left their split in the ledger": sum(
            ledger.get(story, split) != split for story, split in stored.rows()
        ),
        "descriptions are in train and also in dev or test": sheets.n_unique()
        - sheets["whole"].n_unique(),
    }
    return verdict(
        "disjoint_splits",
        [f"{count} {fault}" for fault, count in faults.items() if count],
        "Each story is in one split, none has moved, and no held-out sheet is in train.",
    )


def check_pseudonyms(shown: int) -> Check:
    faults = [f"{shown} values give an author by more than a pseudonym"] if shown else []
    all_well = "Every author is a pseudonym. The text is searched when the release is written."
    return verdict("no_leaked_handle", faults, all_well)


def check_no_leak(leaks: Mapping[str, int]) -> Check:
    faults = [
        f"{count} values of {column} hold a handle or contact details that masking missed"
        for column, count in sorted(leaks.items())
    ]
    return verdict("no_leaked_handle", faults, f"None of these was found: {LOOKED_FOR}.")


def count_by_split(stories: pl.DataFrame) -> dict[str, dict[str, int]]:
    """For each split: all its stories, those that models can learn from, and their texts."""
    columns = ("actions", "descriptions", "action_tokens", "description_tokens")
    return {
        split: stories.filter(split=split)
        .select(
            pl.len().alias("stories"),
            (pl.col("actions") > 0).sum().alias("stories_with_actions"),
            pl.col(columns).sum(),
        )
        .row(0, named=True)
        for split in SPLITS
    }


def statistics(stories: pl.DataFrame) -> list[dict[str, Any]]:
    """The figures of Louis and Sutton's sections 3 and 4.2, ours beside theirs."""
    posts, characters = pl.col("story_posts"), pl.col("characters")
    # Their corpus holds only games with both sheets and story posts.
    game = (posts > 0) & (characters > 0)
    acts = pl.col("actions") > 0
    measures = {
        "Stories with characters and story posts": (game.sum(), 1_544),
        "Story posts": (posts.filter(game).sum(), 56_576),
        "Tokens in story posts": (pl.col("story_words").filter(game).sum(), 25_300_000),
        "Fewest posts in a story": (posts.filter(game).min(), 2),
        "Mean posts in a story": (posts.filter(game).mean().round(1), 26),
        "Most posts in a story": (posts.filter(game).max(), 753),
        "Characters": (characters.filter(game).sum(), 9_771),
        "Tokens in sheets": (pl.col("sheet_words").filter(game).sum(), 8_500_000),
        "Fewest characters in a story": (characters.filter(game).min(), 1),
        "Mean characters in a story": (characters.filter(game).mean().round(1), 6),
        "Most characters in a story": (characters.filter(game).max(), 24),
        "Stories after filtering": (acts.sum(), 1_439),
        "Action tokens after filtering": (pl.col("action_tokens").sum(), 1_480_000),
        "Description tokens after filtering": (pl.col("description_tokens").sum(), 2_950_000),
    } | {
        f"Stories with actions in {split}": ((acts & (pl.col("split") == split)).sum(), count)
        for split, count in PAPER_STORIES.items()
    }
    ours = stories.select(**{name: measure for name, (measure, _) in measures.items()}).row(
        0, named=True
    )
    return [
        {"measure": name, "ours": ours[name] or 0, "paper": paper}
        for name, (_, paper) in measures.items()
    ]
