import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.corpus.normalize import normal_form, normalize
from warehouse.errors import InputError


def flat(sentences):
    return " | ".join(map(" ".join, sentences))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Ana Roe", "Ana Roe met Ben Vell.", "ENT met NAME"),
        ("Ana Roe", "Captain Roe saw Dr. Ben J. Vell.", "ENT saw NAME"),
        ("Ana Roe", "Roe hugged Ben Roe.", "ENT hugged NAME"),
        ("Ana Roe", "Ana's hand shook, and Ben’s didn’t.", "ENT 's hand shook and NAME 's didn't"),
        ("Ana Roe", "ana waved. ANA RAN!", "ENT waved | ENT ran"),
        ("Ana Roe", "Poor Ana. Then Ana left.", "poor ENT | then ENT left"),
        ("Ana Roe", "Her name is Ana. Name: Ana Roe", "her name is ENT | name ENT"),
        ("Ana Roe", "Ana-chan smiled at Ben-kun.", "ENT chan smiled at NAME kun"),
        ("Ana Roe", "Ana-she hated it-left.", "ENT she hated it-left"),
        ('Ana "Red" Roe', 'Red wore red. Ana "Red" Roe won.', "ENT wore red | ENT won"),
        ('Ana "Red" Roe', "Red light filled the room.", "red light filled the room"),
        ("Ana Roe", 'Ana met Ben "Bolt" Vell.', "ENT met NAME"),
        ("Ana Roe", "Ana met Luis de la Cruz and the Duke of York.", "ENT met NAME and the NAME"),
        ("Ana de la Cruz", "Ana de la Cruz bowed to de la Cruz.", "ENT bowed to ENT"),
        ("Ana -- The Seer", "The Seer woke. They fear the Seer.", "ENT woke | they fear ENT"),
        ("Duke Harlow", "Duke drew. Harlow ran.", "ENT drew | ENT ran"),
        ("Ana O´Neil", "O'Neil´s hand didn`t, can‘t, won;t.", "ENT 's hand didn't can't won't"),
        ("ZoÃ«", "ZoÃ«â€™s sure IÂ´ve won xD", "ENT 's sure i 've won"),
        ("Tomas", "Tomas Vell sat.", "ENT sat"),
        ("Lia Marsh", "Marsh left the cold marsh with lia.", "ENT left the cold marsh with ENT"),
        ("John Smith", "john paid the smith.", "ENT paid the smith"),
        ("Aiko Mori", "Name: Aiko Mori Age: 17", "name ENT age NUM"),
        ("Little John", "Little did John know. Little John won.", "little did ENT know | ENT won"),
        ("Unit 7", "Unit 7 counted 7 crates.", "ENT counted NUM crates"),
        ("RX-78", "RX-78 beeped at R2.", "ENT beeped at NAME"),
        ("Ana", "༺Ana༻ ❤️loves 3×4 cafe\u0301s😀too.", "ENT loves NUM NUM cafés too"),
        ("Åsa Þórsdóttir", "Åsa greeted Élodie.", "ENT greeted NAME"),
        (
            "Hope",
            "Hope had lost all hope. I hope Hope wins.",
            "ENT had lost all hope | i hope ENT wins",
        ),
        ("Hope", "Hope you are well.", "hope you are well"),
        (
            "Will",
            "Will you go? Will will go. Will Ben go?",
            "will you go | ENT will go | will NAME go",
        ),
        ("Will", "Will nodded. Will, tired, sat.", "ENT nodded | ENT tired sat"),
        ("May", "May I sit? May sat in May.", "may i sit | ENT sat in may"),
        ("Ash", "Ash brushed the ash off.", "ENT brushed the ash off"),
        (
            "Hope",
            "Hope, Ben and Ash left. Hope too. Hope almost ran.",
            "ENT NAME and NAME left | ENT too | ENT almost ran",
        ),
        (
            "Ana",
            "Hope nodded. Ana told Will. Rain fell.",
            "NAME nodded | ENT told NAME | rain fell",
        ),
        ("Ana", "Ana feared Rogue. Rogue's eyes shone.", "ENT feared NAME | NAME 's eyes shone"),
        ("Ana", "Ana spoke French on Monday. I'm sure.", "ENT spoke french on monday | i 'm sure"),
        ("Ana", "Eye Colour: Blue\nHair: Brown", "eye colour blue | hair brown"),
        ("Ana", "Ana thanked @member at [email].", "ENT thanked NAME at"),
        ("Ana", "She paid 1,200 or 3.5 on the 14th.", "she paid NUM or NUM on the NUM"),
        ("Ana", "He is 6'5, she 5'9\" and I 5' 2\".", "he is NUM she NUM and i NUM"),
        ("Ana", "Twenty-seven men, two hundred and six dogs.", "NUM men NUM dogs"),
        ("Ana", "A twenty-seven-year-old, a 9-year-old.", "a NUM year-old a NUM year-old"),
        ("Ana", "No one saw one of them lift one hand.", "no one saw one of them lift NUM hand"),
    ],
)
def test_normal_form(name, text, expected):
    assert flat(normal_form(text, name)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ana ran. She fell. Then Ana rose. Roe's knee bled.", "ENT ran | ENT 's knee bled"),
        ('"Ana, run!" Ben shouted.', ""),
        ("“Stop. Ana is hurt. Help her.”", ""),
        ("'Stop. Ana is hurt.' Ana groaned.", "ENT groaned"),
        ("Ana, run!", ""),
        ("Ana, tired of it, left.", "ENT tired of it left"),
        ('"Who?" Ana asked. "Me." Ana sat.', "ENT sat"),
        ('"Unclosed.\nAna sat.', "ENT sat"),
        ("Ana Roe\nAna sat.", "ENT sat"),
        ("Ana Roe - The Docks\nAna sat.", "ENT sat"),
        ("*Ana waves.*", "ENT waves"),
        ("((Ana is away this week.))", ""),
        ("Ben Roe sat. Anastasia stood.", ""),
        ("She was 6'5\" tall. Ana ducked.", "ENT ducked"),
    ],
)
def test_action_filter(text, expected):
    assert flat(normalize(text, "Ana Roe", "action", min_tokens=1).tokens) == expected


