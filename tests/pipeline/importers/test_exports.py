import json
import random
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest

from benchmarks.importing.exports import (
    Said,
    discord_user,
    telegram_chat,
    write_discord_csv,
    write_discord_json,
    write_telegram,
)
from pipeline.importers import ImportReport, import_files, spool
from pipeline.importers.threads import batches
from tests.conftest import missing
from tests.releases import build
from warehouse import open_release, raw
from warehouse.errors import InputError
from warehouse.home import Home

CHATS = [write_discord_json, write_discord_csv, write_telegram]
SHEET = [Said(-60, "wren77", "Name: Mira Voss\nAge: 30\nPersonality: She is brave and kind.")]
PLAY = [
    Said(0, "wren77", "Mira held the rope with both hands."),
    Said(1, "wren77", "!roll 1d20"),
    Said(1.5, "Avrae", "1d20 (14) = 14", is_proxy=True),
    Said(2, "wren77", '"Hold on," Mira said.'),
    Said(3, "ash_9", "The bridge swayed in the wind."),
    Said(4, "wren77", ""),
    Said(30, "ash_9", "Night fell over the river."),
]
TURNS = [
    Said(0, "wren77", 'Mira held the rope with both hands.\n"Hold on," Mira said.'),
    PLAY[4],
    PLAY[6],
]


def posts(home, *columns):
    stored = raw.posts_table(home, "import").scan().sort("story_id", "tab", "position")
    return stored.select(columns).collect().rows()


def corpus(home):
    """The release's story, without its ids."""
    build(home)
    [story] = open_release(home.root).stories()
    return (
        [(p.tab, p.position, p.posted_at, p.text) for t in ("char", "ic") for p in story.posts(t)],
        [(c.name, [action.tokens for action in c.actions()]) for c in story.characters()],
    )


@pytest.fixture(scope="module")
def clean_corpus(tmp_path_factory):
    home, path = Home(tmp_path_factory.mktemp("clean")), tmp_path_factory.mktemp("in") / "a.parquet"
    rows = [
        {"story_id": 1, "tab": tab, "author": s.author, "text": s.text, "posted_at": s.time}
        for tab, said in (("char", SHEET), ("ic", TURNS))
        for s in said
    ]
    pl.DataFrame(rows).write_parquet(path)
    import_files(home, [path])
    found = corpus(home)
    assert [name for name, actions in found[1] if actions] == ["Mira Voss"]
    return found


@pytest.mark.parametrize("write", CHATS)
def test_a_chat_gives_the_corpus_of_a_clean_table(home, tmp_path, clean_corpus, write):
    import_files(home, [write(tmp_path, SHEET, "character-sheets"), write(tmp_path, PLAY)])
    assert corpus(home) == clean_corpus


def test_forum_dls_own_writer_gives_the_corpus_of_a_clean_table(home, tmp_path, clean_corpus):
    if not find_spec("forum_dl"):
        missing("forum-dl (pip install --no-deps forum-dl)")

    def thread(title, said):
        return {
            "title": title,
            "posts": [
                {
                    "id": int(s.minute) + 100,
                    "author": f"<span>{s.author}</span>",
                    "creation_time": s.time.isoformat(),
                    "content": s.text.replace('"', "&quot;").replace("\n", "<br/>\n"),
                }
                for s in said
            ],
        }

    def download(turns):
        threads = {
            "7": thread("Rope &amp; River (CS)", SHEET),
            "8": thread("Rope &amp; River", turns),
        }
        program = [
            sys.executable,
            Path(__file__).with_name("write_forum_dl.py"),
            tmp_path / "a.jsonl",
        ]
        subprocess.run(program, input=json.dumps(threads), text=True, check=True)
        return import_files(home, [tmp_path / "a.jsonl"])

    download(TURNS[:2])
    counts = download(TURNS)
    assert (counts["added"], counts["unchanged"]) == (1, 3)
    assert corpus(home) == clean_corpus
    assert raw.snapshot(home).stories().select("story_id", "title").collect().rows() == [
        ("import:forum.example:8", "Rope & River")
    ]
    assert posts(home, "post_id", "author")[0] == ("import:forum.example:40", "wren77")


