import json
import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling.interest import scoring
from modeling.interest.overall.features import FACTORS
from modeling.interest.records import FIGURES
from modeling.interest.scoring import Scorer, score_story
from tests.modeling.interest.stories import HARVEST, PAYOFF, PLAIN, SETUP, SPANISH

CLUSTER_X = {"distracted", "tired", "apologize", "wrong", "correct"}
TABLE_2 = (
    "waiter return pay song seat order radio look go apologize dinner take home wrong favorite "
    "find space leave minutes restaurant food enjoy parking tired drive distracted front correct "
    "meal tip tab play wait"
)


def test_the_papers_example_gives_its_keywords_and_its_cluster(shared):
    story = score_story((shared / "data" / "sam_and_judy.txt").read_text(encoding="utf-8"))
    assert len(set(story["keywords"]) & set(TABLE_2.split())) >= 31
    assert not {"sam", "judy"} & set(story["keywords"])
    cluster = story["foreshadowing_cluster"]
    assert len(set(cluster["words"]) & CLUSTER_X) >= 3
    assert 5 in cluster["sentences"] and {7, 8} & set(cluster["sentences"])
    assert cluster["cosine"] == min(other["cosine"] for other in story["clusters"])
    assert story["paper_foreshadowing"] == pytest.approx(1 - cluster["cosine"], abs=1e-3)
    assert story["peaks"][0]["sentence"] == 5


def test_keywords_are_verb_roots_nouns_and_adjectives_without_names():
    story = score_story("Rose didn’t see Zorblax, but the hungry wolves ran and hid in a cave.")
    assert story["keywords"] == ["see", "hungry", "wolves", "run", "hide", "cave"]


def test_the_curve_peaks_at_the_stray_sentence():
    story = score_story(" ".join([*HARVEST[:8], "The spaceship fired its lasers.", *HARVEST[8:]]))
    assert len(story["curve"]) == story["sentences"] == 13
    assert story["curve"][0] is None
    assert story["peaks"][0]["sentence"] == 9
    assert story["peaks"][0]["value"] == max(story["curve"][1:])
    assert story["unexpectedness"] == pytest.approx(sum(story["curve"][1:]) / 12, abs=1e-3)


def test_each_proxy_falls_under_its_own_damage():
    wrong = PLAIN.replace("were", "is").replace("the wheat", "wheat the").replace("They", "Them")
    stutter = " ".join(sentence for sentence in HARVEST[:6] for _ in range(2))
    scattered = " ".join(HARVEST[n] for n in (0, 7, 4, 9, 2, 5, 11, 6, 3, 10, 1, 8))
    whole, *damaged = Scorer().score([PLAIN, wrong, stutter, scattered])
    for name, story in zip(
        ("grammaticality", "productivity", "contextuality"), damaged, strict=True
    ):
        assert story[name] < whole[name] - 0.005, name


def test_the_score_is_its_parts_and_does_not_reward_cheats():
    words = PLAIN.split()
    salad = " ".join(random.Random(0).sample(words, len(words)))
    rare = "Obelisk zither quagmire parsnip ferret lagoon. Gargoyle turbine mango sonnet anvil. "
    whole, *cheats = Scorer().score([PLAIN, f"{PLAIN} {PLAIN}", salad, rare, HARVEST[0] * 60])
    added = sum(value for name, value in whole["parts"].items() if name not in FACTORS)
    factor = math.prod(whole["parts"][name] for name in FACTORS)
    assert whole["score"] == pytest.approx(factor / (1 + math.exp(-added)), abs=1e-3)
    assert all(cheat["score"] < 0.6 * whole["score"] for cheat in cheats)


def test_spacing_curly_marks_markup_and_accents_change_nothing():
    text = f'"Don\'t stop," she said at the café. {PLAIN}'
    forms = [
        text.replace("Don't", "Don’t").replace('"D', "“D").replace('," ', ",” "),
        text.replace("Don't", "Do n't"),
        text.replace(". ", ".\r\n"),
        text.replace("wheat", "[b]wheat[/b]").replace("cider", "<i>ci\u00adder</i>"),
        text.replace("é", "e\u0301"),
    ]
    clean, *others = Scorer().score([text, *forms])
    for other in others:
        assert (other["score"], other["keywords"]) == (clean["score"], clean["keywords"])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no words"),
        (None, "no words"),
        ("... 42 !!!\n", "no words"),
        ("Run!", "fewer than 3"),
        (SPANISH, "English"),
        ("Es war einmal ein König, der hatte drei Töchter. Die jüngste war so schön.", "English"),
        ("Il était une fois une petite fille. Sa mère en était folle.", "English"),
        ("昔々、ある所にお爺さんがいました。", "English"),
    ],
)
def test_what_cannot_be_scored_gets_nulls_and_a_reason(text, reason):
    story = score_story(text)
    assert reason in story["reason"]
    assert [story[name] for name in FIGURES] == [None] * len(FIGURES)
    assert story.keys() == score_story(PLAIN).keys()


def test_a_text_past_the_limit_is_refused_without_losing_the_others(monkeypatch):
    monkeypatch.setattr(scoring, "MAX_CHARACTERS", 100)
    long, short = Scorer().score([PLAIN, HARVEST[0]])
    assert "more than 100 characters" in long["reason"] and short["score"]


PIECES = [*HARVEST, SETUP, PAYOFF, "It is.", "Zzyx.", "\n\n", "42.", "[b]", "http://a.b/c", '"']
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=8).map(" ".join)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(TEXTS, max_size=4))
def test_any_texts_give_figures_or_reasons_whatever_stands_beside_them(texts):
    together = Scorer().score(texts)
    json.dumps(together, allow_nan=False)
    for text, story in zip(texts, together, strict=True):
        alone = score_story(text)
        for name in FIGURES:
            assert story[name] == pytest.approx(alone[name], abs=2e-4)
            explained = story["reason"] or any(why.startswith(name) for why in story["reasons"])
            assert (story[name] is None) == bool(explained)
        assert story["keywords"] == alone["keywords"]
        assert story["score"] is None or 0 <= story["score"] <= 1
