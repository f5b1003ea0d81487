"""Characters and segments on real role-play, by the evaluation data's own scorer.

A third of the forum's games, chosen by a hash of their ids, were set aside before any tuning.
"""

import json
import runpy
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.common import shared
from benchmarks.corpus.building import build_release, import_posts, table
from warehouse.home import Home

LABELS = ("casts", "sheets", "segments")


def is_set_aside(story_id: int) -> bool:
    return zlib.crc32(str(story_id).encode()) % 3 == 0


def _release(posts: Path, folder: Path) -> Path:
    home = Home(folder)
    import_posts(home, pl.read_parquet(posts))
    return build_release(home).path


def _score(release: Path, data: Path, chosen: Callable[[int], bool], folder: Path) -> Any:
    """Score the chosen games alone, from a copy of the release and labels that has no others."""
    posts = pl.read_parquet(data / "forum" / "posts.parquet")
    stories = [story for story in posts["story_id"].unique() if chosen(story)]
    story_of = dict(posts.select("post_id", "story_id").iter_rows())
    kept, labels = folder / "release", folder / "labels"
    kept.mkdir(parents=True)
    labels.mkdir()
    posts.write_parquet(labels / "posts.parquet")
    for name in LABELS:
        rows = map(json.loads, (data / "forum" / f"{name}.jsonl").read_text().split("\n")[:-1])
        rows_kept = [
            row for row in rows if (row.get("story_id") or story_of[row["post_id"]]) in stories
        ]
        (labels / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows_kept)))
    ids = [f"import:{story}" for story in stories]
    for name in ("posts", "characters", "segments"):
        table(release, name).filter(pl.col("story_id").is_in(ids)).write_parquet(
            kept / f"{name}.parquet"
        )
    return runpy.run_path(str(data / "score.py"))["score"](kept, labels)


def forum_figures(data: Path, folder: Path) -> dict[str, Any]:
    release = _release(data / "forum" / "posts.parquet", folder / "home")
    groups = {
        "all games": lambda story: True,
        "tuned on": lambda story: not is_set_aside(story),
        "set aside": is_set_aside,
    }
    scores = {name: _score(release, data, chosen, folder / name) for name, chosen in groups.items()}
    told = table(release, "posts").filter(tab="ic")["text"].str.count_matches(r"\S+").sum()
    kept = table(release, "actions")["tokens"].explode().list.len().sum()
    return scores | {"story words kept as actions": round(float(kept) / float(told), 4)}


def chat_reached(data: Path, folder: Path) -> float:
    """The share of labelled posts with a segment of the character that they are labelled with."""
    posts = pl.read_parquet(data / "chat" / "posts.parquet").drop_nulls("character")
    release = _release(data / "chat" / "posts.parquet", folder)
    owners = table(release, "segments").join(table(release, "characters"), on="character_id")
    reached = posts.select(
        post_id=pl.format("import:{}", "post_id"),
        name=pl.col("character").str.strip_chars().str.to_lowercase(),
    ).join(
        owners.with_columns(pl.col("name").str.to_lowercase()), on=["post_id", "name"], how="semi"
    )
    return reached.height / posts.height


def main() -> None:
    data = shared() / "data" / "roleplay"
    with tempfile.TemporaryDirectory() as scratch:
        figures = forum_figures(data, Path(scratch) / "forum")
        figures["chat posts that reach their character"] = round(
            chat_reached(data, Path(scratch) / "chat"), 4
        )
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
