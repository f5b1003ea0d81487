import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.importers.bbcode import to_plain
from pipeline.privacy import anonymise, anonymise_stories, count_leaks
from pipeline.privacy.contacts import scrub
from pipeline.privacy.masking import pseudonym
from warehouse import raw
from warehouse.home import Home
from warehouse.members.secret import pseudonym_key

KEY = b"k" * 32
STORIES = pl.DataFrame(
    [("s:1", "moth77 x @Lady Ash", [], "s:gm", "Lady Ash", "http://x/topics/1-moth77-x-lady-ash")],
    raw.STORY_CONTENT,
    orient="row",
)


def raw_post(bbcode, author="moth77"):
    text, spans = to_plain(bbcode, lambda name: False)
    row = {"story_id": "s:1", "position": 0 if author else -1, "text": text, "spans": spans}
    return pl.DataFrame([row | {"author": author, "author_key": author}], raw.POST_CONTENT)


def released(bbcode, **options):
    return anonymise(raw_post(bbcode, **options), STORIES, KEY).row(0, named=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mail ana.roe+rp@mail.example.co.uk.", "Mail [email]."),
        ("ana (at) example (dot) com, or ana at gmail dot com", "[email], or [email]"),
        ("(555) 867-5309, 555.867.5309 or 1-555-867-5309", "[phone], [phone] or [phone]"),
        ("+44 20 7946 0958, +1 (555) 867-5309, +15558675309", "[phone], [phone], [phone]"),
        ("07700 900123 / 06 12 34 56 78 / 5558675309", "[phone] / [phone] / [phone]"),
        ("Call me on 867-5309.", "Call me on [phone]."),
        ("[@Old Name]hi @stranger, @lady ash's turn", "@member hi @member, @member's turn"),
        ("Thanks Moth77! Add Moth#1234", "Thanks @member! Add @member"),
        ("[quote=Someone] left open", "[quote] left open"),
        ("See roleplayerguild.com/users/some-one", "See roleplayerguild.com/users/member"),
    ],
)
def test_what_points_to_a_person_is_masked(text, expected):
    assert released(text)["text"] == expected


@pytest.mark.parametrize(
    "text",
    [
        "Lady Ash met Unit_7 and MacLeod at dawn @ the gate. F@ck.",
        "From 1914-1918 it cost 1,200,000 or 1000000000 coins, at 100-1000 a day.",
        "Born 01.02.1999 or 2016-03-21 14:05, 6'5, STR +2, rolls 12 14 10 15 13.",
    ],
)
def test_fiction_is_left_alone(text):
    assert released(text)["text"] == text


def test_own_text_blanks_others_words_in_place():
    row = released("[quote=@Bo]Hi [@Al] a@b.org\nBye[/quote]Mine[quote=@Moth77]Old[/quote]")
    assert row["text"] == "Hi @member [email]\nBye\nMine\nOld"
    assert row["own_text"] == "\n" * 23 + "Mine\nOld"


def test_a_0th_post_and_the_title_belong_to_the_game_master():
    [story] = anonymise_stories(STORIES, raw_post("x"), KEY).to_dicts()
    assert story["author_id"] == released("x", author=None)["author_id"] == pseudonym(KEY, "s:gm")
    assert (story["title"], story["url"]) == ("@member x @member", "http://x/topics/1")


def test_pseudonyms_last_in_a_home_and_differ_between_homes(home, tmp_path):
    keys = [pseudonym_key(each) for each in (home, home, Home(tmp_path / "other"))]
    assert pseudonym(keys[0], "a") == pseudonym(keys[1], "a") != pseudonym(keys[2], "a")
    assert (home.state / "secret.key").stat().st_mode & 0o077 == 0


def test_the_leak_check_can_fail():
    assert count_leaks(raw_post("x")) == 1
    assert count_leaks(pl.DataFrame({"author_id": ["moth77", pseudonym(KEY, "a"), None]})) == 1
    assert count_leaks(pl.DataFrame({"text": ["@moth", "a@b.org", "555-867-5309", "@member"]})) == 3


PIECES = [
    "[quote=@Bo]",
    "[/quote]",
    "[@Bo]",
    "@",
    "moth77",
    "é",
    "\n",
    " ",
    ".com",
    "555-867-5309",
    "+",
]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_passes_the_check_and_keeps_its_offsets(text):
    frame = anonymise(raw_post(text), STORIES, KEY)
    assert count_leaks(frame) == 0 and scrub(frame["text"]).equals(frame["text"])
    pairs = zip(frame["text"][0], frame["own_text"][0], strict=True)
    assert all(own in (shown, "\n") for shown, own in pairs)
