import random

import polars as pl
import pytest

from pipeline.privacy.leaks import LeakSearch
from pipeline.privacy.masking import anonymise, anonymise_stories
from warehouse import raw
from warehouse.home import Home
from warehouse.members.names import stands_for_many
from warehouse.members.secret import pseudonym, pseudonym_key

KEY = b"k" * 32
DISTINCT = [
    *("Lady Ash99", "Night Owl 77", "moth-77", "Mr.Fox42", "KT1999", "99problems", "J4ck5on"),
    *("Zoë_77", "XxWolfxX", "_lark77_", "xX_Dragon99", "DarkRaven", "brisk_otter", "~Wren~"),
    *("Sh@dow", "Dr.Newt", "Волк77", "Heron 99", "The 13th Crow", "[GM]Tern", "DJWolf"),
]
# Handles of members of other games, which this game's fiction has for names and figures.
AMBIGUOUS = ["MacLeod", "Unit_7", "HK-47", "Agent 47", "Red 5", "d20", "Raven", "LightSaber"]
OTHERS = [*DISTINCT, *AMBIGUOUS, "Night Owl", "wolf13", "rope-20", "BlackBird", "~Master~"]


def stories(title="moth77 x @Lady Ash", story_id="s:1", tags=(), url=None):
    row = (story_id, title, list(tags), "s:gm", "Lady Ash", url)
    frame = pl.DataFrame([row], raw.STORY_CONTENT, orient="row")
    return frame.with_columns(handles=pl.lit(OTHERS))


def posts(*rows):
    usual = {"story_id": "s:1", "tab": "ic", "position": 0, "spans": [], "author": "moth77"}
    rows = [usual | ({"text": row} if isinstance(row, str) else row) for row in rows]
    return pl.DataFrame([{"author_key": row["author"]} | row for row in rows], raw.POST_CONTENT)


def released(*rows):
    return anonymise(posts(*rows), stories(), KEY)


def span(kind, text, part, member=None):
    start = text.index(part)
    return {"kind": kind, "start": start, "end": start + len(part), "member": member}


def test_a_handle_of_any_shape_is_masked_whichever_game_it_is_from():
    frames = ("{}", "Thanks, {}!", "({}'s turn)", "ask {} and\n{}.", "@{} hi", "*{}*", "a/{}/b")
    cases = [(frame, handle) for frame in frames for handle in DISTINCT]
    texts = released(*(frame.replace("{}", handle) for frame, handle in cases))["text"]
    for (frame, handle), text in zip(cases, texts, strict=True):
        assert text.replace("@@", "@") == frame.replace("@", "").replace("{}", "@member"), handle


