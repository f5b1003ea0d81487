"""`rpg correct`, `rpg show`, and what a build says when it keeps little. Text is model-written."""

import polars as pl
import pytest

from benchmarks.corpus.building import build_release, import_posts, table
from pipeline.corpus.characters.correcting import carried_by, with_corrections
from pipeline.corpus.corrections import (
    Correction,
    add_correction,
    corrections_file,
    read_corrections,
)
from tests.pipeline.corpus.games import actions_by_name, frame, release_of, sheet

GAME = [
    (1, "char", "ann", sheet("Ana Roe")),
    (1, "ic", "ann", "Ana opens the heavy door."),
    (1, "ic", "ann", 'Red ducks under the beam. "Mind your head."\n((Stealth +4))'),
    *[(1, "ic", "bob", f"{name} lights the last torch.") for name in ("Borin", "Stig") * 3],
    (1, "ic", "cat", "She waits by the well."),
    (1, "ic", "dan", "Thunder rolls over the hills. Thunder shakes the old tower."),
    (1, "ic", "dan", "Osk bars the little gate."),
    (2, "ic", "ann", "Cael rows across the lake."),
]


def cast(release):
    rows = table(release, "characters").select("character_id", "name", "evidence").rows()
    return {id_.removeprefix("import:"): (name, evidence) for id_, name, evidence in rows}


def test_corrections_last_through_later_imports(home, rpg):
    before = release_of(home, GAME)
    rpg("correct", "import:1char0", "--alias", "Red")
    rpg("correct", "1#borin", "--name", "Borin Tarr")
    rpg("correct", "1#stig", "--merge-into", "1#borin")
    rpg("correct", "2#cael", "--remove")
    rpg("correct", "--post", "1ic8", "--character", "Tamsin")
    corrections_file(home).write_text("# Mine.\n" + corrections_file(home).read_text())
    rpg("correct", "--post", "1ic8", "--character", "Tamsin")
    assert len(rpg.json("correct")) == 5 and "# Mine." in corrections_file(home).read_text()

    import_posts(home, frame([*GAME, (1, "ic", "cat", "Tamsin draws the bucket up.")]))
    after = build_release(home)
    assert after.version != before.version and after.details["warnings"] == []
    corrected = {
        id_: name for id_, (name, evidence) in cast(after).items() if evidence == "correction"
    }
    assert corrected == {"1char0": "Ana Roe", "1#borin": "Borin Tarr", "1#tamsin": "Tamsin"}
    assert not {"1#stig", "2#cael"} & set(cast(after))
    actions = actions_by_name(after)
    assert actions["Ana Roe"] == ["ENT opens the heavy door", "ENT ducks under the beam"]
    assert actions["Borin Tarr"] == ["ENT lights the last torch"] * 6
    waiting = table(after, "segments").filter(post_id="import:1ic8")
    assert waiting.select("kind", "character_id").rows() == [("action", "import:1#tamsin")]
    assert set(table(after, "fields")["character_id"]) == {"import:1char0"}


def test_a_correction_that_no_longer_applies_is_reported(home, rpg):
    release_of(home, GAME)
    rpg("correct", "2#cael", "--remove")
    rpg("correct", "2#cael", "--name", "Cael Dun")
    add_correction(home, Correction(story="1", character="1#borin", remove=True))
    said = rpg("build").stderr
    assert "Correction 3 in corrections.toml is left out: in that file, each id starts" in said
    assert (
        "Correction 2 in corrections.toml no longer applies: import:2 has no import:2#cael" in said
    )
    assert "Correction 1" not in said


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    from tests.conftest import Rpg
    from warehouse.home import Home

    home = Home(tmp_path_factory.mktemp("home"))
    release_of(home, GAME)
    return Rpg(home)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["1#nobody", "--remove"], "no character with the id"),
        (["1#borin"], "exactly one"),
        (["1#borin", "--remove", "--name", "Bo"], "exactly one"),
        (["1#borin", "--name", " - "], "needs a letter"),
        (["1#borin", "--alias", "two\nlines"], "one line"),
        (["1#borin", "--merge-into", "2#cael"], "another character of import:1"),
        (["1#borin", "--merge-into", "1#borin"], "another character of import:1"),
        (["--post", "1ic99", "--character", "Bo"], "no post with the id"),
        (["--post", "1ic0"], "--post with --character"),
    ],
)
def test_a_wrong_correction_is_refused_and_not_stored(built, arguments, cause):
    assert cause in built("correct", *arguments, exit_code=2).stderr
    assert not corrections_file(built.home).exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[correction]\n", "not valid UTF-8 TOML"),
        ('[[correction]]\nstory = "a"\ncharacter = "b"\nnmae = "c"', "correction 1, nmae"),
        ('[[correction]]\nstory = "a"\ncharacter = "b"', "one of name, alias"),
        ('[[corrections]]\nstory = "a"', "must start [[correction]]"),
        ('[correction]\nstory = "a"', "must start [[correction]]"),
        ('[[correction]]\nstory = "a"\ncharacter = "b"\nname = ""', "name: A name needs a letter"),
        ('format_version = "1"', "must be a whole number"),
    ],
)
def test_a_mistyped_file_names_its_fault(home, rpg, text, cause):
    corrections_file(home).write_text(text)
    assert cause in rpg("correct", exit_code=2).stderr


def test_a_file_saved_by_hand_is_read_as_meant_and_can_be_added_to(home):
    typed = '[[correction]]\nstory = "a:1 "\ncharacter = "a:1#zoe"\nname = "Zoe\u0308\xa0Roe"'
    corrections_file(home).write_text(typed, encoding="utf-8")
    added = Correction(story="a:1", character="a:1#ben", remove=True)
    add_correction(home, added)
    renamed = Correction(story="a:1", character="a:1#zoe", name="Zoë Roe")
    assert read_corrections(home) == [renamed, added] and renamed.name == "Zo\xeb Roe"


def test_a_correction_goes_only_to_its_story_under_the_released_id():
    stories = pl.DataFrame({"story_id": ["a:moth77-keep", "a:2"]})
    known, gone = (Correction(story=s, character="a:9", remove=True) for s in ("a:m3f-keep", "a:3"))
    rows = with_corrections(stories, [known, gone], lambda id_: id_.replace("moth77", "m3f"))
    assert [carried_by(rows[n]) for n in (0, 1)] == [[known], []]


def test_show_marks_segments_in_a_range_of_posts(built):
    shown = built("show", "1", "--posts", "0-1").stdout
    assert "import:1#borin  Borin" in shown and "torch" not in shown and "Age" not in shown
    assert "<action: Ana Roe> [Ana|ENT] opens" in shown
    assert '<speech: Ana Roe> "Mind your head."' in shown and "<ooc> ((Stealth" in shown
    posts = built.json("show", "1", "--posts", "9-")["posts"]
    assert [post["position"] for post in posts] == [9, 10]
    assert "ic has 11" in built("show", "1", "--posts", "50", exit_code=2).stderr


@pytest.mark.parametrize(
    ("rows", "advice"),
    [
        ([(1, "ooc", "ann", "Ana opens the heavy door.")], "--set tab=ic"),
        ([(1, "ic", "ann", "I open the heavy door.")] * 3, "--action-rule subject"),
        ([(1, "ic", "ann", "der Wind heult, es regnet.")], "rpg correct --post"),
    ],
)
def test_a_build_that_keeps_little_says_what_would_help(home, rows, advice):
    assert advice in " ".join(release_of(home, rows).details["warnings"])
