"""All text here is model-written."""

import re

import polars as pl
import pytest

from benchmarks.corpus.building import table
from modeling.lm.data.texts import Texts
from modeling.lm.matching import lineups
from pipeline.corpus.tasks import tables
from tests.homes import games
from tests.pipeline.corpus.games import release_of, sheet
from warehouse.home import Home
from warehouse.releases.layout import SPLITS

ANA = "Ana is a shy archer of the Roes, and Ben's cousin. She flies a Roe-class barge."
GAME = [
    (1, "char", "ann", sheet("Ana Roe", ANA)),
    (1, "char", "bob", sheet("Ben Vell", "He cooks for Ana in Port Sarnath, and owns 3 knives.")),
    (
        1,
        "ic",
        "gm",
        "Fog hid the harbour from Ana and Ben.\n((Please roll for initiative, everyone.))",
    ),
    (1, "ic", "ann", 'Ana fires (1d20+4) at the café door. "Run, Ben!"\n((Sorry, I was away.))'),
    (1, "ic", "bob", "Ben Vell followed Miss Roe down the stairs. He thought ana was wrong."),
]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return release_of(Home(tmp_path_factory.mktemp("tasks")), games(8))


def test_text_is_as_written_but_for_names_dice_and_table_talk(home):
    release = release_of(home, GAME)
    ana, ben = table(release, "next_post").iter_rows(named=True)
    assert ana["scene"] == "Fog hid the harbour from ENT and NAME."
    assert ana["text"] == 'ENT fires at the café door. "Run, NAME!"'
    assert ben["scene"] == 'NAME fires at the café door. "Run, ENT!"'
    assert ben["text"] == "ENT followed NAME down the stairs. He thought NAME was wrong."
    assert ana["sheet"].endswith(
        "ENT is a shy archer of the NAME, and NAME's cousin. She flies a NAME barge."
    )
    assert ben["sheet"].endswith("He cooks for NAME in NAME, and owns 3 knives.")
    assert (ana["other_sheet"], ben["other_sheet"]) == (ben["sheet"], ana["sheet"])
    acted = table(release, "who_acted").rows(named=True)
    assert [it["sheets"][it["answer"]] for it in acted] == [ana["sheet"], ben["sheet"]]
    assert acted[0]["actions"] == "ENT fires at the café door."


def test_no_name_of_the_cast_is_left(sample):
    posts, acted = table(sample, "next_post"), table(sample, "who_acted")
    for (story,), cast in table(sample, "characters").group_by("story_id"):
        texts = [
            *posts.filter(story_id=story).select("sheet", "scene", "text").unpivot()["value"],
            *acted.filter(story_id=story)["actions"],
        ]
        words = set(re.findall(r"\w+", " ".join(texts)))
        names = {*cast["name"], *(alias for aliases in cast["aliases"] for alias in aliases)}
        assert not words & names
    assert posts.height > 100


def test_who_acted_has_the_lineups_of_our_own_matching(sample, home, monkeypatch):
    for module in (lineups, tables):
        monkeypatch.setattr(module, "MAX_LINEUP", 2)
    for release, limit in ((release_of(home, games(3)), 2), (sample, 40)):
        monkeypatch.setattr(lineups, "MAX_LINEUP", limit)
        for split in SPLITS:
            ours = lineups.lineups_of(Texts(release.path), split)
            offered = table(release, "who_acted").filter(split=split)["sheets"].list.len()
            assert offered.to_list() == [len(it.sheets) for it in ours for _ in it.sheets]


def test_the_order_of_the_sheets_gives_nothing_away(sample):
    acted = table(sample, "who_acted").with_columns(turn=pl.int_range(pl.len()).over("story_id"))
    assert (acted["answer"] == acted["turn"]).mean() < 0.5
    assert acted.select("story_id", "answer").is_unique().all()


def test_each_post_is_set_against_another_sheet_of_its_story(sample):
    posts = table(sample, "next_post")
    assert (posts["sheet"] != posts["other_sheet"]).all()
    offered = table(sample, "who_acted").select("story_id", other_sheet="sheets")
    known = offered.explode("other_sheet", empty_as_null=False)
    assert posts.join(known, on=("story_id", "other_sheet"), how="anti").is_empty()


def test_a_long_game_gives_a_few_posts_from_all_through_it(home):
    more = [(1, "ic", "ann", f"Ana opened door {n} of the long hall.") for n in range(1, 80)]
    texts = table(release_of(home, GAME + more), "next_post")["text"]
    doors = texts.str.extract(r"door (\d+)").drop_nulls().cast(int)
    assert doors.to_list() == [10, 20, 30, 40, 50, 60, 70]


def test_an_item_keeps_its_id_until_its_text_changes(home):
    first = table(release_of(home, GAME), "who_acted")["item_id"].to_list()
    later = [*GAME, (1, "ic", "bob", "Ben counted the knives in the drawer again.")]
    second = table(release_of(home, later), "who_acted")["item_id"].to_list()
    assert first[0] == second[0] and first[1] != second[1]
