import polars as pl
import pytest

from modeling.interest.measures.temporal_ordering import EventOrder, load_order
from modeling.interest.release.tables import STORIES

MEAL = [["to order", "soup"], ["to eat"], ["to pay", "to leave"]]


def learn(stories):
    return EventOrder.learn(lambda: [pl.Series(stories, dtype=STORIES["events"])])


def meals(count):
    return [[*MEAL, [f"place{number}"]] for number in range(count)]


def test_the_usual_order_is_above_zero_and_its_reverse_below():
    order = learn(meals(20))
    assert order.agreement(MEAL) > 0 > order.agreement(MEAL[::-1])
    assert order.agreement([["to pay", "to leave"]]) > 0 > order.agreement([["to leave", "to pay"]])


def test_a_story_is_no_evidence_for_itself():
    lone = [["to dig"], ["to plant"], ["to water"]]
    order = learn([*meals(3), lone, lone])
    assert order.agreement(lone) is None
    assert order.agreement(lone[:2]) > 0


@pytest.mark.parametrize("stories", [[], [[]], [[[]]], meals(5)])
def test_what_is_saved_judges_the_same(tmp_path, stories):
    order = learn(stories)
    order.save(tmp_path)
    for story in ([], MEAL, *stories):
        assert load_order(tmp_path).agreement(story) == order.agreement(story)
    assert (order.agreement(MEAL) is None) == (len(stories) < 5)
