"""Posts made through Tupperbox or PluralKit go with their player, where that can be told."""

import pytest

from benchmarks.importing.exports import Said, discord_user, write_discord_csv, write_discord_json
from benchmarks.releases.decoding import holders
from pipeline.forgetting.removal import forget, plan
from pipeline.importers import import_files
from tests.pipeline.forgetting.homes import post, said
from tests.releases import add
from warehouse.errors import InputError


def chat(home, *messages, channel="tavern", source="chat", write=write_discord_json):
    """Each message is an author and a text, a minute apart. A proxy's name has a capital."""
    rows = [
        Said(minute, author, text, is_proxy=author[0].isupper())
        for minute, (author, text) in enumerate(messages)
    ]
    return import_files(home, [write(home.root.parent, rows, channel)], source)


def texts(home):
    return {text for _, text in said(home)}


@pytest.mark.parametrize("write", [write_discord_json, write_discord_csv])
def test_a_tag_or_a_typed_message_shows_whose_a_post_is(home, write):
    messages = [
        ("wren77", "Hello all."),
        ("Mira Voss [she/her] | wren77", "Mira crosses the marmalade bridge before the ferry."),
        ("Guard (wren77)", "The guard salutes."),
        ("Guard (ash_9)", "Another guard yawns."),
        ("wren77", "t: Tom feeds the zebrafish."),
        ("Tom", "Tom feeds the zebrafish."),
        ("ash_9", "> Mira crosses the marmalade bridge before the ferry.\nMira Voss is brave."),
    ]
    chat(home, *messages, write=write)
    done = forget(home, "wren77")
    assert (done.posts, len(done.proxies), done.doubtful_proxies) == ({"chat": 4}, 3, [])
    left = {"Another guard yawns.", "Mira Voss is brave."}
    assert texts(home) == left
    assert holders(home.root, "wren77", "marmalade", "salutes", "zebrafish") == {}

    # A later export has an edited post, a new character of theirs, and another's Tom.
    messages[1] = messages[1][0], "Mira crosses the marmalade bridge before the ferry. Edited."
    chat(home, *messages, ("Pip | wren77", "Pip hums."), ("Tom", "Tom waits."), write=write)
    assert texts(home) == left | {"Tom waits."}


def test_what_cannot_be_told_is_a_doubt_until_the_user_tells(home, rpg):
    chat(home, ("wren77", "Name: Mira Voss\nAge: 30"), channel="character-sheets")
    messages = [
        ("Mira", "Mira feeds the zebrafish."),
        ("Guard", "The guard salutes."),
        ("Guard | ash_9", "Another guard yawns."),
        ("Tom", "Tom waits."),
        ("ash_9", "Hello."),
    ]
    chat(home, *messages)
    asked = rpg("forget", "wren77", input="n\n", exit_code=1).stderr
    assert "--proxy NAME" in asked
    assert "Mira in chat, with 1 post: they posted a sheet with this name" in asked
    assert "With no sign of a player, in chat: Guard, Tom" in asked
    assert forget(home, "wren77").posts == {"chat": 1}

    with pytest.raises(InputError, match="No proxy is called 'Myra'"):
        forget(home, "wren77", proxies=["Myra"])
    done = forget(home, "wren77", proxies=["mira", "Guard"])
    assert done.proxies == ["Guard in chat, with 1 post of 2", "Mira in chat, with 1 post"]
    assert forget(home, "wren77", proxies=["Mira"]).posts == {}
    chat(home, *messages, ("Mira", "Mira returns."))
    assert texts(home) == {"Another guard yawns.", "Tom waits.", "Hello."}
    assert holders(home.root, "zebrafish", "salutes") == {}


def test_a_word_in_a_tag_and_a_characters_name_prove_nothing(home):
    chat(home, ("knight", "Hi."), ("Tom (Knight)", "Tom bows."), ("Mira", "Mira waves."))
    add(home, [post("Mira", "A member of a forum.")], "forum")
    done = forget(home, "knight")
    assert done.doubtful_proxies[0].endswith("its name or tag has their name or nickname")
    assert forget(home, "Mira").posts == {"forum": 1}
    chat(home, ("Mira", "Mira sits."), channel="cellar")
    assert texts(home) == {"Tom bows.", "Mira waves.", "Mira sits."}


def test_a_proxy_can_be_named_alone_and_its_name_stays_free(home):
    chat(home, ("Mira", "Mira waves."), ("bo", "@Mira hello."))
    chat(home, ("Mira", "Another Mira."), source="other")
    with pytest.raises(InputError, match="Several proxies") as refusal:
        plan(home, "Mira")
    assert forget(home, str(refusal.value).split("(")[1].split(")")[0]).posts == {"chat": 1}
    assert forget(home, "Mira").posts == {"other": 1}
    add(home, [post("Mira", "A member of a forum.")], "forum")
    assert texts(home) == {"@Mira hello.", "A member of a forum."}


def test_a_player_is_known_again_under_a_new_name(home, tmp_path):
    def export(channel, name):
        account = {"author": discord_user(name, "1")}
        rows = [Said(0, name, "Hi.", extra=account), Said(1, f"Pip | {name}", "Pip hums.", True)]
        return import_files(home, [write_discord_json(tmp_path, rows, channel)], "chat")

    export("tavern", "quillon")
    assert forget(home, "quillon").posts == {"chat": 2}
    assert export("cellar", "marlowind")["forgotten"] == 2