MASKED = {
    "lady ash99, NIGHT OWL 77, zoe_77, LadyAsh99, lark77": "@member, " * 4 + "@member",
    "Ask darkraven or XXWOLFXX; _moth77_ knows": "Ask @member or @member; _@member_ knows",
    "See http://f.example/topics/1-dark-ravens-keep": "See http://f.example/topics/1-@member-keep",
    "hi @stranger, @lady ash's turn, @Night Owl too": "hi @member, @member's turn, @member too",
    "Mail ana.roe+rp@mail.example.co.uk.": "Mail [email].",
    "ana (at) example (dot) com, or ana at gmail dot com": "[email], or [email]",
    "Mail zed at Yahoo.com or Zed At Gmail Dot Com.": "Mail [email] or [email].",
    "zed[at]example.org, zed @ example . org, zed@gmail": "[email], [email], [email]",
    "zed dot quill at example dot co dot uk": "[email]",
    "(555) 867-5309, 555.867.5309 or 1-555-867-5309": "[phone], [phone] or [phone]",
    "+44 20 7946 0958, +1 (555) 867-5309, +15558675309": "[phone], [phone], [phone]",
    "07700 900123 / 06 12 34 56 78 / 5558675309": "[phone] / [phone] / [phone]",
    "+33 6 12 34 56 78, or 555 867 5309, or (020) 7946 0958": "[phone], or [phone], or [phone]",
    "Call me on 867-5309. Cell: 555 867 5309": "Call me on [phone]. Cell: [phone]",
    "Add Moth#1234, Zed Quill#4821 or zed.q#0007": "Add @member, @member or @member",
    "<@123456789012345678> [USER=5120]Zed[/USER] [MENTION=5120]": "@member @member @member",
    "Skype: zed.quill, and my Discord is zedq_7.": "Skype: @member, and my Discord is @member.",
    "[quote=Someone] left open": "[quote] left open",
    "See roleplayerguild.com/users/some-one.": "See roleplayerguild.com/users/member.",
    "[Quillon](https://f.example/members/quillon.5/)": "[@member](https://f.example/members/member/)",
    "[mention]Zed[/mention], u/zedq, https://twitter.com/zedq, 555-867-5309x12": (
        "@member, u/member, https://twitter.com/member, [phone]x12"
    ),
    "[url=https://f.example/users/zed]Zed[/url]": "[url=https://f.example/users/member]@member[/url]",
    "ZoÃ«_77 wrote it": "@member wrote it",
}
FICTION = [
    "Lady Ash met Unit_7, HK-47, Agent 47 and MacLeod at dawn @ the gate. F@ck.",
    "Red 5 rolled a d20 and 2d6+3 @ +7. Raven, a night owl, saw a brisk otter and a dark raven.",
    "She lit a lightsaber, and with lightsaber held high she chased the blackbird. Wolf 13/20.",
    "MAster, I have rope 20 and Rope 20. It beeped: 01100001 01101100 0110000101101100.",
    "Coordinates 045 123 7788, unit TK-421-555-1234, and you/they see the [user] prompt.",
    "From 1914-1918 it cost 1,200,000 or 1000000000 coins, at 100-1000 a day.",
    "Born 01.02.1999 or 2016-03-21 14:05, 6'5, STR +2, rolls 12 14 10 15 13.",
    "The cell held 100-1000 prisoners. The number of ships was 250-1500. Call 100-1000 men.",
    "Stats: 120 100 1500\nHP/MP/XP: 320 245 1533\nArray: 08 10 12 14 15\n09 11 13 15 17",
    "Rolls: +3 12 15 18 20\n+10 12 15 18 20 14\nGold +1 000 000 000\nRange 250-500-1000",
    "Watches at 0800 1200 1600. Bounty: 2457812345 credits. Table: 01-20 21-40 41-60.",
    "Subject#0042 woke up. Test Subject#1138 and Golem#0007 did not. @everyone, Reflex @DC15.",
    "He stared at the dot com boom. She laughed at failed dot com firms. Look at Yahoo.com.",
    "I rolled at dice.example.com. Aim: +2. Discord: strife. Pick the users/members/guests.",
]


def test_what_points_to_a_person_is_masked():
    assert dict(zip(MASKED, released(*MASKED)["text"], strict=True)) == MASKED


def test_fiction_is_left_alone():
    assert released(*FICTION)["text"].to_list() == FICTION


def test_a_character_that_bears_a_handle_gets_a_made_up_name_outside_table_talk():
    rows = [
        {"tab": "char", "text": "Name: moth77\nAlias: brisk_otter"},
        {"tab": "char", "author": "Bo", "text": "Name: Duncan MacLeod"},
        {
            "author": "MacLeod",
            "character": "DarkRaven",
            "text": "moth77 met MacLeod and DarkRaven.",
        },
        {"tab": "ooc", "text": "moth77 is away."},
        *[{"author": "KT1999", "text": "KT1999 waved."}] * 3,
    ]
    frame = released(*rows)
    assert frame["text"].to_list()[:5] == [
        "Name: Namesake1\nAlias: @member",
        "Name: Duncan MacLeod",
        "Namesake1 met MacLeod and Namesake2.",
        "@member is away.",
        "Namesake3 waved.",
    ]
    assert frame["character"][2] == "Namesake2"
    assert released({"author": "HK-47", "text": "Hi."}, "Over to HK-47.")["text"][1] == (
        "Over to @member."
    )


def test_spans_follow_the_masked_text_and_own_text_blanks_the_words_of_others():
    text = "IÂ´d say Hi Al a@b.org\nByeMine, softly.Old hidden"
    spans = [
        span("quote", text, "Hi Al a@b.org\nBye", "Bo"),
        span("mention", text, "Al", "Al"),
        span("emphasis", text, "softly"),
        span("quote", text, "Old", "Moth77"),
        span("spoiler", text, "hidden"),
    ]
    [row] = released({"text": text, "spans": spans}).to_dicts()
    assert row["text"] == "I´d say \nHi @member [email]\nBye\nMine, softly.Old hidden"
    assert row["own_text"] == "I´d say " + "\n" * 24 + "Mine, softly.Old hidden"
    found = {
        name: [row["text"][place["start"] : place["end"]].strip() for place in row[name]]
        for name in ("quotes", "spoilers", "emphases")
    }
    assert found == {
        "quotes": ["Hi @member [email]\nBye", "Old"],
        "spoilers": ["hidden"],
        "emphases": ["softly"],
    }


