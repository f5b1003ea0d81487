"""Score the parts of a release that changed. Within one, an unchanged story keeps its rows."""

import hashlib
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from tqdm import tqdm

from modeling.interest.release.columns import schemas
from modeling.interest.release.tables import tables_of, write_part
from modeling.interest.scoring import Scorer, batches
from warehouse.releases.by_story import StoryTables, scan_table

# Given the number of tasks, so that a small job can do without worker processes.
Pool = Callable[[int], AbstractContextManager[Executor]]


def score_parts(
    release: Path,
    parts: list[str],
    folder: Path,
    scorer: Scorer,
    rules: str,
    earlier: Path | None,
    pool: Pool,
) -> None:
    """Write each table's file for these parts. `rules` stands for all but the text."""
    known = scan_table(earlier, "stories").select("digest").collect()["digest"] if earlier else None
    stories = {part: _listed(release, part, rules) for part in parts}
    is_kept = pl.col("digest").is_in(pl.Series(known, dtype=pl.String).implode())
    tasks = []
    for part, listed in stories.items():
        changed = listed.filter(~is_kept)
        tasks += [(part, changed[batch]) for batch in batches(changed["characters"].to_list())]

    with TemporaryDirectory(dir=folder) as scratch:
        with pool(len(tasks)) as executor:
            futures = [
                executor.submit(
                    score_batch, release, part, some, scorer, Path(scratch, part, str(n))
                )
                for n, (part, some) in enumerate(tasks)
            ]
            for future in tqdm(futures, "Scoring", disable=None, delay=2):
                future.result()
        for part, listed in stories.items():
            kept = listed.filter(is_kept)["story_id"]
            for name, schema in schemas(scorer.weights).items():
                rows = [pl.read_ipc(p.read_bytes()) for p in Path(scratch, part).glob(f"*/{name}")]
                if earlier and len(kept):
                    rows.append(
                        scan_table(earlier, name).filter(_among(kept)).select(*schema).collect()
                    )
                table = pl.concat([pl.DataFrame(schema=schema), *rows])
                if name == "stories":
                    table = listed.select("story_id", "title", "split").join(table, on="story_id")
                write_part(folder, name, part, table.sort("story_id", maintain_order=True))


def score_batch(
    release: Path, part: str, stories: pl.DataFrame, scorer: Scorer, into: Path
) -> None:
    """Score these stories of one part into a file for each table."""
    posts = _story_posts(release, part).filter(_among(stories["story_id"])).collect()
    texts = dict(posts.group_by("story_id").agg("text").iter_rows())
    asides = posts.with_row_index("post").select("post", "asides").explode("asides").drop_nulls()
    records, assessment = scorer.measure(
        [texts.get(story, []) for story in stories["story_id"]], asides.unnest("asides")
    )
    for record, story in zip(records, stories.to_dicts(), strict=True):
        record |= {"story_id": story["story_id"], "digest": story["digest"]}
        if story["story_id"] not in texts:
            record["reason"] = "the story has no in-character posts"
    into.mkdir(parents=True, exist_ok=True)
    for name, table in tables_of(records, assessment, posts).items():
        table.write_ipc(into / name, compression="lz4")


def _story_posts(release: Path, part: str) -> pl.LazyFrame:
    """The in-character posts in order, each with the `asides` that are no part of the story."""
    segments = (
        StoryTables(release)
        .of_part("segments", part)
        .filter(pl.col("kind").is_in(["ooc", "quote"]))
    )
    asides = segments.group_by("post_id").agg(asides=pl.struct("start", "end"))
    posts = StoryTables(release).of_part("posts", part).filter(tab="ic")
    posts = posts.join(asides, "post_id", "left", maintain_order="left")
    in_order = posts.sort("story_id", "position", maintain_order=True)
    return in_order.select(
        "story_id", "post_id", "posted_at", "asides", pl.col("text").fill_null("")
    )


def _listed(release: Path, part: str, rules: str) -> pl.DataFrame:
    """A part's stories, each with its size and a `digest` of all that decides its figures."""
    told = (
        _story_posts(release, part)
        .group_by("story_id")
        .agg(
            content=pl.struct(pl.exclude("story_id")).struct.json_encode().str.join(""),
            characters=pl.col("text").str.len_chars().sum(),
        )
    )
    stories = StoryTables(release).of_part("stories", part).select("story_id", "title", "split")
    rows = stories.join(told, on="story_id", how="left").sort("story_id").collect()
    digests = [
        hashlib.sha256(f"{rules} {story_id} {content}".encode()).hexdigest()[:16]
        for story_id, content in rows.select("story_id", "content").iter_rows()
    ]
    return rows.drop("content").with_columns(
        pl.col("characters").fill_null(0), digest=pl.Series(digests, dtype=pl.String)
    )


def _among(ids: pl.Series) -> pl.Expr:
    """The range lets a scan pass over whole files and row groups."""
    in_range = pl.col("story_id").is_between(pl.lit(ids.min()), pl.lit(ids.max()))
    return in_range & pl.col("story_id").is_in(ids.implode())
