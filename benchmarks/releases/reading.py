"""Read a release of the paper's size with our API and with ConvoKit.

python -m benchmarks.releases.reading [--convokit-python PYTHON] [--keep FOLDER]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.common import RPG, shared
from pipeline.cli.base import table
from warehouse import Release, open_release
from warehouse.exports import export

STORIES = 1544
REPEATS = 3


def paper_size_posts() -> pl.DataFrame:
    """Both collections of prose as 1,544 games, each post lengthened with three far-off ones."""
    posts = pl.concat(
        pl.read_parquet(shared() / "data" / name / "posts.parquet").with_columns(
            pl.col("story_id", "post_id") + offset
        )
        for offset, name in ((0, "wookieepedia"), (1_000_000, "comics"))
    )
    sizes = posts["story_id"].value_counts().sort("count", "story_id", descending=True)
    halved = pl.col("story_id").is_in(sizes["story_id"][: STORIES - sizes.height].to_list())
    odd_player = pl.col("author").rank("dense").over("story_id") % 2 == 1
    texts = (
        pl.col("text").gather((pl.int_range(pl.len()) + n * 16_001) % pl.len()) for n in range(4)
    )
    return posts.drop("position").with_columns(
        story_id=pl.col("story_id") + 2_000_000 * (halved & odd_player),
        text=pl.concat_str(texts, separator="\n"),
        posted_at=pl.from_epoch(1_400_000_000 + pl.col("post_id") * 60),
    )


def prepare(folder: Path) -> Release:
    home = folder / "home"
    if not (home / "artifacts/corpus/current").exists():
        paper_size_posts().write_parquet(folder / "posts.parquet")
        rpg = [str(RPG), "--home", str(home)]
        subprocess.run([*rpg, "import", folder / "posts.parquet"], check=True, stdout=sys.stderr)
        subprocess.run([*rpg, "build"], check=True, stdout=sys.stderr)
    release = open_release(home)
    if not (folder / "posts-only").exists():
        export(release, "convokit", folder / "export")
        # ConvoKit loads all that it is given, so it is timed on no more than we read.
        shutil.copytree(folder / "export", folder / "posts-only")
        conversations = json.loads((folder / "export/conversations.json").read_bytes())
        for conversation in conversations.values():
            del conversation["meta"]["characters"]
        (folder / "posts-only/conversations.json").write_text(json.dumps(conversations))
        with (folder / "export/utterances.jsonl").open() as full:
            utterances = map(json.loads, full)
            with (folder / "posts-only/utterances.jsonl").open("w") as bare:
                for utterance in utterances:
                    del utterance["meta"]["actions"]
                    bare.write(json.dumps(utterance) + "\n")
    return release


def compare(folder: Path, convokit_python: str) -> None:
    release = prepare(folder)
    story_ids = release.scan("posts").select("story_id").collect()["story_id"]
    story_id = story_ids[len(story_ids) // 2]
    lines = (story_ids == story_id).arg_true()

    def probe(reader: str, task: str, path: Path, repeats: int = REPEATS) -> dict[str, float]:
        python = sys.executable if reader == "ours" else convokit_python
        arguments = [Path(__file__).with_name("probe.py"), reader, task, path, story_id]
        command = [python, "-W", "ignore", *map(str, (*arguments, lines[0], lines[-1]))]
        # ConvoKit writes its settings into the user's home.
        local = os.environ | {"HOME": str(folder), "CONVOKIT_BACKEND": "mem", "HF_HUB_OFFLINE": "1"}
        runs = [subprocess.check_output(command, env=local) for _ in range(repeats)]
        figures = [json.loads(output.splitlines()[-1]) for output in runs]
        return {name: min(each[name] for each in figures) for name in figures[0]}

    whole = probe("convokit", "check", folder / "export", 1)
    rows = []
    for label, our_task, their_task in (
        ("open, read one story", "story", "story"),
        ("the same, ConvoKit told the story's lines", "story", "lines"),
        ("open, read every post", "posts", "posts"),
    ):
        ours = probe("ours", our_task, release.path)
        theirs = probe("convokit", their_task, folder / "posts-only")
        assert ours["characters"] == theirs["characters"]
        rows.append(
            {"task": label, "ours ms": ours["wall"] * 1000, "ConvoKit ms": theirs["wall"] * 1000}
            | {"times faster": theirs["wall"] / ours["wall"], "by CPU": theirs["cpu"] / ours["cpu"]}
            | {"with imports": theirs["total"] / ours["total"]}
            | {"ours MB": round(ours["peak"]), "ConvoKit MB": round(theirs["peak"])}
        )
    assert whole["characters"] == ours["characters"]
    print(
        f"{release.counts['stories']:,} stories, {len(story_ids):,} posts, "
        f"{whole['characters']:,} characters. ConvoKit loaded the export, and every conversation "
        f"passed its integrity check.\n{table(rows)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convokit-python", default=sys.executable, help="One with ConvoKit.")
    parser.add_argument("--keep", type=Path, help="Keep the release here for the next run.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        compare(folder.resolve(), options.convokit_python)


if __name__ == "__main__":
    main()
