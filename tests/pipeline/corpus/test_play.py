"""Characters found in play. All text here is model-written."""

from datetime import datetime, timedelta

import polars as pl
import pytest

from benchmarks.corpus.building import table
from tests.pipeline.corpus.games import actions_by_name, frame, release_of, sheet
from warehouse.home import Home

DEEDS = ["opens the gate", "lights a torch", "waits by the well", "draws a blade", "climbs up"]


def posts(author, *names):
    return [(author, f"{name} {DEEDS[n % 5]}.") for n, name in enumerate(names)]


MASTER = [
    ("gm", "Osk bars the door. Ana stumbles. The wind howls."),
    ("gm", "Ana hears a click. You smell smoke."),
    ("gm", "Velm laughs. Ana is cornered. Tull draws a knife."),
    ("gm", "Osk runs. Tull follows."),
]
# Each game's posts, and the names of each author's characters.
GAMES = {
    "a game master's figures": ([*MASTER, *posts("ann", *["Ana"] * 3)], {"ann": ["Ana"]}),
    "a single post": (posts("ann", "Ana"), {"ann": ["Ana"]}),
    "another player's character": (
        [*posts("ann", *["Ana"] * 4), *posts("bob", "Borin", "Ana", "Borin", "Borin")],
        {"ann": ["Ana"], "bob": ["Borin"]},
    ),
    "two at once": (posts("ann", *["Ana", "Borin"] * 3), {"ann": ["Ana", "Borin"]}),
    "a replacement": (posts("ann", *["Ana"] * 9, *["Borin"] * 3), {"ann": ["Ana", "Borin"]}),
    "a passer-by": (posts("ann", *["Ana"] * 4, "Borin", *["Ana"] * 4), {"ann": ["Ana"]}),
    "nicknames and slips": (
        posts("ann", "Dexter", "Dex", "Dex", "Detxer", "Dexter", "Dex"),
        {"ann": ["Dexter"]},
    ),
    "first name and surname": (
        posts("ann", "Ilsa Varn", "Varn", "Ilsa", "Varn", "Captain Varn", "Ilsa"),
        {"ann": ["Ilsa Varn"]},
    ),
    "an assumed name": (
        [
            *posts("ann", *["Ilsa"] * 4),
            ("ann", 'Ilsa bows. "Call me Tamsin."'),
            *posts("ann", *["Tamsin"] * 3),
        ],
        {"ann": ["Ilsa"]},
    ),
    "a handover": (
        [*posts("ann", *["Ana"] * 5), *posts("bob", *["Ana"] * 4)],
        {"ann": ["Ana"]},
    ),
    "many people under one name": (
        [*posts("Deleted User", *["Ana", "Borin", "Cael"] * 3), ("Deleted User", "Osk waves.")],
        {"Deleted User": ["Ana", "Borin", "Cael"]},
    ),
    "a title for a name": (posts("ann", "Doc", "Doc"), {"ann": ["Doc"]}),
    "a figure that the game master speaks for": (
        [("gm", f'"{word}," Osk says. The wind howls. You wait.') for word in ("Go", "No", "Now")]
        + [("ann", f"He {deed}.") for deed in DEEDS]
        + [("ann", "Osk is right. He nods.")] * 2,
        {"ann": ["Unnamed"]},
    ),
    "stray capitals": (
        [*posts("ann", "Ilsa"), ("ann", "Ilsa Follows Borin inside.")],
        {"ann": ["Ilsa"]},
    ),
    "only rolls": ([("ann", "Ilsa waves."), *[("ann", "Perception +7")] * 3], {"ann": ["Ilsa"]}),
    "a word for a name": (posts("ann", "Raven", "Raven", "Raven"), {"ann": ["Raven"]}),
    "weather": ([("gm", "Rain falls. Smoke rises."), ("gm", "Rain drums on the roof.")], {}),
    "a header": (
        [("ann", f"Ilsa Varn\nShe {deed}.") for deed in DEEDS],
        {"ann": ["Ilsa Varn"]},
    ),
    "an introduction": (
        [("ann", 'I bow low. "My name is Tamsin."'), ("ann", "I sit down.")],
        {"ann": ["Tamsin"]},
    ),
    "no name at all": (
        [("ann", "I open the gate."), ("ann", "I light a torch."), ("ann", "I wait.")],
        {"ann": ["Unnamed"]},
    ),
    "only table talk": ([("ann", "Sorry guys, I will post tomorrow.")] * 3, {}),
}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    rows = [(game, "ic", *post) for game, (listed, _) in GAMES.items() for post in listed]
    return release_of(Home(tmp_path_factory.mktemp("home")), rows)


