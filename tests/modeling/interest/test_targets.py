"""The benchmarks' main figures, a little below what is measured, so that a fall shows."""

import random

import numpy as np
import pytest

from benchmarks.interest import games, motifs, ratings, scenes
from benchmarks.interest.rated import human_stories
from benchmarks.interest.statistics import auc, spearman
from modeling.interest.overall.formula import read_weights
from modeling.interest.scoring import Scorer


def test_the_shipped_weights_are_the_fitted_ones_and_travel(shared):
    sets = ratings.rated_sets()
    shipped, fitted = read_weights(), ratings.fitted(sets)
    assert shipped.keys() == fitted.keys()
    for name, part in fitted.items():
        assert vars(shipped[name]) == pytest.approx(vars(part), abs=0.01, rel=0.05), name
    scores = ratings.held_out_scores(sets)
    assert np.mean([spearman(scores[name], sets[name]["rating"]) for name in sets]) > 0.45


def test_shuffling_its_sentences_lowers_a_story(shared):
    stories, rng = human_stories(), random.Random(0)
    whole, shuffled = (
        np.array([story["score"] for story in Scorer().score(map(" ".join, told))])
        for told in (stories, [rng.sample(story, len(story)) for story in stories])
    )
    assert shuffled.mean() < whole.mean() and (shuffled < whole).mean() > 0.6


def test_planted_motifs_are_told_apart(shared):
    cases = motifs.planted(human_stories(), motifs.MOTIFS["test"], each=2)
    distant = np.array(cases["way"] == "distant")
    assert auc(cases["foreshadowing"], distant) > 0.87


def test_splices_in_real_games_are_found_twice_as_well_as_by_equal_cuts(shared):
    found = scenes.border_scores(games.held_out("forum"), repeats=1)
    assert found["scenes"][1] > 2 * found["equal cuts"][1]
