"""The demo, and the model commands on the models that it trains."""

import polars as pl
import pytest

from pipeline.sample_home import claim_for_sample
from rpg_crawler.sample.games import sample_posts
from tests.conftest import Rpg
from warehouse import open_release
from warehouse.home import Home


@pytest.fixture(scope="module")
def rpg(tmp_path_factory):
    return Rpg(Home(tmp_path_factory.mktemp("démo folder")))


@pytest.fixture(scope="module", autouse=True)
def demo(rpg):
    """With one epoch, to be quick. The check of the wheel runs the demo with its defaults."""
    claim_for_sample(rpg.home)
    rpg.home.settings_file.write_text("[train]\nepochs = 1\n[pipeline]\nworkers = 1\n")
    return rpg.json("demo")


def test_the_demo_crawls_every_game_and_shows_what_it_built(demo, rpg):
    assert demo["counts"]["stories"] == sample_posts()["story_id"].n_unique() >= 40
    assert demo["counts"]["posts"] == sample_posts().height
    printed = rpg("demo").stdout
    assert demo["most_interesting"]["title"] in printed
    assert f"Report: {demo['report']}\n" in printed
    assert printed.endswith(f"rpg browse --home '{rpg.home.root}'\n")
    assert rpg("path", "report").stdout.strip() == demo["report"]


def test_generations_change_with_the_character(demo):
    texts = pl.DataFrame(demo["generations"]).group_by("model").agg(pl.col("text").n_unique())
    assert texts["text"].min() > 1


def test_every_model_beats_a_unigram_model_and_matching_beats_chance(rpg):
    figures = rpg.json("evaluate")
    assert len(figures["perplexity"]) == 4
    for model, found in figures["perplexity"].items():
        assert 1 < found["test"] < figures["baselines"][model.split("-")[0]]["unigram"]["test"]
    assert figures["matching"]["accuracy"] > 2 * figures["matching"]["chance"]


def test_a_character_can_be_the_context_by_id_or_as_a_file(rpg, tmp_path):
    cast = open_release(rpg.home.root).characters()
    character = next(c for c in cast if c.actions() and c.description())
    (tmp_path / "sheet.txt").write_text(character.sheet().text, encoding="utf-8")
    generate = ("generate", "action-lms", "--prime", "ENT called")
    by_id = rpg.json(*generate, "--character", character.character_id)["text"]
    by_file = rpg.json(*generate, "--context-file", tmp_path / "sheet.txt")["text"]
    assert len(by_id.split()) > 2
    assert by_id.split()[:3] == by_file.split()[:3]


def test_match_finds_who_acted_from_raw_text(rpg, tmp_path):
    right = total = 0
    for story in open_release(rpg.home.root).stories("test"):
        cast = [character for character in story.characters() if character.actions()]
        if not (cast := [character for character in cast if character.sheet()]):
            continue
        sheets = [(c.name, c.sheet().text) for c in cast]
        actions = [(c.name, story.post(a.post_id).text) for c in cast for a in c.actions()]
        for name, rows in (("sheets", sheets), ("actions", actions)):
            table = pl.DataFrame(rows, ["character", "text"], orient="row")
            table.write_csv(tmp_path / f"{name}.csv")
        files = ("--sheets", tmp_path / "sheets.csv", "--actions", tmp_path / "actions.csv")
        answers = rpg.json("match", *files)
        right += sum(answer["best"] == answer["name"] for answer in answers)
        total += len(answers)
    assert right > total / 2


def test_a_file_of_sheets_is_cut_at_its_name_fields(rpg, tmp_path):
    sheets, actions = tmp_path / "sheets.txt", tmp_path / "actions.txt"
    sheets.write_text("Name: Ana Roe\nAge: 20\n\nBio: She hunts.\nName: Ben\n\nBio: He prays.\n")
    actions.write_text("She drew her bow.")
    (answer,) = rpg.json("match", "--sheets", sheets, "--actions", actions)
    assert {found["name"] for found in answer["ranking"]} == {"Ana Roe", "Ben"}


def test_whoever_can_read_an_artifact_s_manifest_can_read_all_of_it(rpg):
    files = [path for path in rpg.home.artifacts.glob("*/current/**/*") if path.is_file()]
    assert any(path.suffix == ".safetensors" for path in files)
    assert len({path.stat().st_mode for path in files}) == 1