@pytest.mark.parametrize("game", GAMES)
def test_whom_each_writer_plays(release, game):
    listed, wanted = GAMES[game]
    told = table(release, "posts").filter(story_id=f"import:{game}").sort("position")
    authors = dict(zip(told["author_id"], (author for author, _ in listed), strict=True))
    cast = table(release, "characters").filter(story_id=f"import:{game}")
    found = {}
    for author_id, name in cast.select("author_id", "name").rows():
        found.setdefault(authors[author_id], []).append(name)
    assert found == wanted
    assert set(cast["evidence"]) <= {"play"} and cast["post_id"].null_count() == cast.height


def test_every_name_of_a_character_is_ent(release):
    assert len(actions_by_name(release)["Dexter"]) == 1  # the others are too short to keep
    dexter = table(release, "characters").filter(name="Dexter")
    assert set(dexter["aliases"][0]) == {"Dex", "Detxer"}
    acts = table(release, "segments").filter(story_id="import:nicknames and slips")
    assert acts["character_id"].to_list() == dexter["character_id"].to_list() * 6


def test_play_and_sheets_check_each_other(home):
    rows = [
        (1, "char", "ann", sheet("Ilsabet Varn")),
        (1, "char", "bob", sheet("Unit 9", "Its crew calls it a friend, and Rusty suits it.")),
        (1, "char", "cat", sheet("Cael")),
        *((1, "ic", *post) for post in posts("ann", *["Ilsa"] * 3) + posts("bob", *["Rusty"] * 3)),
        *((1, "ic", *post) for post in posts("cat", *["Dorn"] * 3)),
        (1, "ic", "cat", "Nods and sits down."),
    ]
    release = release_of(home, rows, corpus={"min_tokens": 1, "action_rule": "subject"})
    cast = table(release, "characters").select("name", "evidence").rows()
    assert cast == [
        ("Ilsabet Varn", "sheet"),
        ("Unit 9", "sheet"),
        ("Cael", "sheet"),
        ("Dorn", "play"),
    ]
    counts = {name: len(deeds) for name, deeds in actions_by_name(release).items()}
    assert counts == {"Ilsabet Varn": 3, "Unit 9": 3, "Dorn": 4}


def test_an_imports_character_counts_in_any_tab_and_with_no_sheet(home):
    rows = [
        (1, "ooc", "ann", sheet("Bank Account"), "Sulan Roe"),
        (1, "ic", "ann", "Sulan opens the heavy door.", "Sulan Roe"),
        (1, "ic", "bob", "Good evening, all of you.", "Borin"),
        (1, "ic", "bob", '"Out of my way."', "Guard"),
        (1, "ic", "cat", '"Then we are agreed."', "borin"),
        (1, "ooc", "dan", "brb", "Tull"),
    ]
    labelled = frame([row[:4] for row in rows]).with_columns(
        character=pl.Series([r[4] for r in rows])
    )
    release = release_of(home, labelled)
    cast = table(release, "characters")
    assert sorted(cast.select("name", "evidence", pl.col("post_id").is_not_null()).rows()) == [
        ("Borin", "import", False),
        ("Guard", "import", False),
        ("Sulan Roe", "import", True),
        ("Tull", "import", False),
    ]
    owners = table(release, "segments").join(cast, on="character_id", maintain_order="left")
    assert owners.select("kind", "name").rows() == [
        ("action", "Sulan Roe"),
        ("speech", "Borin"),
        ("speech", "Guard"),
        ("speech", "Borin"),
    ]


def test_ids_stay_as_a_game_grows(tmp_path):
    rows = [(1, "ic", *post) for post in posts("ann", "Dex", "Dex") + posts("bob", "Ana", "Ana")]
    later = [(1, "ic", *post) for post in posts("ann", *["Dexter Vale"] * 5) + posts("cat", "Cael")]
    rows += [(1, "ic", "dan", 'I bow. "My name is Kessa."')]
    later += [(1, "char", "bob", sheet("Ana Roe")), (1, "char", "dan", sheet("Kessa Thorn"))]
    days = [datetime(2020, 1, 1) + timedelta(day) for day in range(len(rows + later))]
    grown = frame(rows + later).with_columns(posted_at=pl.Series(days))
    before, after = (
        dict(
            table(release_of(Home(tmp_path / name), told), "characters")[
                "character_id", "name"
            ].rows()
        )
        for name, told in (("before", grown.head(len(rows))), ("after", grown))
    )
    assert before == {"import:1#dex": "Dex", "import:1#ana": "Ana", "import:1#kessa": "Kessa"}
    assert after == {
        "import:1#dex": "Dexter Vale",
        "import:1#ana": "Ana Roe",
        "import:1#cael": "Cael",
        "import:1#kessa": "Kessa Thorn",
    }
