"""Fields and stat lines. All sample text here is model-written."""

import pytest

from tests.pipeline.corpus.sheets.samples import BIO, BLOCK, FORM, NUMBERS, casting


def fields(*texts):
    found, _ = casting(*(("char", "a", text) for text in texts))
    return found.fields.select("field", "label", "value").rows()


def test_fields_have_common_names_and_whole_answers():
    story = f"{BIO} {BIO} {BIO}\nShe swore one thing: never again.\n{BIO}"
    text = (
        f"Player: Dan\n**Full Name:** Ana Roe\nSex: F | Species: Elf\nAge\n24\nHeight:\n"
        f"Eye Colour: Grey\nBrief Bio: {story}\nLikes: N/A\nLucky Charm: A fish hook\n"
        "Familiar:\nAge: 3"
    )
    assert fields(text) == [
        ("name", "Full Name", "Ana Roe"),
        ("gender", "Sex", "F"),
        ("race", "Species", "Elf"),
        ("age", "Age", "24"),
        ("eyes", "Eye Colour", "Grey"),
        ("history", "Brief Bio", story),
        ("lucky charm", "Lucky Charm", "A fish hook"),
    ]


def test_a_tables_header_labels_its_row():
    assert fields("Name\tAge\tClass\nAna Roe\t24\tBard") == [
        ("name", "Name", "Ana Roe"),
        ("age", "Age", "24"),
        ("class", "Class", "Bard"),
    ]


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("Female Kenku 24", {"gender": "Female", "race": "Kenku", "age": "24"}),
        ("Medium Human Witch 2 / Scout 1", {"race": "Human", "class": "Witch/Scout"}),
        ("Level 3 Half-Elf Rogue", {"level": "3", "race": "Half-Elf", "class": "Rogue"}),
        ("19 years old | she/her | Smuggler", {"age": "19", "gender": "she/her"}),
    ],
)
def test_a_summary_gives_fields_without_labels(summary, expected):
    found = fields(f"Ana Roe\n{summary}{NUMBERS}")
    assert {field: value for field, label, value in found if not label} == expected


def test_another_posting_adds_only_the_fields_that_the_best_lacks():
    found = fields(BLOCK.replace("elf", "human"), FORM)
    assert [value for field, _, value in found if field in {"race", "class"}] == ["Elf", "rogue"]


def stat_lines(text):
    found, _ = casting(("char", "a", text))
    return [text[start:end] for _, start, end in found.stat_lines.rows()]


def test_numbers_and_the_lists_and_rules_among_them_are_stat_lines():
    block = f"{BLOCK}\nLucky: once a day you may reroll a skill check."
    assert stat_lines(f"{block}\nPersonality: Wry.\n{BIO} She is 24.") == block.splitlines()


def test_a_questionnaires_answers_are_no_stat_lines():
    text = f"{FORM}\nHeight: 5'9\"\nSkills: Sailing, lying\nGold: 50\nAna turned 24 yesterday."
    assert stat_lines(text) == ["Gold: 50"]