@pytest.mark.parametrize("write", [write_discord_json, write_discord_csv])
def test_a_proxys_name_is_the_character(home, tmp_path, write):
    said = [
        Said(0, "wren77", "m: Mira waves to the guard."),
        Said(0.1, "Mira Voss | wren77", "Mira waves to the guard.", is_proxy=True),
        Said(1, "Gear Bot", "*The robot whirs.*", is_proxy=True),
        Said(2, "ash_9", "Pinned a message.", extra={"type": "ChannelPinnedMessage"}),
    ]
    import_files(home, [write(tmp_path, said)])
    assert posts(home, "character", "author_key", "text") == [
        ("Mira Voss", "import:proxy/mira voss", "Mira waves to the guard."),
        ("Gear Bot", "import:proxy/gear bot", "The robot whirs."),
    ]


def test_a_turn_keeps_its_spans_and_counts_of_reactions(home, tmp_path):
    liked = {"reactions": [{"emoji": {"name": "👍"}, "count": 2, "users": [discord_user("fan_1")]}]}
    author = {"author": discord_user("wren77", "555000111", nickname="Little Wren")}
    mentions = {"mentions": [discord_user("ash_9", nickname="Lady Ash")]}
    dice = {"author": discord_user("Fate", isBot=True, discriminator="4821")}
    said = [
        Said(0, "", "**Zoë** *ran*.", extra=liked | author),
        Said(0.5, "", "You rolled well.", extra=dice),
        Said(1, "", "@Lady Ash, <@123456789012345678> a@b.org", extra=liked | author | mentions),
    ]
    import_files(home, [write_discord_json(tmp_path, said)])
    [(text, spans, *rest)] = posts(home, "text", "spans", "reactions", "author_key", "aliases")
    assert text == "Zoë ran.\n@Lady Ash, @member a@b.org"
    assert [(s["kind"], text[s["start"] : s["end"]], s["member"]) for s in spans] == [
        ("emphasis", "ran", None),
        ("mention", "@Lady Ash", "ash_9"),
    ]
    assert rest == [[{"kind": "👍", "count": 4}], "import:discord/555000111", ["Little Wren"]]
    assert "fan_1" not in str(posts(home, *raw.POSTS))


def test_a_telegram_accounts_topics_formatting_and_private_chats(home, tmp_path):
    topic = {"type": "service", "action": "topic_created", "title": "OOC"}
    styled = ["1 < 2 ", {"type": "italic", "text": "waves"}, {"type": "mention", "text": "@ash_9"}]
    group = [
        Said(0, "wren77", "", extra=topic),
        Said(1, "wren77", "Hello.", extra={"reply_to_message_id": 1}),
        Said(2, "ash_9", "Hi.", extra={"reply_to_message_id": 11}),
        Said(3, "wren77", styled),
    ]
    private = telegram_chat(PLAY[:1], "Lady Ash", type="personal_chat", id=700123456)
    account = {"about": "", "contacts": {"list": [{}]}}
    chats = {"chats": {"about": "", "list": [telegram_chat(group), private]}}
    (tmp_path / "result.json").write_text(json.dumps(account | chats))
    assert import_files(home, [tmp_path])["stories"] == 2
    assert {("ooc", "Hello."), ("ooc", "Hi.")} < set(posts(home, "tab", "text"))
    [spans] = [spans for text, spans in posts(home, "text", "spans") if text == "1 < 2 waves@ash_9"]
    assert [(span["kind"], span["start"]) for span in spans] == [("emphasis", 6), ("mention", 11)]
    stored = str(posts(home, *raw.POSTS)) + str(raw.snapshot(home).stories().collect().rows())
    assert "700123456" not in stored and "Lady Ash" not in stored


