"""Score every story of a corpus release, reusing the rows of stories that have not changed."""

import hashlib
import json
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, as_completed
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from tqdm import tqdm

from modeling.interest.measures.temporal_ordering import EventOrder
from modeling.interest.release.tables import (
    POSTS,
    STORIES,
    post_table,
    story_table,
    write_described,
)
from modeling.interest.scoring import Scorer, batches, temporal_ordering
from warehouse.releases.layout import table_files

STORIES_FILE = "stories.parquet"
POSTS_FILE = "posts.parquet"
_ORDERING = "temporal_ordering"
_STORIES_AT_ONCE = 256

# Given the number of tasks, so that a small job can do without worker processes.
Pool = Callable[[int], AbstractContextManager[Executor]]


def score_release(
    release: Path, folder: Path, scorer: Scorer, rules: str, earlier: Path | None, pool: Pool
) -> int:
    """Write the tables and the event order into `folder`; return how many stories were scored.

    `rules` stands for all but the text that decides a figure. `earlier` is a folder like this one.
    """
    listed = pl.read_parquet(table_files(release, "stories"), glob=False)
    listed = listed.select("story_id", "title", "split")
    stories = _digests(release, listed["story_id"], rules)
    sources = [earlier] if earlier else []
    kept = pl.Series("story_id", [], pl.String)
    if earlier:
        before = pl.read_parquet(earlier / STORIES_FILE, columns=["story_id", "digest"], glob=False)
        kept = stories.join(before, on=["story_id", "digest"], how="semi")["story_id"]
    changed = stories.filter(~pl.col("story_id").is_in(kept.implode()))
    tasks = [changed[batch] for batch in batches(changed["characters"].to_list())]

    with TemporaryDirectory(dir=folder) as scratch:
        outputs = [Path(scratch, str(number)) for number in range(len(tasks))]
        with pool(len(tasks)) as executor:
            futures = [
                executor.submit(score_batch, release, task, scorer, output)
                for task, output in zip(tasks, outputs, strict=True)
            ]
            for future in tqdm(as_completed(futures), "Scoring", len(tasks), disable=None, delay=2):
                future.result()

        def gathered(name: str, schema: pl.Schema, ids: pl.Series) -> Iterator[pl.DataFrame]:
            """The rows of these stories, a few at a time, so that memory stays flat."""
            old = [_scan(source / name, schema).filter(_among(kept)) for source in sources]
            new = [_scan(output / name, schema) for output in outputs]
            table = pl.concat([pl.LazyFrame(schema=schema), *old, *new])
            ids = ids.sort()
            for start in range(0, max(len(ids), 1), _STORIES_AT_ONCE):
                rows = table.filter(_among(ids.slice(start, _STORIES_AT_ONCE)))
                yield rows.collect().sort("story_id", maintain_order=True)

        training = training_stories(listed, release)["story_id"]
        events = pl.Schema({name: STORIES[name] for name in ("story_id", "events")})
        order = EventOrder.learn(
            lambda: (part["events"] for part in gathered(STORIES_FILE, events, training))
        )
        order.save(folder)
        write_described(gathered(POSTS_FILE, POSTS, listed["story_id"]), folder / POSTS_FILE)
        scored = (
            _with_ordering(listed.join(part, on="story_id", maintain_order="right"), order)
            for part in gathered(STORIES_FILE, STORIES, listed["story_id"])
        )
        write_described(scored, folder / STORIES_FILE)
    return changed.height


def score_batch(release: Path, stories: pl.DataFrame, scorer: Scorer, output: Path) -> None:
    """Score these stories of the release into the two tables in `output`."""
    ids = stories["story_id"]
    posts = pl.scan_parquet(table_files(release, "posts"), glob=False).filter(_among(ids))
    found = {story_id: (post_ids, texts) for story_id, post_ids, texts in _by_story(posts)}
    told = [found.get(story_id, ([], [])) for story_id in ids]
    records, assessment = scorer.measure([texts for _, texts in told])
    rows = []
    for record, story, (post_ids, _) in zip(records, stories.to_dicts(), told, strict=True):
        record |= {"story_id": story["story_id"], "digest": story["digest"]}
        if not post_ids:
            record["reason"] = "the story has no in-character posts"
        rows += [(post_id, story["story_id"], record["reason"]) for post_id in post_ids]
    listed = pl.DataFrame(
        rows, dict.fromkeys(("post_id", "story_id", "reason"), pl.String), orient="row"
    )
    output.mkdir(exist_ok=True)
    story_table(records, assessment, listed["post_id"]).write_parquet(output / STORIES_FILE)
    post_table(listed, assessment).write_parquet(output / POSTS_FILE)


def _among(ids: pl.Series) -> pl.Expr:
    """The range lets a scan pass over whole row groups."""
    in_range = pl.col("story_id").is_between(pl.lit(ids.min() or ""), pl.lit(ids.max() or ""))
    return in_range & pl.col("story_id").is_in(ids.implode())


def _scan(path: Path, schema: pl.Schema) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False).select(schema.names())


def _by_story(posts: pl.LazyFrame) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each story's id, and the ids and texts of its in-character posts in order."""
    told = posts.filter(tab="ic").sort("position", maintain_order=True)
    stories = told.group_by("story_id").agg("post_id", pl.col("text").fill_null(""))
    return stories.collect().iter_rows(buffer_size=16)


def _digests(release: Path, story_ids: pl.Series, rules: str) -> pl.DataFrame:
    found = dict.fromkeys(story_ids, (rules, 0))
    for part in table_files(release, "posts"):
        for story_id, post_ids, texts in _by_story(pl.scan_parquet(part, glob=False)):
            content = json.dumps([rules, post_ids, texts]).encode()
            found[story_id] = hashlib.sha256(content).hexdigest()[:16], sum(map(len, texts))
    schema = {"story_id": pl.String, "digest": pl.String, "characters": pl.Int64}
    rows = [(story_id, *found[story_id]) for story_id in sorted(found)]
    return pl.DataFrame(rows, schema, orient="row")


def training_stories(stories: pl.DataFrame, release: Path) -> pl.DataFrame:
    """Those of the training split, less any with a post that copies a dev or test post."""
    copies = pl.read_parquet(table_files(release, "copies"), glob=False).filter(kind="action")
    return stories.filter(split="train").join(copies, "story_id", "anti", maintain_order="left")


def _with_ordering(stories: pl.DataFrame, order: EventOrder) -> pl.DataFrame:
    figures, reasons = [], []
    for events, earlier in stories.select("events", "reasons").iter_rows(buffer_size=16):
        figure, why = temporal_ordering(events, order)
        figures.append(figure)
        reasons.append([r for r in earlier if not r.startswith(_ORDERING)] + ([why] if why else []))
    return stories.with_columns(
        pl.Series(_ORDERING, figures, pl.Float64), pl.Series("reasons", reasons, STORIES["reasons"])
    )
