import polars as pl
import pytest

from pipeline.importers import import_files
from tests.releases import build
from warehouse import open_release, raw
from warehouse.errors import InputError

POSTS = (
    '7\t0\t501\tmoth77\t2014\t12\t"Wait," Ana said.#@#Ana climbed the long ladder slowly.\n'
    "7\t1\t502\tmoth77\t2014\t12\tAna looked down at the dark water below.\n"
    "8\t0\t601\tmoth77\t2014\t12\tTomas sharpened his knife by the fire.\n"
)
SHEETS = (
    "7\tmoth77\t0\tName: Ana Roe#@#She is a patient and careful climber.\n"
    "8\tmoth77\t0\tName: Tomas Vell#@#He is a quiet and watchful hunter.\n"
)


@pytest.fixture
def ddd(tmp_path):
    (tmp_path / "DDDC.txt").write_text(POSTS)
    (tmp_path / "DDDC.txt.charinfo").write_text(SHEETS)
    return tmp_path / "DDDC.txt"


def test_the_two_files_give_characters_with_actions(home, ddd):
    assert import_files(home, [ddd], "ddd")["posts"] == 5
    assert import_files(home, [ddd, ddd.with_name("DDDC.txt.charinfo")], "ddd")["unchanged"] == 5
    build(home)
    story = open_release(home.root).story("ddd:7")
    assert story.posts("ic")[0].text == '"Wait," Ana said.\nAna climbed the long ladder slowly.'
    [ana] = story.characters()
    assert ana.name == "Ana Roe"
    assert [action.post_id for action in ana.actions()] == ["ddd:501", "ddd:502"]


def test_a_row_that_does_not_fit_is_named(home, ddd):
    ddd.write_text(POSTS + "9\t0\t701\tmoth77\tno text\n")
    with pytest.raises(InputError, match=r"DDDC\.txt, line 4: .* 7 cells"):
        import_files(home, [ddd])


def test_a_crawled_post_is_not_doubled(home, ddd):
    import_files(home, [ddd], "ddd")
    crawled = pl.DataFrame({"web_id": ["501", "601"], "story_id": ["guild:7", "guild:8"]})
    raw.stories_table(home, "guild").append(crawled)
    raw.posts_table(home, "guild").append(crawled.with_columns(post_id="guild:" + pl.col("web_id")))
    snapshot = raw.snapshot(home)
    visible = ["ddd:502", "ddd:7-char-0", "guild:501", "guild:601"]
    assert sorted(snapshot.posts().collect()["post_id"]) == visible
    assert sorted(snapshot.stories().collect()["story_id"]) == ["ddd:7", "guild:7", "guild:8"]
