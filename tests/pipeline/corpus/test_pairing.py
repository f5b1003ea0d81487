import polars as pl

from benchmarks.corpus.building import table
from tests.pipeline.corpus.games import actions_by_name, frame, release_of, sheet

ONE = {"corpus": {"min_tokens": 1}}


def reasons(release):
    return dict(table(release, "dropped").select("post_id", "reason").drop_nulls().rows())


def test_each_sentence_goes_to_the_right_one_of_a_players_characters(home):
    rows = [
        (1, "char", "ann", sheet("Ana Roe") + "\n\n" + sheet("Ben Roe", "He is loud.")),
        (1, "char", "cat", sheet("Cal Roe")),
        (1, "char", "dan", sheet("Dee Cal")),
        (1, "ic", "ann", "Ana hid from Ben. Ben Roe sought Ana. Roe sighed. Cal waited."),
        (1, "ic", "ann", "Ben slept. Roe snored."),
        (1, "ic", "cat", "Roe frowned at Ana Roe."),
        (1, "ic", "dan", "Cal is not mine. Dee is."),
    ]
    release = release_of(home, rows, **ONE)
    assert actions_by_name(release) == {
        "Ana Roe": ["ENT hid from NAME"],
        "Ben Roe": ["ENT sought NAME", "ENT slept", "ENT snored"],
        "Cal Roe": ["ENT frowned at NAME"],
        "Dee Cal": ["ENT is"],
    }
    dropped = release.details["funnel"]["sentences"]["dropped"]
    assert (dropped["ambiguous_name"], dropped["other_character"]) == (1, 2)
    ana, ben = table(release, "descriptions")["tokens"].to_list()[:2]
    assert ["personality", "he", "is", "loud"] in ben and len(ana) == len(ben) == 2


def test_templates_chatter_reposts_and_quotes(home):
    rows = [
        (1, "char", "gm", "Use this:\nName:\nAge:\nHistory:"),
        (1, "char", "ann", "Reserved."),
        (1, "char", "ann", sheet("Ana Roe", "She is brave now.")),
        (1, "char", "gm", "[quote=@ann]" + sheet("Ana Roe") + "[/quote]\nAccepted."),
        (1, "ooc", "ann", sheet("Ana", "She was timid once.")),
        (1, "ooc", "bob", "Here is mine.\n" + sheet("Ben")),
        (1, "ooc", "bob", "Ben will be along later, sorry."),
        (1, "ic", "gm", "Ana heard a noise."),
        (1, "ic", "ann", "[quote=@bob]Ana tripped.[/quote]Ana stood up."),
        (1, "ic", "bob", "Ben laughed."),
    ]
    release = release_of(home, rows, **ONE)
    assert actions_by_name(release) == {"Ana Roe": ["ENT stood up"], "Ben": ["ENT laughed"]}
    assert table(release, "characters")["post_id"].to_list() == ["import:1char2", "import:1ooc1"]
    assert reasons(release) == {
        "import:1char0": "blank_template",
        "import:1char1": "not_a_sheet",
        "import:1char3": "not_a_sheet",
        "import:1ooc0": "repeated_sheet",
        "import:1ooc2": "out_of_character",
        "import:1ic0": "no_character",
    }
    assert release.details["funnel"]["sentences"]["dropped"]["quoted"] == 5
    assert "tripped" not in str(table(release, "pretraining")["tokens"].to_list())


def test_a_game_masters_list_of_sheets_belongs_to_those_who_play_them(home):
    rows = [
        (1, "char", "gm", "\n\n".join(map(sheet, ["Osric", "Ana Roe", "Ben Vell"]))),
        (1, "char", "ann", sheet("Ana Roe")),
        (1, "ic", "gm", "Osric knocked."),
        (1, "ic", "ann", "Ana woke."),
        (1, "ic", "bob", "Ben woke. Ben rose."),
    ]
    release = release_of(home, rows, **ONE)
    assert table(release, "characters")["author_id"].n_unique() == 3
    assert actions_by_name(release) == {
        "Osric": ["ENT knocked"],
        "Ana Roe": ["ENT woke"],
        "Ben Vell": ["ENT woke", "ENT rose"],
    }


def test_an_imports_character_column_outranks_the_sheet(home):
    rows = [
        (1, "char", "ann", "Iron Owl (Ana Roe) is a masked flier."),
        (1, "char", "ann", "A clerk who sells maps."),
        (1, "ic", "ann", "Roe landed. Iron Owl bowed. Ben stared."),
    ]
    posts = frame(rows).with_columns(character=pl.Series(["Iron Owl", "Ben", "Iron Owl"]))
    release = release_of(home, posts, **ONE)
    assert table(release, "characters")["name"].to_list() == ["Iron Owl", "Ben"]
    assert actions_by_name(release) == {"Iron Owl": ["ENT landed", "ENT bowed"]}


def test_two_who_share_a_name_field_each_keep_their_actions(home):
    rows = [
        (1, "char", "ann", sheet("Lio & Lia Marsh") + "\n" + sheet('Unknown. Goes by "Hope"')),
        (1, "ic", "ann", "Lio opened the heavy door. Lia paid the old innkeeper."),
        (1, "ic", "ann", "Hope loaded her rifle again."),
    ]
    assert actions_by_name(release_of(home, rows)) == {
        "Lio": ["ENT opened the heavy door"],
        "Lia Marsh": ["ENT paid the old innkeeper"],
        "Hope": ["ENT loaded her rifle again"],
    }


def test_a_character_named_after_its_player_acts_and_the_handle_stays_hidden(home):
    rows = [
        (1, "char", "DarkRaven", sheet("DarkRaven")),
        (1, "ic", "DarkRaven", "DarkRaven climbed over the wall."),
        (1, "ooc", "bob", "Your turn, DarkRaven."),
    ]
    release = release_of(home, rows)
    assert actions_by_name(release) == {"Namesake1": ["ENT climbed over the wall"]}
    texts = table(release, "posts")["text"]
    assert "Your turn, @member." in texts and not texts.str.contains("(?i)raven").any()
