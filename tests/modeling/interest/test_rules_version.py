"""Stored rows are reused while the asset's code version stays, so it must rise with any figure."""

import pytest

from modeling.interest.scoring import Scorer
from pipeline.asset_graph import asset_graph
from tests.modeling.interest.stories import PAYOFF, SETUP, game, planted

NAMES = ("score", "foreshadowing", "unexpectedness", "grammaticality", "contextuality", "sentences")
# Add an entry for a new version. Never change an old one.
RECORDED = {
    "8": [0.5729, 0.9189, 0.7914, 0.973, -0.0095, 14, 0.1567, 0.0076, 0.4632, 0.9901, 0.1342, 120]
}


def test_figures_change_only_with_the_code_version():
    stories = Scorer().score([planted(SETUP, PAYOFF), game("harbour", "forest")])
    figures = [story[name] for story in stories for name in NAMES]
    version = asset_graph()["interest_scores"].code_version
    assert figures == pytest.approx(RECORDED.get(version, []), abs=0.001)
