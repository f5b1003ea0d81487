import errno
import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warehouse.artifacts import Outcome, Spec, Store
from warehouse.parts import build_parts, cut, part_digests, part_name


def runs_of(sizes, limit=100):
    ids = sorted(sizes)
    return [tuple(ids[n] for n in run) for run in cut(ids, map(sizes.get, ids), limit)]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.dictionaries(st.text(max_size=4), st.integers(0, 150), max_size=60))
def test_runs_hold_every_item_in_order_and_stay_within_the_limit(sizes):
    runs = runs_of(sizes)
    assert [item for run in runs for item in run] == sorted(sizes)
    assert all(len(run) == 1 or sum(map(sizes.get, run)) <= 100 for run in runs)


def test_a_change_leaves_distant_runs_alone():
    rng = random.Random(0)
    sizes = {f"s:{number}": rng.randint(1, 20) for number in range(500)}
    runs = set(runs_of(sizes))
    for _ in range(50):
        sizes[f"s:{rng.randrange(1000)}"] = rng.randint(1, 20)
        new = set(runs_of(sizes)) - runs
        assert sum(sizes[item] for run in new for item in run) <= 220
        runs = set(runs_of(sizes))


def publish(home, *words):
    """An artifact with a part a word, and the words that had to be built."""
    store, built = Store(home), []
    keys = {part_name(number): word for number, word in enumerate(words)}

    def build(folder):
        def write(names):
            for name in names:
                built.append(keys[name])
                (folder / f"{name}.txt").write_text(keys[name])
                yield len(keys[name])

        return Outcome(build_parts(folder, store.earlier("words"), keys, write))

    return store.publish(Spec("words", 1, {}, keys), build), built


def test_an_unchanged_part_is_linked_under_its_new_number(home):
    first, _ = publish(home, "one", "three")
    second, built = publish(home, "zero", "one", "three")
    assert built == ["zero"]
    assert list(second.counts.values()) == [4, 3, 5]
    assert (second.path / "part-00002.txt").samefile(first.path / "part-00001.txt")
    assert list(part_digests(second).values())[1:] == list(part_digests(first).values())


@pytest.mark.parametrize(
    ("name", "again"), [("part-00000.txt", ["one"]), ("parts.json", ["one", "two"])]
)
def test_damage_is_never_carried_over(home, name, again):
    (publish(home, "one", "two")[0].path / name).write_text("rot")
    repaired, built = publish(home, "one", "two")
    assert built == again
    assert (repaired.path / "part-00000.txt").read_text() == "one"


def test_a_disk_without_links_gets_copies(home, monkeypatch):
    def refuse(*paths):
        raise OSError(errno.EPERM, "Operation not permitted")

    publish(home, "one")
    monkeypatch.setattr(os, "link", refuse)
    second, built = publish(home, "one", "two")
    assert built == ["two"] and (second.path / "part-00000.txt").read_text() == "one"