def test_description_filter():
    text = "Age: 24\nHer hair is red. He's gone. Skilled in war. Abilities: few. "
    text += "Many know Roe. It specialises."
    kept = "he 's gone | skilled in war | abilities few | many know ENT | it specialises"
    assert flat(normalize(text, "Ana Roe", "description").tokens) == kept
    own = normalize(
        "Two quirks. One skill.", "Ana", "description", personality_words=["Quirk"], min_tokens=1
    )
    assert flat(own.tokens) == "NUM quirks"


def test_a_sheets_own_aliases_count():
    result = normalize(
        "Name: Ana Roe\nAlias: Flint\nFew have beaten Flint.", "Ana Roe", "description"
    )
    assert flat(result.tokens) == "name ENT | alias ENT | few have beaten ENT"


def test_a_text_under_five_tokens_is_dropped():
    assert normalize("Ana ran far away.", "Ana").tokens == []
    assert len(normalize("Ana ran. Ana fell down.", "Ana").tokens) == 2


@pytest.mark.parametrize(("name", "kind"), [(" ", "action"), ("Ana", "poem")])
def test_wrong_arguments(name, kind):
    with pytest.raises(InputError):
        normalize("Ana ran.", name, kind)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from(
            [
                *" \n.!\"'“,-:😀",
                "Ana ",
                "Roe ",
                "Dr. ",
                "Will ",
                "of ",
                "ran ",
                "7",
                "'s",
                "@member",
                "İ",
            ]
        )
        | st.text(max_size=2),
        max_size=25,
    ).map("".join)
)
def test_spans_are_ordered_and_tokens_are_words(text):
    result = normalize(text, 'Ana "Will" Roe', "description", min_tokens=1)
    for spans in (result.sentences, result.names):
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
    for token in (token for sentence in result.tokens for token in sentence):
        assert any(map(str.isalnum, token)) and token.split() == [token]
        assert token in {"ENT", "NAME", "NUM"} or token == token.lower()


def test_command_counts_offsets_in_code_points(rpg, tmp_path):
    text = "😀 Hi.\r\nAna met Élodie at the gate."
    (tmp_path / "post.txt").write_bytes(text.encode())
    answer = rpg.json("normalize", "--name", "Ana", "--kind", "action", tmp_path / "post.txt")
    assert answer["tokens"] == [["ENT", "met", "NAME", "at", "the", "gate"]]
    assert [text[a:b] for a, b in answer["names"]] == ["Ana", "Élodie"]
    assert [text[a:b] for a, b in answer["sentences"]] == ["😀 Hi.", "Ana met Élodie at the gate."]
    assert rpg.json("normalize", "--name", "Ana", input=text.encode()) == answer


def test_offsets_count_in_the_garbled_text_as_given():
    text = "â€œIÂ´ve won.â€\x9d Ana met ZoÃ« at the cafÃ©."
    result = normalize(text, "Ana")
    assert result.tokens == [["ENT", "met", "NAME", "at", "the", "café"]]
    assert [text[a:b] for a, b in result.names] == ["Ana", "ZoÃ«"]
    assert [text[a:b] for a, b in result.sentences] == [text[:16], text[17:]]


def test_command_follows_the_homes_settings(rpg):
    rpg.home.settings_file.write_text('[corpus]\nmin_tokens = 1\npronouns = ["they"]\n')
    result = rpg(
        "normalize", "--name", "Ana", "--kind", "description", input="They sing. She hums."
    )
    assert result.stdout == "they sing\n"


def test_command_takes_an_accented_name_in_an_ascii_locale(rpg):
    undecoded = "Zoë".encode().decode("ascii", "surrogateescape")
    assert rpg("normalize", "--name", undecoded, input="Zoë ran a long way.").stdout.startswith(
        "ENT"
    )


def test_command_refuses_what_is_not_text(rpg):
    assert "UTF-8" in rpg("normalize", "--name", "Ana", input=b"\x80\x81", exit_code=2).stderr


def test_one_text_needs_no_heavy_library():
    code = (
        "import json, sys; from pipeline.corpus.normalize import normalize;"
        "normalize('Ana ran.', 'Ana'); print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert not {"dagster", "spacy", "torch", "pandas", "pydantic"} & set(loaded)


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ('"They name it the "Grey Ford" up here. Ana has crossed it twice before."', []),
        ("'I was just teasin' him. Ana can tell you the rest.'", []),
        (
            "'Tis a long road. Ana tightened the strap of her pack.",
            ["ENT tightened the strap of her pack"],
        ),
        ("”Stay put. Ana will bring the cart round.”", []),
        ('Ben swore. " Not now. Ana is busy with the horses. "', []),
        ('"We leave tonight.\nThe roads are watched.\nAna will take the river path."', []),
        ('"Not closed.\nAna shut the gate behind her.', ["ENT shut the gate behind her"]),
        ('Ben is 74" tall. Ana has to look up at him.', ["ENT has to look up at him"]),
        ("The boys' dog barked. Ana threw it the girls' ball.", ["ENT threw it the girls ball"]),
    ],
)
def test_speech_is_no_action_however_it_is_quoted(text, actions):
    assert [" ".join(sentence) for sentence in normalize(text, "Ana Roe").tokens] == actions
