"""One character, however often it is posted. All sample text here is model-written."""

import json

import pytest

from tests.pipeline.corpus.sheets.samples import BIO, BLOCK, FORM, NUMBERS, cast, casting

PLAYS_ANA = [("a", "ana", 9)]


def test_the_id_is_the_first_posting_and_the_description_the_best():
    posts = [
        ("ooc", "a", f"Ana is a smuggler. {BIO}"),
        ("ooc", "a", FORM.replace("Roe", "Roebuck")),
        ("char", "a", FORM.replace("Roe", "Roebuck")),
        ("ooc", "a", f"Ana Roebcuk CL 4{NUMBERS}"),
    ]
    for leads in ([], PLAYS_ANA):
        assert cast(*posts[:2], leads=leads) == [("s:1", "Ana Roebuck", "a", "s:2")]
        assert cast(*posts, leads=leads) == [("s:1", "Ana Roebuck", "a", "s:3")]
    assert cast(posts[0], leads=PLAYS_ANA) == [("s:1", "Ana", "a", "s:1")]
    assert cast(posts[0]) == []


def test_a_sheet_that_play_confirms_later_renumbers_no_other():
    text = f"{BLOCK}\nBixby CL 1\nSmall droid{NUMBERS}\nBen Vell\nMale dwarf cleric 3{NUMBERS}"
    before = cast(("char", "a", text))
    after = cast(("char", "a", text), leads=[("a", "bixby", 5)])
    assert [row[:2] for row in before] == [("s:1", "Ana Roe"), ("s:1#3", "Ben Vell")]
    assert after == [before[0], ("s:1#2", "Bixby", "a", "s:1"), before[1]]


def test_a_biography_describes_a_character_whose_sheet_is_only_numbers():
    posts = [("ooc", "a", BLOCK), ("ooc", "a", f"Ana is a smuggler. {BIO}")]
    assert cast(*posts) == [("s:1", "Ana Roe", "a", "s:2")]


def test_a_sheet_that_another_quotes_or_reposts_stays_its_players():
    review = ("ooc", "gm", f"{BLOCK}\n{BIO} That is all fine, but her AC is 14.")
    leads = [("gm", "ana", 4)]
    assert cast(("ooc", "a", f"{BLOCK}\n{BIO}"), review, leads=leads) == [
        ("s:1", "Ana Roe", "a", "s:1")
    ]
    assert cast(("ooc", "a", FORM), ("char", "gm", FORM)) == [("s:1", "Ana Roe", "a", "s:2")]


def test_namesakes_that_are_both_played_are_two():
    other = "Name: Ana Roe\nAge: 60\nRace: Dwarf"
    found = cast(("ooc", "a", FORM), ("ooc", "b", other), leads=[*PLAYS_ANA, ("b", "ana", 5)])
    assert [writer for _, _, writer, _ in found] == ["a", "b"]


@pytest.mark.parametrize(("writer", "count"), [("a", 1), ("", 2)])
def test_deleted_accounts_are_many_writers(writer, count):
    concept = f"My concept: Bryn Vell is a smuggler. {BIO}"
    assert len(cast(("ooc", writer, FORM), ("ooc", writer, concept))) == count


def test_an_imports_character_counts_in_any_tab(shared):
    lines = (shared / "cases/imports/labelled_ooc.jsonl").read_text().splitlines()
    rows = [(r["tab"], r["author"], r["text"], r["character"]) for r in map(json.loads, lines)]
    for story in (rows[:2], rows[2:]):
        assert cast(*story) == [("s:1", "Sulan Roe", "x", "s:1")]
    chatter, _ = casting(("ooc", "x", "Back on Monday.", "Sulan Roe"))
    assert chatter.characters.is_empty()