@pytest.mark.parametrize("write", CHATS)
def test_overlapping_exports_add_up_to_one(tmp_path, monkeypatch, write):
    monkeypatch.setattr(batches, "BATCH_ROWS", 9)
    dice = random.Random(CHATS.index(write))
    minutes = sorted(dice.sample(range(120), 40))
    said = [Said(minute, dice.choice("aab"), f"*Words* {minute}.") for minute in minutes]
    whole, pieces = Home(tmp_path / "whole"), Home(tmp_path / "pieces")
    import_files(whole, [write(tmp_path, said)])
    monkeypatch.setattr(spool, "GROUP_ROWS", 9)
    for start, end in [(0, 9), (9, 17), (12, 30), (3, 14), (28, 40)]:
        import_files(pieces, [write(tmp_path, said[start:end])])
    columns = raw.POST_CONTENT.names()
    assert posts(pieces, *columns) == posts(whole, *columns)
    before = raw.posts_table(pieces, "import").files()
    counts = import_files(pieces, [write(tmp_path, said)])
    assert counts["unchanged"] == counts["posts"] == len(posts(whole, "text"))
    assert raw.posts_table(pieces, "import").files() == before


def test_earlier_messages_come_first_and_the_latest_edit_wins(home, tmp_path):
    edited = Said(30, "ash_9", "Dawn came.", extra={"timestampEdited": "2024-04-01T00:00:00+00:00"})
    import_files(home, [write_discord_json(tmp_path, PLAY[4:])])
    counts = import_files(home, [write_discord_json(tmp_path, [*PLAY[:6], edited])])
    assert [counts[name] for name in ("added", "replaced", "unchanged")] == [1, 1, 1]
    import_files(home, [write_discord_json(tmp_path, PLAY), write_discord_csv(tmp_path, PLAY)])
    assert posts(home, "position", "text") == list(
        enumerate([TURNS[0].text, PLAY[4].text, "Dawn came."])
    )


