"""Names from sheets. All sample text here is model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.corpus.characters.sheets.in_story import read_story
from pipeline.corpus.characters.sheets.sheet import Candidate
from pipeline.corpus.reasons import Reason

REST = "\nAge: 24\nGender: Female\nPersonality: She is quiet and keeps her own counsel."


def cast_of(text, tab="char", position=0, uses=None):
    return read_story([Candidate(text, tab, position, "a", post_id="s:1")], {"a": uses or {}})


def people(text, **options):
    return [one.person for one in cast_of(text, **options).characters]


@pytest.mark.parametrize(
    ("opening", "name", "nicknames"),
    [
        ("Name: Ana Roe", "Ana Roe", []),
        ("Name:Ana", "Ana", []),
        ("Name : Ana", "Ana", []),
        ("NAME: ANA ROE", "Ana Roe", []),
        ("name: ana roe", "Ana Roe", []),
        ("Name: Ana roe", "Ana roe", []),
        ("Name- Ana Roe", "Ana Roe", []),
        ("Name-Ana Roe", "Ana Roe", []),
        ("Name – Ana Roe", "Ana Roe", []),
        ("Name = Ana Roe.", "Ana Roe", []),
        ("Name; Ana Roe", "Ana Roe", []),
        ("Name Ana Roe", "Ana Roe", []),
        ("Name. Ana Roe", "Ana Roe", []),
        ("Name // Ana Roe", "Ana Roe", []),
        ("Name:\nAna Roe", "Ana Roe", []),
        ("Name\n\nAna Roe", "Ana Roe", []),
        ("Ana Roe", "Ana Roe", []),
        ("~ Ana Roe ~\n“I have had worse.”", "Ana Roe", []),
        ("Character Sheet\nAna Roe", "Ana Roe", []),
        ("Here is mine, hope it's okay!\nAna Roe", "Ana Roe", []),
        ("Ana Roe\nThe Red Knight", "Ana Roe", []),
        ("Ana's Sheet", "Ana", []),
        ("Name\tAna Roe", "Ana Roe", []),
        ("| Name | Ana Roe |", "Ana Roe", []),
        ("Name\tAge\tClass\nAna Roe\t24\tBard", "Ana Roe", []),
        ("Name: Ana Roe | Race: Elf", "Ana Roe", []),
        ("Race: Elf | Name: Ana Roe", "Ana Roe", []),
        ("Name: Ana Roe Race: Elf", "Ana Roe", []),
        ("Appearance: tall\nName: Ana Roe", "Ana Roe", []),
        ("**Name:** Ana Roe", "Ana Roe", []),
        ("[b]Name:[/b] [color=red]Ana Roe[/color]", "Ana Roe", []),
        ("★ Name ★ Ana Roe", "Ana Roe", []),
        ("『Name』Ana Roe", "Ana Roe", []),
        ("[Name] Ana Roe", "Ana Roe", []),
        ("(Name) Ana Roe", "Ana Roe", []),
        ("~Name~\nAna Roe", "Ana Roe", []),
        ("-=Name=-\nAna Roe", "Ana Roe", []),
        ("1. Name: Ana Roe", "Ana Roe", []),
        ("N A M E\nAna Roe", "Ana Roe", []),
        ("ɴᴀᴍᴇ: Ana Roe", "Ana Roe", []),
        ("𝐍𝐚𝐦𝐞: 𝐀𝐧𝐚 𝐑𝐨𝐞", "Ana Roe", []),
        ("Name： Ana Roe", "Ana Roe", []),
        ("What is your name? Ana Roe", "Ana Roe", []),
        ("Character's Name: Ana Roe", "Ana Roe", []),
        ("Name (first and last): Ana Roe", "Ana Roe", []),
        ("Name/Alias: Ana Roe / Red", "Ana Roe", ["Red"]),
        ("First Name: Ana\nLast Name: Roe", "Ana Roe", []),
        ("Username: Dicey\nPlayer Name: Dan\nName: Ana Roe", "Ana Roe", []),
        ("Name: Tomas (Tom)", "Tomas", ["Tom"]),
        ("Name: Tomas (Tom) Vell", "Tomas Vell", ["Tom"]),
        ("Name: Tomas (Tom for short)", "Tomas", ["Tom"]),
        ("Name: Tomas, Tom for short", "Tomas", ["Tom"]),
        ("Name: Tomas, but everyone calls him Tom", "Tomas", ["Tom"]),
        ("Name: Tomas Vell. Goes by Tom.", "Tomas Vell", ["Tom"]),
        ('Name: Ana "Red" Roe', "Ana Roe", ["Red"]),
        ("Name: Ana “Red” Roe", "Ana Roe", ["Red"]),
        ("Name: Ana 'Red' O'Neil", "Ana O'Neil", ["Red"]),
        ('Name: "Red"', "Red", []),
        ("Name: Siobhan (shiv-AWN)", "Siobhan", []),
        ("Name: Siobhan (Shiv-awn) Roe", "Siobhan Roe", []),
        ("Name: Siobhan [pronounced Shivawn]", "Siobhan", []),
        ("Name: Siobhan, pronounced Shivawn", "Siobhan", []),
        ("Name: Ana Roe (she hates it)", "Ana Roe", []),
        ("Name: Ana Roe (No relation)", "Ana Roe", []),
        ("Name: Ana Roe (she/her)", "Ana Roe", []),
        ("Name: Ana (last name unknown)", "Ana", []),
        ("Name: Ana/Red", "Ana", ["Red"]),
        ("Name: Ana Roe, Red", "Ana Roe", ["Red"]),
        ("Name: Ana Roe aka Red", "Ana Roe", ["Red"]),
        ("Name: Ana Roe, a.k.a. The Fox", "Ana Roe", ["The Fox"]),
        ("Name: Ana Roe (AKA Red)", "Ana Roe", ["Red"]),
        ("Name: Ana -- The Seer", "Ana", ["The Seer"]),
        ("Name: Ana - The Seer", "Ana", ["The Seer"]),
        ("Name: Ana Roe, Jr.", "Ana Roe", []),
        ("Name: Ana J. Roe", "Ana J. Roe", []),
        ("Name: Ana de la Cruz", "Ana de la Cruz", []),
        ("Name: Lady Ana Roe", "Ana Roe", []),
        ("Name: Lt. Col. Ana Roe", "Ana Roe", []),
        ("Name: First Lieutenant Ana Roe", "Ana Roe", []),
        ("Name: Guild Master Ana Roe", "Ana Roe", []),
        ("Name: Duke Harlow", "Duke Harlow", []),
        ("Name: Unknown\nAlias: Red", "Red", []),
        ("Name: Unknown, goes by Red", "Red", []),
        ("Name: Ana Roe\nNickname(s): Red, Annie", "Ana Roe", ["Red", "Annie"]),
        ("Name: Ana Roe\nAlias: N/A", "Ana Roe", []),
        ("Name: Ana Roe\nNicknames: None", "Ana Roe", []),
        ("Name: Ana Roe\nAKA: the Fox", "Ana Roe", ["The Fox"]),
        ("Name: RX-78", "RX-78", []),
        ("Name: Unit 7", "Unit 7", []),
        ('Name: Model 42-B "Bolt"', "Model 42-B", ["Bolt"]),
        ("Name: K-9 Mk. II", "K-9 Mk. II", []),
        ("Name: 2B", "2B", []),
        ("Name: Åsa Þórsdóttir", "Åsa Þórsdóttir", []),
        ("Name: Наталья Орлова", "Наталья Орлова", []),
        ("Name: Misaki (美咲)", "Misaki", ["美咲"]),
        ("Name: Earl Roe", "Earl Roe", []),
        ("Name: Hope", "Hope", []),
        ("Name: Will Best", "Will Best", []),
        ("Name: An Nguyen", "An Nguyen", []),
        ("Name: Ana Last", "Ana Last", []),
    ],
)
def test_name_and_nicknames_in_every_layout(opening, name, nicknames):
    assert [(p.name, list(p.nicknames)) for p in people(opening + REST)] == [(name, nicknames)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("My name is Ana Roe, and I mend nets for a living.", "Ana Roe"),
        ("The name's Tomas. I drive, and I don't ask what is in the crates.", "Tomas"),
        ("I'm Ana, a thief from Karrow. Karrow is cold and Karrow is poor.", "Ana"),
        ("Ana Roe is a thief who works the docks of Karrow.", "Ana Roe"),
        ('"Bolt" was a courier robot with one good wheel.', "Bolt"),
        ("Ana Roe\nA thief of few words and fewer friends, always hungry.", "Ana Roe"),
        ("Hope\nA thief of few words and fewer friends, always hungry.", "Hope"),
        (
            "Born in Karrow to a smith named Osric, Ana grew up by the forge. When Karrow burned, "
            "she fled. Ana has never gone back to Karrow.",
            "Ana",
        ),
        (
            "Rain was falling on Karrow when her father Osric left. Young Ana Roe waited a year "
            "for him, and then Roe took up his hammer.",
            "Ana Roe",
        ),
    ],
)
def test_name_from_prose(text, name):
    assert [person.name for person in people(text)] == [name]


def test_the_players_own_posts_settle_a_doubt():
    text = "Osric raised the child by the sea. Osric taught Ana to sail, and she never forgot it."
    assert people(text, uses={"ana": 6})[0].name == "Ana"


def test_a_form_without_a_name_field_takes_the_name_from_its_prose():
    text = "Age: 24\nPersonality: Ana is quiet.\nHistory: Ana grew up in Karrow."
    assert people(text)[0].name == "Ana"


@pytest.mark.parametrize(
    "text",
    [
        "Use this:\nName:\nAge:\nPersonality:\nHistory:",
        "Character Sheet\nName\nAge\nPersonality",
        "Name: (first and last)\nAge: (18+)\nPersonality: (a paragraph)",
        "Name: [Your character's name]\nAge: [How old?]\nPersonality: [Be brief]",
        "Name: Self-explanatory\nAge: Between 16 and 30\nPersonality: How do they act?",
        "Name: Insert name here\nAge: Any\nHistory: Optional",
        "Name: Keep it realistic, please.\nAge: 18 or over\nHistory: Two paragraphs",
        "The Wardens of Karrow\nName: ???\nAge: ???\nHistory: ???",
        "Name:\nFaction:\nWeapon:",
        "Name: (Something Norse)\nAge:\nHistory:",
        "Name: Nothing silly\nAge:\nHistory:",
    ],
)
def test_blank_templates_are_no_sheets(text):
    assert cast_of(text).rejected == {0: Reason.BLANK_TEMPLATE}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Reserved.",
        "WIP, will finish tonight!",
        "Accepted! Ana looks great, move her over to this tab when you can.",
        "@member Is there room for one more? I have an idea for a Paladin from Karrow.",
        "I'm Sorry for the wait, my sheet will be up on Monday.",
        "Accepted Characters\nAna Roe\nTomas Vell",
        "Placeholder for my character, who I will write when I get home from work on Friday.",
        "Looks good to me, although I think that the sword might be a little strong for her.",
    ],
)
def test_chatter_is_no_sheet(text):
    assert cast_of(text).rejected == {0: Reason.NOT_A_SHEET}


@pytest.mark.parametrize(
    "text",
    [
        f"Name: Ana Roe{REST}\n\nName: Ben Roe{REST}",
        f"Ana Roe{REST}\n\nBen Roe{REST}",
        f"My characters\nAna Roe\nName: Ana Roe{REST}\nBen Roe\nName: Ben Roe{REST}",
        "Name: Ana Roe\nShe mends nets.\n\nName: Ben Roe\nHe sells them.",
        "Name: Ana Roe\nFaction: Crown\nName: Ben Roe\nFaction: Rebels",
        "Ana Roe\nAna mends nets. She hates the sea.\nBen Roe\nBen sells nets that she mends.",
    ],
)
def test_two_sheets_in_one_post(text):
    first, second = cast_of(text).characters
    assert (first.person.name, second.person.name) == ("Ana Roe", "Ben Roe")
    assert first.sheets[0].end == second.sheets[0].start
    assert "Ben" not in text[: first.sheets[0].end]
    assert first.character_id != second.character_id


@pytest.mark.parametrize(
    "extra",
    [
        "Weapon Name: Old Argument",
        "Mother's name: Hanne",
        "Weapon\nName: Old Argument\nType: Sword",
        "Familiar:\nName: Soot\nAge: 3\nSpecies: Cat\nPersonality: Smug",
        "Skills:\nName: Fire Ball\nEffect: Burns\nName: Ice Wall\nEffect: Blocks",
        "Family\nName: Hanne Roe\nAge: 50\nGender: Female\nName: Osric Roe\nAge: 52\nGender: Male",
    ],
)
def test_weapons_pets_and_relatives_are_not_characters(extra):
    assert [(p.name, p.nicknames) for p in people(f"Name: Ana Roe{REST}\n{extra}")] == [
        ("Ana Roe", ())
    ]


def test_out_of_character_talk_needs_a_whole_form():
    assert people(f"Here she is!\nName: Ana Roe{REST}", tab="ooc")[0].name == "Ana Roe"
    assert not people("My name is Dan and I am 25. I have been playing for years.", tab="ooc")
    assert not people("Name: Dan\nTime zone: UTC", tab="ooc")


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from(
            [
                *"\n\t:()[]\"'“/-,. ",
                "Name",
                "Age",
                "Alias",
                "Ana",
                "Sir",
                "the",
                "of",
                " is a ",
                "7",
                "é",
                "aka",
            ]
        ),
        max_size=30,
    ).map("".join)
)
def test_any_post_is_a_sheet_with_a_name_or_has_a_reason(text):
    cast = cast_of(text, uses={"ana": 2})
    assert bool(cast.characters) != bool(cast.rejected)
    assert all(any(map(str.isalnum, sheet.person.name)) for sheet in cast.characters)


def test_a_flood_of_sheets_gives_the_first_500():
    flood = "".join(f"Name: Ana R{number}{REST}\n" for number in range(600))
    posts = [Candidate(flood, post_id="s:1"), Candidate(f"Name: Ben{REST}", row=1, post_id="s:2")]
    found = read_story(posts, {})
    assert [one.person.name for one in found.characters] == [f"Ana R{n}" for n in range(500)]
    assert found.rejected == {1: Reason.TOO_MANY_SHEETS}
