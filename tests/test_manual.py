"""The manual's examples run as written, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import polars as pl
import pytest

from pipeline.build import build
from pipeline.importers import import_files
from pipeline.settings import Settings
from rpg_crawler.sample.server import SampleForum
from tests.homes import QUICK_TRAINING, games
from tests.servers import with_scripts
from warehouse.home import Home

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STORY_ID = 184620
MEMBER = "Lady Ash"
TESTED_ELSEWHERE = ("rpg ui", "rpg browse", "rpg demo")


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text(encoding="utf-8"))


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    ours = (line for line in lines if re.match(r"(echo .* \| )?rpg ", line))
    return [line for line in ours if not line.startswith(TESTED_ELSEWHERE)]


def posts():
    rows = games(6)
    author = pl.col("author")
    return rows.with_columns(
        story_id=pl.col("story_id") - rows["story_id"].min() + STORY_ID,
        author=author.replace(rows.filter(tab="ic")["author"][-1], MEMBER),
    )


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with each file that the manual names, and a home that holds a release."""
    folder, rows = tmp_path_factory.mktemp("desk"), posts()
    rows.write_parquet(folder / "posts.parquet")
    plain = rows.select("story_id", "tab", "author", "text")
    plain.write_csv(folder / "posts.csv")
    plain.head(3).with_columns(story_id=1).write_ndjson(
        folder / "more.jsonl.gz", compression="gzip"
    )
    plain.head(3).with_columns(story_id=2).rename(
        {"text": "message", "author": "message_username"}
    ).write_csv(folder / "dump.csv")
    (folder / "DDDC.txt").write_text("7\t1\t9001\tmoth\t2015\t3\tAna ran.#@#Then she hid.\n")
    told = rows.filter(tab="ic").head(9)
    told.select("text").write_csv(folder / "stories.csv")
    (folder / "story.txt").write_text("\n".join(told["text"]), encoding="utf-8")
    (folder / "sheets.txt").write_text("Ana is a shy archer.\nBen is a loud cook.\n")
    (folder / "sheet.txt").write_text("Name: Ana Roe\nShe is a shy archer.\n")
    (folder / "actions.txt").write_text("She drew her bow and waited.\n")
    home = Home(folder / "rpg-data")
    import_files(home, [folder / "posts.parquet"])
    home.settings_file.write_text(QUICK_TRAINING)
    build(home, ["corpus"]).or_raise()
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda page: page.stem)
def test_the_examples_run(page, desk, tmp_path):
    folder = shutil.copytree(desk, tmp_path / "desk", symlinks=True)
    (tmp_path / "examples.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    script = "\n".join([*commands(page), f"{sys.executable} ../examples.py"])
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf")}
    with SampleForum(posts()) as forum:
        # The examples name no site, and would otherwise reach for the real one.
        assert not re.search("--home|--site", script)
        with Home(folder / "rpg-data").settings_file.open("a") as settings:
            settings.write(f'[crawl]\nsite = "{forum.url}"\ndelay = 0\n')
        run = subprocess.run(
            ["bash", "-e", "-x", "-o", "pipefail", "-c", script],
            cwd=folder,
            env=with_scripts(os.environ | offline),
            input="y\n",
            capture_output=True,
            text=True,
        )
    assert run.returncode == 0, run.stderr[-3000:]


def test_the_settings_examples_are_valid():
    examples = [block for page in PAGES for block in blocks(page, "toml")]
    assert examples
    for example in examples:
        assert Settings.model_validate(tomllib.loads(example)) != Settings()


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                slugs = [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
                assert anchor in slugs, f"{page.name}: {name}#{anchor}"
