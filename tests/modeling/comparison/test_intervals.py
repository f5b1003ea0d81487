import numpy as np
import polars as pl
import pytest
from scipy import stats

from modeling.comparison.intervals import ratio, share


def test_stories_of_one_size_give_students_interval_of_their_means():
    values = np.random.default_rng(0).normal(size=8)
    items = pl.DataFrame({"story_id": np.arange(8).repeat(3), "part": values.repeat(3), "whole": 1})
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    found = ratio(items, pl.col("part"), pl.col("whole"))
    assert found == pytest.approx((values.mean(), *expected))
    assert ratio(items.head(12), pl.col("part"), pl.col("whole"))[1:] == (None, None)


def test_ten_uneven_stories_cover_the_truth_about_as_often_as_promised():
    random, covered = np.random.default_rng(0), 0
    story = np.arange(10).repeat([4, 12, 14, 16, 26, 30, 30, 38, 60, 70])
    for _ in range(400):
        part = random.normal(size=10)[story] + random.normal(size=len(story))
        items = pl.DataFrame({"story_id": story, "part": part, "whole": 1})
        _, low, high = ratio(items, pl.col("part"), pl.col("whole"))
        covered += low < 0 < high
    assert 0.91 < covered / 400 < 0.98


def test_a_perfect_score_on_few_items_is_still_uncertain():
    items = pl.DataFrame({"story_id": np.arange(6).repeat(2), "hit": True})
    wilson = stats.binomtest(12, 12).proportion_ci(method="wilson")
    assert share(items, pl.col("hit")) == pytest.approx((1, *wilson))