def test_stretches_keep_long_turns_and_messages_of_one_moment(home, tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "GROUP_ROWS", 64)
    said = [Said(number // 7, "wren77", f"Line {number}.") for number in range(250)]
    for part in (said[:130], said):
        import_files(home, [write_discord_csv(tmp_path, part)])
    lines = [text.split("\n") for (text,) in posts(home, "text")]
    assert list(map(len, lines)) == [100, 100, 50]
    assert [line for turn in lines for line in turn] == [each.text for each in said]


def test_a_renamed_csv_is_known_by_its_messages(home, tmp_path):
    other = [Said(0, "wren77", "Elsewhere, at the same time.")]
    files = [
        write_discord_csv(tmp_path, said).rename(tmp_path / f"{name}.csv")
        for name, said in {
            "may": PLAY[:4],
            "june": PLAY[:5],
            "july": PLAY[3:],
            "inn": other,
        }.items()
    ]
    import_files(home, files[:2])
    assert import_files(home, files[2:])["stories"] == 2
    assert sorted(posts(home, "text")) == sorted((said.text,) for said in TURNS + other)


def decided(home, folder, channels, **options):
    """The channels of each story, each with its tab."""
    report, games = ImportReport(), {}
    files = [write_discord_json(folder, PLAY[:1], *reversed(name.split("/"))) for name in channels]
    import_files(home, files, report=report, **options)
    for thread in report.threads:
        games.setdefault(thread["story_id"], []).append(f"{thread['name']}={thread['tab']}")
    return sorted(" ".join(threads) for threads in games.values())


@pytest.mark.parametrize(
    ("channels", "games"),
    [
        ("A/inn A/general-store A/cast-iron", ["cast-iron=ic", "general-store=ic", "inn=ic"]),
        ("A/inn A/🎲┃ooc-chat Info/general", ["inn=ic 🎲┃ooc-chat=ooc general=ooc"]),
        (
            "A/inn A/road Info/character-sheets A/ooc",
            ["inn=ic road=ic character-sheets=char ooc=ooc"],
        ),
        ("A/inn A/bios B/ship B/characters", ["inn=ic bios=char", "ship=ic characters=char"]),
        (
            "A/keep-ic A/ship A/keep-ooc B/ship-cs",
            ["keep-ic=ic keep-ooc=ooc", "ship=ic ship-cs=char"],
        ),
        ("A/Keep_RP A/inn A/Keep_Characters", ["Keep_RP=ic Keep_Characters=char", "inn=ic"]),
        ("A/inn A/moon-ooc", ["inn=ic", "moon-ooc=ooc"]),
        ("A/inn character-sheets/Mira", ["inn=ic Mira=char"]),
    ],
)
def test_names_decide_tabs_and_games(home, tmp_path, channels, games):
    assert decided(home, tmp_path, channels.split()) == games


def test_a_later_import_finds_its_game_and_options_move_threads(home, tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "GROUP_ROWS", 1)
    decided(home, tmp_path, ["A/character-sheets"])
    decided(home, tmp_path, ["A/inn"])
    assert raw.snapshot(home).stories().collect()["title"].to_list() == ["inn"]
    decided(home, tmp_path, ["B/lounge", "B/spam"], tabs={"#Lounge": "ooc", "sp*": "skip"})
    decided(home, tmp_path, ["B/lounge"])
    assert len(set(posts(home, "story_id"))) == 1
    decided(home, tmp_path, ["A/inn", "A/road"], games={"a": "Keep"})
    assert posts(home, "story_id", "tab", "position")[-2:] == [
        ("import:Keep", "ic", n) for n in (0, 1)
    ]
    with pytest.raises(InputError, match="No thread's name matches 'inn'"):
        decided(home, tmp_path, ["A/road"], tabs={"inn": "ooc"})


def test_talk_that_was_taken_for_play_joins_its_game_once_it_is_moved(home, tmp_path):
    channels = ["A/inn", "A/lounge", "A/ooc"]
    assert decided(home, tmp_path, channels) == ["inn=ic", "lounge=ic", "ooc=ooc"]
    assert decided(home, tmp_path, channels, tabs={"lounge": "ooc"}) == [
        "inn=ic lounge=ooc ooc=ooc"
    ]
    assert len(set(posts(home, "story_id"))) == 1
    assert raw.snapshot(home).stories().collect()["title"].to_list() == ["inn"]


def test_the_command_prints_what_it_decided(rpg, tmp_path):
    files = [write_discord_json(tmp_path, PLAY, name) for name in ("tavern", "lounge")]
    lines = rpg("import", *files, "--tab", "lounge=ooc", "--game", "Keep").stdout.splitlines()
    assert lines[0].endswith("4 messages. Left out: dice and bots 2, no text 1.")
    assert [line.split() for line in lines[3:5]] == [
        ["tavern", "ic", "import:Keep"],
        ["lounge", "ooc", "import:Keep"],
    ]


@pytest.mark.parametrize("write", CHATS)
def test_a_cut_off_export_imports_nothing(home, tmp_path, write):
    good, cut = write(tmp_path, SHEET, "bios"), write(tmp_path, PLAY)
    cut.write_bytes(cut.read_bytes().partition(b"over the river")[0])
    with pytest.raises(InputError, match=r"line \d+: .*cut off"):
        import_files(home, [good, cut])
    assert not home.raw.exists() and not list(home.cache.iterdir())


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"author": {}}, "writes a 'name'"),
        ({"author": "wren77"}, "is not as DiscordChatExporter writes it"),
        ({"content": 7}, "is not as DiscordChatExporter writes it"),
        ({"id": "\ud800"}, "half of a surrogate pair"),
        ({"timestamp": "soon"}, "posted_at is not a date"),
    ],
)
def test_a_wrong_message_is_named_by_its_line(home, tmp_path, extra, message):
    path = write_discord_json(tmp_path, PLAY)
    export = json.loads(path.read_text())
    export["messages"][4] |= extra
    path.write_text(json.dumps(export))
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        import_files(home, [path])


def test_the_tools_real_files(home, shared):
    counts = import_files(home, [shared / "cases/exports"])
    assert (counts["stories"], counts["posts"]) == (3, 15)
    assert ("Thomas", "@Adam delete this please") in posts(home, "author", "text")
