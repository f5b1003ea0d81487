"""A home made by the released code opens, whole, with today's; and its public names still exist."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from pkgutil import resolve_name

import polars as pl
import pytest

from modeling.interest.release.stored import stored_stories
from modeling.interest.scoring import Scorer
from modeling.lm import load
from pipeline.asset_graph import asset_graph
from pipeline.history.instance import open_instance
from pipeline.versioning.planner import Planner
from rpg_crawler.sample.server import SampleForum
from tests.conftest import Rpg, missing
from tests.homes import QUICK_TRAINING, games
from warehouse import open_release
from warehouse.artifacts import Store
from warehouse.home import Home

RELEASED = "09c6c82"
ROOT = Path(__file__).parents[1]
CRAWLED, IMPORTED = games(4), games(2, skip=4)
FORGOTTEN = CRAWLED.filter(tab="ic")["author"][-1]

RUN_COMMANDS = """
import json, sys
from pipeline.cli.main import main

for command in json.loads(sys.argv[1]):
    assert not main(command, standalone_mode=False), command
"""
LIST_NAMES = """
import json
from pipeline.cli.main import main
from pipeline.defs import defs
from pipeline.settings import SECTIONS


def paths(config_type, path):
    yield path
    for name, field in getattr(config_type, "fields", {}).items():
        yield from paths(field.config_type, f"{path}.{name}")


found = defs()
launchpad = found.resolve_implicit_global_asset_job_def().run_config_schema.config_type
names = [
    *(f"rpg {name} {flag}" for name, it in main.commands.items() for option in it.params
      for flag in ["", *option.opts] if not flag or flag.startswith("-")),
    *(f"setting {table}.{name}" for table, it in SECTIONS.items() for name in it.model_fields),
    *(f"asset {it.group_name} {it.key}" for it in found.resolve_all_asset_specs()),
    *(f"check {it}" for asset in found.assets for it in asset.check_keys),
    *(it.name for it in [*found.jobs, *found.schedules, *found.sensors]),
    *paths(launchpad, "launchpad"),
]
print(json.dumps(names))
"""


def python(checkout, script, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, capture_output=True)
    if archive.returncode:
        missing(f"commit {RELEASED} in the git history")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def forum():
    with SampleForum(CRAWLED) as forum:
        yield forum


@pytest.fixture(scope="module")
def made(released, forum, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("made") / "home")
    home.root.mkdir()
    home.settings_file.write_text(f'[crawl]\nsite = "{forum.url}"\ndelay = 0\n{QUICK_TRAINING}')
    IMPORTED.write_parquet(posts := home.root.parent / "posts.parquet")
    commands = [
        ["crawl", "--contact", "t@example.org"],
        ["import", str(posts)],
        ["forget", FORGOTTEN, "--yes"],
        ["train", "--seed", "7"],
        ["run"],
    ]
    python(released, RUN_COMMANDS, json.dumps([[*it, f"--home={home.root}"] for it in commands]))
    return home


@pytest.fixture
def old(made, home):
    shutil.copytree(made.root, home.root, symlinks=True, dirs_exist_ok=True)
    return home


def test_its_release_models_scores_and_history_open(old, tmp_path):
    rpg, store = Rpg(old), Store(old)
    assert rpg.json("verify")["damaged"] == {}
    assert {row["state"] for row in rpg.json("status")["assets"]} <= {"fresh", "stale", "missing"}

    release = open_release(old.root)
    assert sum(1 for _ in release.posts()) == release.counts["posts"]
    story = next(release.stories("train"))
    assert any(character.actions() for character in story.characters())
    assert story.title in rpg("show", story.story_id).stdout
    assert rpg.json("export", "jsonl", tmp_path / "out")["release"] == release.version

    for model in ("action-lm", "action-lms", "char-lm", "char-lms"):
        assert load(store.current(f"{model}-best").path).training["seed"] == 7
    assert "ENT" in rpg("generate", "action-lm", "--prime", "ENT drew").stdout
    (tmp_path / "sheets.txt").write_text("Ana is a shy archer.\nBen is a loud cook.\n")
    (tmp_path / "actions.txt").write_text("She drew her bow and waited.\n")
    rpg("match", "--sheets", tmp_path / "sheets.txt", "--actions", tmp_path / "actions.txt")

    scores = store.current("interest_scores")
    assert len(stored_stories(scores.path)) == scores.counts["stories"]
    (told,) = Scorer(event_order=scores.path).score([[post.text for post in story.posts("ic")]])
    assert told["temporal_ordering"] > 0

    page = Path(rpg.json("report")["path"]).read_text(encoding="utf-8")
    perplexity = store.current("evaluation-best").details["perplexity"]["action-lms"]["test"]
    assert any(f">{perplexity:,.{decimals}f}<" in page for decimals in (1, 2, 3))
    assert 'class="title' in page
    with open_instance(old) as instance:
        assert instance.get_runs_count() > 3


def test_its_flags_last(old):
    assert Planner(old, asset_graph()).settings_of("char_lm").train.seed == 7
    assert not (old.state / "flags.json").exists()


def test_the_next_crawl_is_an_update_and_splits_and_pseudonyms_stay(old, forum):
    rpg, before = Rpg(old), open_release(old.root)
    topic, author = CRAWLED.filter(pl.col("author") != FORGOTTEN)["story_id", "author"].row(-1)
    forum.board.add_post(topic, "ic", author, "The bridge held, and they crossed it.")
    forum.board.add_post(topic, "ic", FORGOTTEN, "This must stay out.")
    counts = rpg.json("crawl", "--contact", "t@example.org")
    assert (counts["added"], counts["removed"]) == (1, 0)
    assert counts["requests"] <= 30

    rpg("build")
    after = open_release(old.root)
    assert after.counts["posts"] == before.counts["posts"] + 1
    for table, columns in {
        "stories": ["story_id", "split"],
        "posts": ["post_id", "author_id"],
    }.items():
        assert set(before.table(table)[columns].rows()) <= set(after.table(table)[columns].rows())
    assert rpg.json("diff")["tables"]["posts"]["removed"] == []


def test_every_command_flag_setting_asset_and_launchpad_path_is_still_there(released):
    then, now = (set(json.loads(python(tree, LIST_NAMES))) for tree in (released, ROOT))
    assert {"rpg train --minutes", "launchpad.resources.warehouse.config.train.recipe"} <= then
    assert then - now == set()


def test_every_python_name_of_its_manual_is_still_there(released):
    manual = "".join(page.read_text(encoding="utf-8") for page in released.glob("docs/*.md"))
    ours = r"(?:warehouse|rpg_crawler|modeling|pipeline)"
    names = set(re.findall(rf"`({ours}\.\w+\.[\w.]+)", manual))
    for module, imported in re.findall(rf"from ({ours}[\w.]*) import (.+)", manual):
        names |= {f"{module}.{name}" for name in imported.split(", ")}
    assert len(names) > 10
    assert all(map(resolve_name, names))
