"""Sheets among other talk, where nobody plays yet. All sample text here is model-written."""

import pytest

from tests.pipeline.corpus.sheets.samples import BIO, BLOCK, FORM, NUMBERS, casting, names

PLAYS_ANA = [("a", "ana", 9)]


@pytest.mark.parametrize(
    "head",
    [
        "Ana Roe",
        "Ana Roe\nLevel 3 Half-Elf Rogue",
        "Ana Roe, Level 3 Elf Rogue",
        "Ana Roe (Lvl 3)",
        "Ana Roe CL3\nMedium Female Kenku Witch 3",
        "Ana Roe : cl 3",
        "Ana Roe CL\nFemale elf",
        "Ana Roe - Elf Rogue 3",
        "Ana Roe: Half-Elf Rogue 3",
        "Ana Roe Witch 3",
        "Ana Roe Kenku\nFemale Kenku Witch 3",
        "Ana Roe F Female Elf Rogue 3",
        "ANA ROE CR 1/2\nXP 200\nFemale human fighter 1",
        "Dr/Surgeon Ana Roe\nFemale human, 40",
        "Hope this is ok!\n\nAna Roe\nKenku\nWitch 3",
        "Introducing... Ana Roe!\nFemale elf",
        "Changed her background\nAna Roe CL 3",
        "Spoiler: Ana Roe\nFemale tiefling warlock 2",
        "Character: Ana Roe\nPlayer: Dan\nClass: Rogue 3",
        "Name: Ana Roe, Level 3",
        f"Personality:\n{BIO}\nAna Roe CL 3\nFemale elf",
    ],
)
def test_the_name_above_a_block_of_numbers(head):
    assert names(head + NUMBERS) == ["Ana Roe"]


@pytest.mark.parametrize(
    "text",
    [
        f"Ana Roe\nFemale Kenku 24\nBrief Background: {BIO}",
        f"Ana Roe, 24, female\n{BIO}",
        f"Ana Roe\n24 | she/her | smuggler\n\n{BIO}",
        f"Trooper Ana Roe\nFemale human\nAna is a deserter. {BIO}",
        f"~ Ana Roe ~\n\nAna is a smuggler. {BIO}",
        f"Ana Roe\nKenku\nWitch\n\nBackground\n{BIO}\n\nAppearance\nTall and thin.",
        f"I'd like to play a smuggler. Ana Roe is a half-elf from the coast. {BIO}",
        f"I was thinking of a smuggler named Ana Roe as my character. {BIO}",
        "What is your name?\nAna Roe\nHow old are you?\n24\nWhere are you from?\nKarrow",
        "Ana Roe\nHigh Concept: Smuggler with a conscience\nTrouble: Owes the wrong people",
        "Ana Roe\n" + "\n".join(f"{t} ●●○○○" for t in ["Strength", "Stamina", "Wits"] * 3),
    ],
)
def test_concepts_and_questionnaires(text):
    assert names(text) == ["Ana Roe"]


@pytest.mark.parametrize("name", ["Unit 7", "Jack Small", "Ana Ranger", "Rust", "Dae el Tor"])
def test_names_that_look_like_part_of_the_block(name):
    assert names(f"{name}\nMale human fighter 2{NUMBERS}") == [name]


@pytest.mark.parametrize(
    "text",
    [
        "Round 2\nAna HP 12/21 AC 15\nBen HP 9/18 AC 13\nGoblin 1 HP 3/7 AC 12",
        "Ana\nAttack: 1d20+5 = 17\nDamage: 1d8+3 = 7\nSneak: 2d6 = 9",
        "Loot\n200 gp\n3 potions\n2 scrolls\n1 wand (12 charges)\n50 ft rope\n4 gems (25 gp)",
        f"Goblin Boss CR 1\nSmall humanoid{NUMBERS}",
        f"Stormwind\nHuge starship{NUMBERS}",
        "Cast so far\nAna Roe\nFemale elf rogue 3\nBen Vell\nMale dwarf cleric 3",
        "Dan\nYour AC should be 15, and you have 21 HP. You also forgot to add +2 to your saves.",
        f"Karrow\nKarrow is a port city on the cold coast. {BIO}",
        "House Rules\nLevel: 3\nRace: any core\nClass: any\nBackground: a paragraph or two",
        "Use this:\nName\nSex Race Age\nHistory: Tell me about your character\nPersonality: Same",
    ],
)
def test_tallies_lists_and_lore_are_no_sheets(text):
    assert names(text, leads=PLAYS_ANA) == []


def test_a_second_block_is_a_character_but_a_pets_is_not():
    assert names(f"{BLOCK}\n\nBen Vell\nMale dwarf cleric 3{NUMBERS}") == ["Ana Roe", "Ben Vell"]
    for companion in ("Fang\nLarge male beast", "Bixby CL 1\nSmall droid"):
        text = f"{BLOCK}\n\n{companion}{NUMBERS}\nHistory: {BIO}"
        found, _ = casting(("ooc", "a", text))
        assert found.characters.select("name", "end").rows() == [("Ana Roe", len(text))]


def test_a_block_without_a_name_describes_whom_its_writer_plays():
    assert names(f"Female elf rogue 3{NUMBERS}", "char", PLAYS_ANA) == ["Ana"]
    assert names(f"Female elf rogue 3{NUMBERS}", "char") == []


def test_a_story_post_is_a_sheet_only_as_a_whole_form():
    assert names(FORM, "ic") == ["Ana Roe"]
    found, _ = casting(("ic", "a", "Name: Ana Roe\nPlace: The docks\nMood: Cross\nAna ran."))
    assert found.characters.is_empty() and found.rejected.tolist() == [-1]


def test_a_mask_is_no_name():
    found, _ = casting(("char", "a", f"{FORM}\nAlias: @member"))
    assert found.characters["aliases"].to_list() == [["Ana", "Roe"]]