def test_names_that_stand_for_many_are_marked_and_keep_their_pseudonym():
    many = ["Anonymous", "guest", "Deleted User", "[deleted]", "Deleted Account", "Deleted User 1f"]
    one = ["Guest of Honour", "Anonymouse", "Deleter", "Ash"]
    assert list(filter(stands_for_many, many + one)) == many
    frame = released(*({"author": name, "text": "Hi."} for name in many + one))
    assert frame["shared_author"].to_list() == [True] * len(many) + [False] * len(one)
    assert frame["author_id"][0] == pseudonym(KEY, "Anonymous")


def test_every_string_of_a_story_is_masked_and_its_posts_keep_to_it():
    url = "https://forum.example/topics/12-moth77s-keep/ooc"
    story = stories("The Keep", "s:moth77-keep", ["GM moth77", "zed@example.org", "Horror"], url)
    ids = {"story_id": "s:moth77-keep", "post_id": "s:moth77-keep-ic-0"}
    rows = posts(
        ids | {"text": "Hi.", "url": url},
        ids | {"text": "Rules.", "position": -1, "author": None, "url": "http://x/Zo%C3%AB_77/1"},
    )
    [masked] = anonymise_stories(story, rows, KEY).to_dicts()
    first, zeroth = anonymise(rows, story, KEY).to_dicts()
    assert masked["tags"] == ["GM @member", "[email]", "Horror"]
    assert masked["url"] == first["url"] == "https://forum.example/topics/12/ooc"
    assert "moth" not in masked["story_id"] and masked["story_id"] == first["story_id"]
    assert first["post_id"] == masked["story_id"] + "-ic-0" and zeroth["url"] is None
    assert masked["author_id"] == zeroth["author_id"] == pseudonym(KEY, "s:gm")

    story = stories(url="http://x/topics/1-a-lady-ash")
    [masked] = anonymise_stories(story, posts("Hi."), KEY).to_dicts()
    assert (masked["title"], masked["url"]) == ("@member x @member", "http://x/topics/1")


def test_pseudonyms_last_in_a_home_and_differ_between_homes(home, tmp_path):
    keys = [pseudonym_key(each) for each in (home, home, Home(tmp_path / "other"))]
    assert pseudonym(keys[0], "a") == pseudonym(keys[1], "a") != pseudonym(keys[2], "a")
    assert (home.state / "secret.key").stat().st_mode & 0o077 == 0


def test_the_leak_search_names_each_column_that_leaks():
    search = LeakSearch(OTHERS)
    assert search.count(posts("x")).keys() == {"author", "author_key", "spans"}
    rows = {
        "author_id": ["moth77", pseudonym(KEY, "a"), None],
        "story_id": ["s:KT1999-game", "s:1", "s:2"],
        "text": ["Hi @moth", "a@b.org", "On 555-867-5309."],
        "title": ["Night Owl 77's", "Night Owl and MacLeod", "@member"],
        "tags": [["a", "by Zoë_77"], [], None],
    }
    assert search.count(pl.DataFrame(rows)) == dict.fromkeys(rows, 1) | {"text": 3}


PIECES = [*DISTINCT, *"@é\n _.,-+(#=/1", ".com", "a", " at ", "555-867-5309", "+15558675309"]


def test_any_text_passes_the_leak_search():
    choose = random.Random(0).choices
    texts = ["".join(choose(PIECES, k=1 + number % 7)) for number in range(1_500)]
    frame = released(*texts)
    assert LeakSearch(OTHERS).count(frame) == {}
    assert frame["text"].equals(frame["own_text"])


@pytest.mark.parametrize("piece", ["a", "1", "a@", "a.", "1 ", "a at ", "moth77_", "@a ", "[a]("])
def test_a_long_run_of_one_piece_is_masked_in_bounded_work(piece):
    assert released(piece * 1_000 + " moth77 a@b.org 555-867-5309")["text"][0].endswith("[phone]")
