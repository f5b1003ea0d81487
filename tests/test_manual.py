"""The manual's examples run as written, and its links lead somewhere."""

import re
import shutil
import tomllib
from importlib import import_module
from importlib.util import find_spec

import polars as pl
import pytest

from pipeline.build import build
from pipeline.importers import import_files
from pipeline.settings import Settings
from rpg_crawler.sample.server import SampleForum
from tests.homes import QUICK_TRAINING, games
from tests.manual import GUIDES, PAGES, blocks, follow, has_examples
from warehouse.home import Home

STORY_ID = 184620
MEMBER = "Lady Ash"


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


def hooks(page):
    name = f"tests.guides.{page.stem.replace('-', '_')}"
    return vars(import_module(name)) if page in GUIDES and find_spec(name) else {}


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.stem)
def test_the_examples_run(page, desk, tmp_path, monkeypatch):
    folder = shutil.copytree(desk, tmp_path / "desk", symlinks=True)
    monkeypatch.chdir(folder)
    if prepare := hooks(page).get("prepare"):
        prepare(folder)
    settings_file = Home(folder / "rpg-data").settings_file
    with SampleForum(posts()) as forum:
        settings_file.parent.mkdir(exist_ok=True)
        with settings_file.open("a") as settings:
            settings.write(f'[crawl]\nsite = "{forum.url}"\ndelay = 0\n')
        printed = follow(page)
    if check := hooks(page).get("check"):
        check(folder, printed)


def test_every_guide_is_run():
    assert [guide.name for guide in GUIDES if not has_examples(guide)] == []


def test_the_settings_examples_are_valid():
    examples = [
        block.text
        for page in PAGES
        for block in blocks(page)
        if block.language == "toml" and (block.file or "rpg.toml").endswith("rpg.toml")
    ]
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
