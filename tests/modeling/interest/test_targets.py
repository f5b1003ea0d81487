"""The benchmarks' main figures, a little below what is measured, so that a fall shows."""

import numpy as np
import pytest

from benchmarks.interest import motifs, ratings
from benchmarks.interest.rated import human_stories
from benchmarks.interest.statistics import auc, partial_spearman, spearman
from modeling.interest.overall.formula import PARTS


def test_the_shipped_weights_are_the_fitted_ones_and_follow_the_ratings(shared):
    sets = ratings.rated_sets()
    for name, part in ratings.fit(sets).items():
        assert vars(PARTS[name]) == pytest.approx(vars(part), abs=0.02, rel=0.05), name
    (hanna, scratchplot), predicted = (s.table for s in sets), ratings.cross_validate(sets)
    assert spearman(predicted[0], hanna["rating"]) > 0.5
    assert partial_spearman(predicted[0], hanna["rating"], hanna["words"]) > 0.3
    assert spearman(predicted[1], scratchplot["rating"]) > 0.55


def test_planted_motifs_are_told_apart(shared):
    cases = motifs.planted(human_stories(), motifs.MOTIFS["test"], each=2)
    distant = np.array(cases["way"] == "distant")
    assert auc(cases["foreshadowing"], distant) > 0.85
