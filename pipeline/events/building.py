"""Build the artifact `events` from a release. Only stories that changed are parsed."""

import hashlib
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from tqdm import tqdm

from modeling.vectors.spacy_model import model_folder
from pipeline.events import tables
from pipeline.events.distinctive import distinctive_verbs
from pipeline.events.interactions import add_up, count_interactions
from pipeline.events.parsing import find_events
from pipeline.events.passages import Passages
from warehouse.artifacts import Artifact, Check, Outcome
from warehouse.parts import build_parts, part_digests, require_whole
from warehouse.releases.by_story import StoryTables
from warehouse.releases.reading import Release

# Some five seconds of parsing, so that the cores finish together and the bar moves.
BATCH_CHARACTERS = 250_000
# Each worker process takes seconds to load the model, which fewer batches would not repay.
MIN_BATCHES_FOR_PROCESSES = 4
LOG_SECONDS = 60
_READ = ("stories.parquet", "posts.parquet", "segments.parquet", "characters.parquet")

Pool = Callable[[bool], AbstractContextManager[Executor]]
"""Given whether the work is small enough for this process."""


@dataclass(frozen=True)
class PassageBatch:
    """Posts of one part of a release, and the size of their actions."""

    release: Path
    part: str
    post_ids: list[str]
    characters: int

    def passages(self) -> Passages:
        source, chosen = StoryTables(self.release), pl.col("post_id").is_in(self.post_ids)
        posts = source.of_part("posts", self.part).select("story_id", "post_id", "text")
        return Passages.of(
            posts.filter(chosen).collect(),
            source.of_part("segments", self.part).filter(chosen).collect(),
            source.of_part("characters", self.part).collect(),
        )

    def parse(self) -> dict[str, pl.DataFrame]:
        passages = self.passages()
        events = find_events(passages)
        return {
            "events": events,
            "interactions": count_interactions(passages.mentions, events),
            "stories": passages.sentences.group_by("story_id").len("sentences"),
        }


def build_events(
    release: Artifact,
    folder: Path,
    rules: str,
    earlier: Artifact | None,
    pool: Pool,
    log: Callable[[str], None],
) -> Outcome:
    """`rules` stands for all that decides the events but the release."""
    Release(release).scan("segments")  # An early release has none, and this says what to do.
    before = StoryTables(earlier.path) if earlier and not earlier.damaged_files() else None

    def build(parts: list[str]) -> list[int]:
        require_whole(release, parts)
        return _build_parts(StoryTables(release.path), parts, folder, rules, before, pool, log)

    keys = {part: [content, rules] for part, content in part_digests(release, _READ).items()}
    misplaced = sum(build_parts(folder, earlier, keys, build).values())
    built = StoryTables(folder)
    verbs = distinctive_verbs(built.scan("events"))
    tables.write("verbs", verbs, folder / "verbs.parquet")
    counts = built.scan("events").select(
        events=pl.len(),
        aimed_events=pl.col("target_id").count(),
        characters=pl.col("character_id").n_unique(),
    )
    sizes = (
        counts,
        built.scan("interactions").select(interactions=pl.len()),
        built.scan("stories").select(pl.col("sentences").cast(pl.Int64).sum()),
    )
    return Outcome(
        {name: n for size in sizes for name, n in size.collect().row(0, named=True).items()},
        checks=[
            Check(
                "events_in_actions",
                not misplaced,
                f"{misplaced:,} events lie outside an action segment of their character.",
            )
        ],
    )


def _build_parts(
    release: StoryTables,
    parts: list[str],
    folder: Path,
    rules: str,
    before: StoryTables | None,
    pool: Pool,
    log: Callable[[str], None],
) -> list[int]:
    """Returns each part's number of misplaced events."""
    known = before.scan("stories").select("digest").collect()["digest"].to_list() if before else []
    listed = {part: _stories(release, part, rules, known) for part in parts}
    batches = {
        part: list(batches_of(release, part, stories.filter(~pl.col("is_kept"))["story_id"]))
        for part, stories in listed.items()
    }
    waiting = [batch for some in batches.values() for batch in some]
    changed = sum(int((~stories["is_kept"]).sum()) for stories in listed.values())
    log(f"Parsing the actions of {changed:,} stories.")
    if waiting:
        model_folder()  # It is fetched once here, not by each worker.
    misplaced = []
    with pool(len(waiting) < MIN_BATCHES_FOR_PROCESSES) as executor:
        futures = deque((batch, executor.submit(batch.parse)) for batch in waiting)
        results = _with_progress(futures, log)
        for part, stories in listed.items():
            parsed = [next(results) for _ in batches[part]]
            kept = stories.filter("is_kept")["story_id"]
            if before and len(kept):
                parsed.append(
                    {
                        name: before.of_stories(name, kept.to_list()).collect()
                        for name in ("events", "interactions", "stories")
                    }
                )
            events = _write_part(folder, part, stories, parsed)
            misplaced.append(count_misplaced(events, release.of_part("segments", part).collect()))
        results.close()  # and with it the progress bar
    return misplaced


