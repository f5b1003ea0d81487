"""Small homes and releases, made by the real importer and corpus steps without Dagster."""

import json

from benchmarks.corpus.building import build_release
from pipeline.importers import import_files

CAST = {"brisk_otter": "Ana Roe", "Lady Ash": "Tomas Vell", "moth77": "Ingrid Holt"}
PLACES = ["harbour", "orchard", "foundry", "chapel", "market", "glacier", "library", "quarry"]


def game(story_id, cast=CAST):
    """Model-written posts: a sheet and two actions a player, no sentence in two games."""
    place = PLACES[story_id % len(PLACES)]
    rows = []
    for number, (author, name) in enumerate(cast.items()):
        first, habit = name.split()[0], PLACES[(story_id * 3 + number) % len(PLACES)]
        texts = [
            ("char", f"Name: {name}\n{first} grew up between the {habit} and the old {place}."),
            ("ic", f"{first} carried a lantern from the {habit} into the {place}."),
            ("ic", f"{first} counted the doors of the {place} and thought about the {habit}."),
        ]
        for turn, (tab, text) in enumerate(texts):
            rows.append(
                {
                    "story_id": story_id,
                    "title": f"The {place}",
                    "tab": tab,
                    "post_id": story_id * 100 + number * 10 + turn,
                    "author": author,
                    "posted_at": f"2016-03-{story_id % 28 + 1:02} 14:0{turn}",
                    "text": text,
                }
            )
    return rows


def games(*story_ids):
    return [row for story_id in story_ids for row in game(story_id)]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def add(home, rows, source="import", **options):
    """Import from a file beside the home."""
    return import_files(
        home, [write_jsonl(home.root.parent / "rows.jsonl", rows)], source, **options
    )


def build(home, **corpus_settings):
    return build_release(home, corpus=corpus_settings)
