import numpy as np
import polars as pl
import pytest

from modeling.interest.measures.temporal_ordering import EVENTS, EventOrder, read_order

MEAL = [["to order", "soup"], ["to eat"], ["to pay", "to leave"]]


def learn(stories):
    return EventOrder.learn(pl.Series(stories, dtype=EVENTS))


def judged(order, *stories):
    return order.agreements(pl.Series(stories, dtype=EVENTS))


def meals(count):
    return [[*MEAL, [f"place{number}"]] for number in range(count)]


def test_the_usual_order_is_above_zero_and_its_reverse_below():
    stories = MEAL, MEAL[::-1], [["to pay", "to leave"]], [["to leave", "to pay"]]
    assert np.sign(judged(learn(meals(20)), *stories)).tolist() == [1, -1, 1, -1]


def test_a_story_is_no_evidence_for_itself_even_after_it_has_grown():
    lone = [["to dig"], ["to plant"], ["to water"]]
    same, grown, other = judged(learn([*meals(3), lone, lone]), lone, [*lone, ["soup"]], lone[1:])
    assert np.isnan(same) and np.isnan(grown) and other > 0


@pytest.mark.parametrize("stories", [[], [[]], [[[]]], meals(5)])
def test_what_is_saved_judges_the_same(tmp_path, stories):
    order = learn(stories)
    order.save(tmp_path)
    before, after = (judged(o, MEAL, [], *stories) for o in (order, read_order(tmp_path)))
    np.testing.assert_array_equal(before, after)
    assert np.isnan(before[0]) == (len(stories) < 5)