def _stories(release: StoryTables, part: str, rules: str, known: list[str]) -> pl.DataFrame:
    """A part's stories, each with a `digest` of all that its events are read from."""
    stories = release.of_part("stories", part).select("story_id").sort("story_id").collect()
    hashes = {story: hashlib.sha256(f"{rules} {story}".encode()) for story in stories["story_id"]}
    for rows in (
        release.of_part("posts", part).filter(tab="ic").select("story_id", "post_id", "text"),
        release.of_part("segments", part),
        release.of_part("characters", part).select("story_id", "character_id", "name", "aliases"),
    ):
        content = pl.struct(pl.exclude("story_id")).struct.json_encode().str.join("")
        for story, text in rows.group_by("story_id").agg(content).collect().iter_rows():
            hashes[story].update(text.encode())
    digests = pl.Series([each.hexdigest()[:16] for each in hashes.values()], dtype=pl.String)
    return stories.with_columns(digest=digests, is_kept=digests.is_in(known))


def batches_of(release: StoryTables, part: str, stories: pl.Series) -> Iterator[PassageBatch]:
    """The stories' posts in which a character acts, speaks or thinks, in order."""
    segments = release.of_part("segments", part).drop_nulls("character_id")
    acted = (pl.col("end") - pl.col("start")).cast(pl.Int64) * (pl.col("kind") == "action")
    posts = (
        segments.filter(pl.col("story_id").is_in(stories.implode()))
        .group_by("post_id", maintain_order=True)
        .agg(size=acted.sum())
    )
    batch = (pl.col("size").cum_sum() // BATCH_CHARACTERS).alias("batch")
    groups = posts.group_by(batch, maintain_order=True).agg("post_id", pl.col("size").sum())
    for _, post_ids, size in groups.collect().iter_rows():
        yield PassageBatch(release.folder, part, post_ids, size)


def _with_progress(
    futures: deque[tuple[PassageBatch, Future[dict[str, pl.DataFrame]]]], log: Callable[[str], None]
) -> Generator[dict[str, pl.DataFrame], None, None]:
    total, done, told = sum(batch.characters for batch, _ in futures), 0, time.monotonic()
    with tqdm(desc="Parsing", total=total, unit="char", unit_scale=True, disable=None) as bar:
        while futures:
            batch, future = futures.popleft()
            result = future.result()
            bar.update(batch.characters)
            done += batch.characters
            if time.monotonic() - told > LOG_SECONDS:
                log(f"Parsed {done / max(total, 1):.0%} of the actions.")
                told = time.monotonic()
            yield result


def _write_part(
    folder: Path, part: str, stories: pl.DataFrame, parsed: list[dict[str, pl.DataFrame]]
) -> pl.DataFrame:
    """Returns the part's events."""
    events = pl.concat(
        [pl.DataFrame(schema=tables.schema("events")), *(p["events"] for p in parsed)]
    )
    counted = [stories.select("story_id", sentences=0), *(p["stories"] for p in parsed)]
    sentences = pl.concat(
        rows.select("story_id", pl.col("sentences").cast(pl.Int32)) for rows in counted
    )
    rows = {
        "events": events.sort("story_id", maintain_order=True),
        "interactions": add_up(each["interactions"] for each in parsed),
        "stories": stories.join(
            sentences.group_by("story_id").sum(), "story_id", maintain_order="left"
        ),
    }
    for name, table in rows.items():
        tables.write(name, table, folder / f"{name}.parquet" / f"{part}.parquet")
    return events


def count_misplaced(events: pl.DataFrame, segments: pl.DataFrame) -> int:
    """Offsets pass through rewritten sentences, so they are held against the release's own."""
    actions = segments.filter(kind="action").select("post_id", "character_id", "start", limit="end")
    placed = events.sort("start").join_asof(
        actions.sort("start"), on="start", by=["post_id", "character_id"], check_sortedness=False
    )
    return placed.height - placed.filter(pl.col("end") <= pl.col("limit")).height
