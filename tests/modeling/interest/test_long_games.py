"""Scenes, pairs and table talk, on model-written games."""

import random

import pytest

from modeling.interest.measures.foreshadowing import candidates
from modeling.interest.prose import scenes
from modeling.interest.scoring import Scorer, score_story
from tests.modeling.interest.stories import OTHER, PAYOFF, PLAIN, SETUP, game, planted

BOX = "Mara wrapped a music box in wool.", "At last Mara wound up the music box, and it sang."


def ends(pair):
    return pair["setup"]["text"], pair["payoff"]["text"]


def test_a_distant_motif_is_named_and_beats_an_adjacent_or_unrelated_one():
    texts = [planted(SETUP, PAYOFF), planted(SETUP, PAYOFF, (5, 5)), planted(SETUP, OTHER)]
    distant, adjacent, unrelated = Scorer().score(texts)
    assert (distant["setup"]["sentence"], distant["setup"]["text"]) == (2, SETUP)
    assert (distant["payoff"]["sentence"], distant["payoff"]["text"]) == (13, PAYOFF)
    assert "revolver" in distant["setup"]["words"] and "pistol" in distant["payoff"]["words"]
    assert distant["pairs"][0] == {"strength": distant["foreshadowing"]} | {
        end: distant[end] for end in ("setup", "payoff")
    }
    assert distant["foreshadowing"] > 0.9
    assert max(adjacent["foreshadowing"], unrelated["foreshadowing"]) < 0.5


def test_a_long_game_gives_its_motifs_and_not_its_habits(monkeypatch):
    monkeypatch.setattr(candidates, "_BLOCK", 37)
    posts = game("harbour", "forest", "palace")
    assert Scorer().score([posts])[0]["pairs"] == []
    for place in range(3, len(posts), 9):
        posts[place] += " She tucked her long auburn hair behind one ear."
    for place, sentence in zip((2, 50, 22, 58), (SETUP, PAYOFF, *BOX), strict=True):
        posts[place] += f" {sentence}"
    (story,) = Scorer().score([posts])
    assert {ends(pair) for pair in story["pairs"]} == {(SETUP, PAYOFF), BOX}
    assert [scene["setup"] is not None for scene in story["scenes"]] == [False, False, True]
    assert ends(story["scenes"][2]) == ends(story["pairs"][0])


@pytest.mark.parametrize("window", [300, 50])
def test_scenes_are_cut_where_the_place_changes_and_cover_the_posts(monkeypatch, window):
    monkeypatch.setattr(scenes, "WINDOW", window)
    posts = game("harbour", "forest", "palace", "harbour")
    posts[19] = posts[-1] = "((Sorry, I am away until Monday.))"
    (story,) = Scorer().score([posts])
    found = story["scenes"]
    assert [(s["first_post"], s["last_post"]) for s in found] == [
        (n + 1, n + 20) for n in range(0, 80, 20)
    ]
    assert sum(scene["words"] for scene in found) == story["words"]
    assert {"oak", "moss", "fern", "stag", "owl", "thicket"} & set(found[1]["keywords"])
    scores = [scene["score"] for scene in found]
    assert story["score_low"] < story["score"] < story["score_high"]
    assert min(scores) <= story["score"] <= max(scores)
    (shorter,) = Scorer().score([posts[:20]])
    assert shorter["score_high"] - shorter["score"] > story["score_high"] - story["score"]


def test_one_long_text_is_cut_between_its_lines():
    story = score_story("\n\n".join(game("harbour", "forest", "palace")))
    assert [scene["first_sentence"] for scene in story["scenes"]] == [1, 61, 121]


def test_dice_table_talk_and_quoted_posts_change_no_figure():
    posts, rng = game("harbour"), random.Random(0)
    asides = [
        "\nPerception 1d20+7 = 19",
        " ((Sorry for the wait, guys!))",
        f"\n[quote=Ash]{PLAIN}[/quote]",
    ]
    clean, noisy = Scorer().score([posts, [post + rng.choice(asides) for post in posts]])
    assert noisy == clean


def test_a_story_that_is_no_game_has_no_table_talk():
    text = "You never answer my posts. I guess you guys are busy. Sorry, I will wait until Monday."
    assert score_story(text)["sentences"] == 3
