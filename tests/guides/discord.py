"""A small server for the guide to import. All text here is model-written."""

import shutil

from benchmarks.importing.exports import Said, write_discord_json
from warehouse import open_release

CHANNELS = {
    "character-sheets": [Said(0, "wren77", "Name: Mira Voss\nAge: 30\nPersonality: She is brave.")],
    "lounge": [Said(1, "ash_9", "Anyone seen the new film?")],
    "ooc-chat": [Said(2, "ash_9", "We play at eight.")],
    "tavern": [
        Said(10, "wren77", 'Mira held the rope with both hands. "Hold on!"'),
        Said(11, "wren77", "!roll 1d20"),
        Said(12, "Borin | ash_9", "*climbs into the leaking boat*", is_proxy=True),
        Said(13, "wren77", "She pulled the boat to the bank."),
    ],
}


def prepare(folder):
    shutil.rmtree(folder / "rpg-data")
    (folder / "exports").mkdir()
    for name, messages in CHANNELS.items():
        write_discord_json(folder / "exports", messages, name)


def check(folder, printed):
    [story] = open_release(folder / "rpg-data").stories()
    assert [len(story.posts(tab)) for tab in ("char", "ooc", "ic")] == [1, 2, 3]
    assert {it.name: len(it.actions()) for it in story.characters()} == {"Mira Voss": 2, "Borin": 1}
    assert '  speech: "Hold on!"\n  action: She pulled the boat to the bank.' in printed
