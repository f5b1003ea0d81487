import errno
import json
import multiprocessing
import os
import random
import shutil
import time

import pytest

from warehouse.artifacts import Artifact, Check, ChecksFailedError, Outcome, Spec, Store
from warehouse.errors import BusyError, InputError
from warehouse.home import Home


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
    assert {path.name for path in store.folder("thing").glob("*/")} == {"current", good.version}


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


def test_a_file_that_the_last_version_holds_is_stored_once_unless_it_is_damaged_there(home):
    store = Store(home)
    first, second = (store.publish(spec(number), writing("same")) for number in (1, 2))
    assert any((second.path / "a").samefile(first.path / name) for name in "abc")
    (second.path / "a").write_text("rot")
    assert not store.publish(spec(3), writing("same")).damaged_files()


def test_a_copy_without_links_or_file_times_works_and_keeps_its_order(home, tmp_path):
    built = [Store(home).publish(spec(n), writing(str(n))).version for n in range(4)]
    store = Store(Home(shutil.copytree(home.root, tmp_path / "copy")))
    for age, version in enumerate(built):
        os.utime(store.folder("thing") / version / "manifest.json", (1000 - age, 1000 - age))
    assert not (store.folder("thing") / "current").is_symlink()
    assert [each.version for each in store.versions("thing")] == built
    assert store.current("thing") == store.versions("thing")[-1]
    store.withdraw("thing", built[-1])
    assert {path.name for path in store.folder("thing").glob("*/")} == set(built[:-1])

    again = Store(Home(shutil.copytree(home.root, tmp_path / "again")))
    assert again.publish(spec(9), writing("nine")) == again.current("thing")


def test_only_what_the_store_made_is_ever_deleted(home):
    store = Store(home)
    theirs = [home.artifacts / name for name in ("plots/.notes", "plots/a/b", "thing/mine/c")]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    last = [store.publish(spec(n), writing(str(n))) for n in range(3)][-1]
    store.clear_superseded("thing")
    store.withdraw("thing", "mine")
    store.withdraw("plots", "a")
    assert (store.kinds(), store.versions("thing")) == (["thing"], [last])
    assert all(path.exists() for path in theirs)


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
