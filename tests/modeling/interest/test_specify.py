import pytest

from modeling.interest.scoring import score_story
from modeling.interest.specify import specify
from modeling.interest.specify.template import Template
from tests.modeling.interest.stories import PLAIN, SPANISH
from warehouse.errors import InputError

SHOP = "A man walked into the shop. He bought a {weapon}. A thief attacked him on the road."


def options(choice):
    return {option["option"]: option for option in choice["options"]}


def test_neighbours_make_a_general_word_specific_everywhere():
    found = specify(SHOP + " He drew the {weapon} and the thief fled.")
    (choice,) = found["choices"]
    assert {"sword", "pistol", "rifle"} <= options(choice).keys()
    assert not {"weapons", "ammunition", "combat"} & options(choice).keys()
    assert found["text"].count(choice["chosen"]) == 2 and "weapon" not in found["text"]
    assert found["score"] == score_story(found["text"])["score"] > found["plain_score"]


def test_a_candidate_that_does_not_fit_is_never_chosen():
    found = specify(SHOP.replace("{weapon}", "weapon"), {"weapon": ["meringue", "axe"]})
    assert "unrelated" in options(found["choices"][0])["meringue"]["objection"]
    assert "bought an axe." in found["text"]


def test_details_are_placed_only_if_they_belong():
    details = [
        "Golden barley and oats grew beyond the orchard",
        "The senate amended the copyright legislation.",
        "Wheat the of cart were and harvest a barn to.",
    ]
    found = specify(PLAIN, details=details)
    assert [bool(choice["chosen"]) for choice in found["choices"]] == [True, False, False]
    assert found["text"].replace(f" {details[0]}.", "") == PLAIN
    assert "grammar" in found["choices"][2]["options"][0]["objection"]


@pytest.mark.parametrize(
    ("marked", "plain", "full"),
    [
        ("It was a [old] house.", "It was a house.", "It was an old house."),
        ("[Rain fell.] We left [at once].", "We left.", "Rain fell. We left at once."),
        ("One.\n[Two.]\nThree.", "One.\nThree.", "One.\nTwo.\nThree."),
        ("{Animals: owls} [b]hoot[/b].", "Animals [b]hoot[/b].", "Owls [b]hoot[/b]."),
        ("An {animal: unicorn} ran.", "An animal ran.", "A unicorn ran."),
    ],
)
def test_choices_leave_clean_prose(marked, plain, full):
    template = Template.parse(marked, {}, [])
    assert template.render({}) == plain
    assert template.render(dict.fromkeys(template.slots, 1)) == full


@pytest.mark.parametrize(
    ("story", "words", "message"),
    [
        (PLAIN, {}, "nothing to choose"),
        (PLAIN, {"weapon": []}, "does not hold the word"),
        (PLAIN + "\nA [big {dog}] barked.", {}, "Line 2"),
        (PLAIN + " A {zzqqx} barked.", {}, "do not know 'zzqqx'"),
        (SPANISH + " [Fin.]", {}, "English"),
        (PLAIN * 20, {"cart": [f"cart{n}" for n in range(2000)]}, "too large"),
    ],
)
def test_a_search_that_cannot_run_says_why(story, words, message):
    with pytest.raises(InputError, match=message):
        specify(story, words)
