import re
from collections import Counter
from itertools import combinations

import polars as pl
import pytest

from rpg_crawler.sample.games import sample_games, sample_posts
from rpg_crawler.sample.games.styles import PLAIN


def words(text):
    return re.findall(r"[a-z]+", text.lower())


def written_by(game, character, tab):
    return " ".join(text for author, text in game.tabs[tab] if author == character.player)


def plain_games():
    return [game for game in sample_games() if game.style == PLAIN]


def test_a_seed_decides_the_games():
    assert sample_posts(3).equals(sample_posts(3))
    assert not sample_posts(3).equals(sample_posts(4))


@pytest.mark.parametrize("seed", range(5))
def test_posts_are_whole_and_in_order(seed):
    posts = sample_posts(seed)
    assert posts["story_id"].n_unique() == posts["title"].n_unique() >= 44
    assert posts["post_id"].is_unique().all()
    assert posts.filter(pl.col("text").str.contains(r"[<>{}|*]|  ")).is_empty()
    for _, tab in posts.sort("post_id").group_by("story_id", "tab"):
        assert tab["position"].to_list() == list(range(tab.height))


def test_sheets_are_no_near_copies():
    shingles = []
    for game in plain_games():
        for character in game.cast:
            tokens = words(written_by(game, character, "char"))
            shingles.append(set(zip(tokens, tokens[1:], tokens[2:], strict=False)))
    assert max(len(a & b) / len(a | b) for a, b in combinations(shingles, 2)) < 0.4


def test_a_role_can_be_told_from_the_actions():
    games = plain_games()
    seen = {character.role: Counter() for game in games for character in game.cast}
    for game in games[:24]:
        for character in game.cast:
            seen[character.role].update(words(written_by(game, character, "ic")))
    overall = sum(seen.values(), Counter())

    def likeliest_role(text):
        known = [word for word in words(text) if word in overall]
        return max(seen, key=lambda role: sum(seen[role][w] / overall[w] for w in known))

    right = [
        likeliest_role(written_by(game, character, "ic")) == character.role
        for game in games[24:]
        for character in game.cast
    ]
    assert sum(right) / len(right) > 0.8


def test_half_the_games_open_with_a_set_up_and_close_with_its_pay_off():
    games = sample_games()
    planted = [game for game in games if game.foreshadowing]
    assert len(planted) == len(games) // 2
    for game in planted:
        setup, payoff = game.foreshadowing
        assert setup in game.tabs["ic"][0][1]
        assert payoff in game.tabs["ic"][-1][1]


def test_each_style_shows_in_its_game():
    for game in sample_games()[-8:]:
        style, story = game.style, " ".join(text for _, text in game.tabs["ic"])
        assert bool(game.tabs["char"]) == (style.sheets in ("stat_blocks", "questionnaires"))
        assert bool(re.search(r"d20|OOC|\(\(", story)) == style.dice
        assert bool(re.search(r'" I (said|told|added)', story)) == ("first" in style.voices)
        assert bool(re.search(r'" s?he (says|tells|adds)', story)) == ("present" in style.voices)
        players = {character.player for character in game.cast}
        assert len(game.cast) - len(players) == bool(style.second_character)
        if style.second_character == "instead":
            turns = [text for author, text in game.tabs["ic"] if author == game.cast[0].player]
            assert game.cast[-1].name not in turns[0] and game.cast[0].name not in turns[-1]
