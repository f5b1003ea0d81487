import errno
import json
import multiprocessing
import os
import random
import time

import pytest

from warehouse.artifacts import Artifact, Check, ChecksFailedError, Outcome, Spec, Store
from warehouse.errors import BusyError, InputError


def spec(number):
    return Spec("thing", 1, {"raw": str(number)}, {"size": 3})


def writing(text, checks=()):
    def build(folder):
        for name in "abc":
            (folder / name).write_text(text)
        return Outcome({"letters": len(text)}, checks=checks)

    return build


def never(folder):
    raise AssertionError("built twice")


def test_version_follows_inputs_settings_and_rules_but_not_their_order():
    base = Spec("thing", 1, {"a": "1", "b": "2"}, {"x": 1})
    assert base.version == Spec("thing", 1, {"b": "2", "a": "1"}, {"x": 1}).version
    others = [
        Spec("thing", 2, base.inputs, base.settings),
        Spec("thing", 1, {"a": "1", "b": "3"}, base.settings),
        Spec("thing", 1, base.inputs, {"x": 2}),
    ]
    assert len({base.version, *(other.version for other in others)}) == 4


def test_a_stored_version_becomes_current_again_without_work(home):
    store = Store(home)
    first = store.publish(spec(1), writing("one"))
    second = store.publish(spec(2), writing("two"))
    assert store.current("thing") == second
    assert store.publish(spec(1), never) == first == store.current("thing")
    assert store.versions("thing") == [first, second]


def test_a_failed_check_or_a_full_disk_leaves_the_current_version(home):
    def full_disk(folder):
        (folder / "a").write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    store = Store(home)
    good = store.publish(spec(1), writing("one"))
    with pytest.raises(ChecksFailedError, match="unique: 2 ids repeat"):
        store.publish(spec(2), writing("two", [Check("unique", False, "2 ids repeat")]))
    with pytest.raises(OSError, match="No space"):
        store.publish(spec(3), full_disk)
    assert store.current("thing") == good
    assert {path.name for path in store.folder("thing").iterdir()} == {"current", good.version}


@pytest.mark.parametrize("name", ["b", "manifest.json"])
def test_a_damaged_version_is_built_again(home, name):
    store = Store(home)
    (store.publish(spec(1), writing("one")).path / name).write_text("rot")
    repaired = store.publish(spec(1), writing("one"))
    assert (repaired.path / "b").read_text() == "one"
    assert repaired.damaged_files() == []


def test_a_newer_format_is_refused_and_kept(home):
    store = Store(home)
    manifest = store.publish(spec(1), writing("one")).path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match=r"format version 99.*Upgrade"):
        Artifact.open(manifest.parent)
    with pytest.raises(InputError, match="format version 99"):
        store.publish(spec(1), never)


def test_withdrawing_the_current_version_leaves_none(home):
    store = Store(home)
    kept = store.publish(spec(1), writing("one"))
    store.withdraw("thing", store.publish(spec(2), writing("two")).version)
    assert store.current("thing") is None
    assert store.versions("thing") == [kept]


def test_a_held_lock_is_refused_to_one_who_will_not_wait(home):
    with (
        home.lock("crawl"),
        pytest.raises(BusyError, match="crawl"),
        home.lock("crawl", wait=False),
    ):
        pass


def publish_for_ever(home, started):
    while True:
        text = os.urandom(8).hex()
        Store(home).publish(spec(text), writing(text))
        started.set()


def test_a_writer_killed_at_any_moment_leaves_a_whole_version(home):
    context, rng = multiprocessing.get_context("spawn"), random.Random(0)
    for _ in range(5):
        started = context.Event()
        writer = context.Process(target=publish_for_ever, args=(home, started))
        writer.start()
        assert started.wait(60)
        time.sleep(rng.uniform(0, 0.03))
        writer.kill()
        writer.join()
        current = Store(home).current("thing")
        assert (current.path / "c").read_text() == current.spec.inputs["raw"]
        assert not any(artifact.damaged_files() for artifact in Store(home).versions("thing"))
