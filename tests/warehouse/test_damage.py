"""A lost or damaged file, a full disk or an odd path gives one message with the cure."""

import errno
import json
import os
import shutil
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

from benchmarks.corpus.building import table
from pipeline.cli.main import main
from tests.conftest import Rpg
from warehouse.artifacts import Spec, Store
from warehouse.diagnosis import explained
from warehouse.errors import RpgError
from warehouse.home import Home


@pytest.fixture
def home(release, tmp_path):
    """A copy of the released home, made as `cp -rL` would make it."""
    root = release.path.parents[2]
    return Home(shutil.copytree(root, tmp_path / "copy", copy_function=shutil.copyfile))


def writers(folder):
    return set(table(Store(Home(folder)).current("corpus"), "posts")["author_id"])


def test_a_lost_key_is_replaced_only_when_asked(home, rpg):
    key, before = home.state / "secret.key", writers(home.root)
    assert "is whole" in rpg("new-key", "--yes", exit_code=2).stderr
    key.unlink()
    assert "rpg new-key" in rpg("build", exit_code=1).stderr
    rpg("new-key", input="n\n", exit_code=1)
    (home.state / "forgotten.json").write_text("{}")
    assert "rpg forget" in rpg("new-key", "--yes", exit_code=2).stderr
    assert not key.exists()
    (home.state / "forgotten.json").unlink()
    rpg("new-key", "--yes")
    rpg("build")
    assert before.isdisjoint(writers(home.root))


@pytest.mark.parametrize(
    ("named", "told"),
    [
        ("s3://bucket/x", "cannot be at a URL"),
        ("https://example.org/x", "cannot be at a URL"),
        ("~no-such-user/x", "cannot be used"),
        ("caf\udce9", "not UTF-8"),
        (f"{__file__}/x", "is a file"),
        ("x" * 300, "too long"),
    ],
    ids=range(6),
)
def test_a_home_that_cannot_be_is_refused(tmp_path, monkeypatch, named, told):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["build", "--home", named], catch_exceptions=False)
    assert result.exit_code and told in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_home_works_at_a_path_full_of_signs(home, tmp_path):
    rpg = Rpg(Home(home.root.rename(tmp_path / "a%b:c*d #split=1'{x}")))
    rpg.home.settings_file.write_text("[corpus]\nmin_tokens = 6\n")
    assert rpg.json("build")["counts"]["stories"] == 6
    for command in (["status"], ["diff"], ["verify"], ["show", "1"], ["report"]):
        rpg(*command)
    rpg("export", "csv", rpg.home.root / "out")


@pytest.mark.parametrize("sign", ["%20", "?"])
def test_a_path_that_dagster_would_misread_is_refused(home, tmp_path, sign):
    rpg = Rpg(Home(home.root.rename(tmp_path / f"a{sign}b")))
    assert f"path has {sign}" in rpg("report", exit_code=2).stderr
    assert list(tmp_path.iterdir()) == [rpg.home.root]


def test_a_cut_part_is_named_by_whatever_reads_it_and_a_build_repairs_it(home, rpg, tmp_path):
    release = Store(home).current("corpus")
    for part in (release.path / "posts.parquet").iterdir():
        os.truncate(part, part.stat().st_size // 2)
    for command in (["export", "csv", tmp_path / "out"], ["show", "1"], ["diff", "current"]):
        assert "posts.parquet" in rpg(*command, exit_code=1).stderr
    rpg("build")
    rpg("verify")


def test_verify_goes_on_past_a_damaged_manifest(home, rpg):
    splits = Store(home).current("splits")
    (splits.path / "manifest.json").write_text("{")
    found = json.loads(rpg("verify", "--json", exit_code=1).stdout)
    assert found == {"checked": 4, "damaged": {f"splits/{splits.version}": ["manifest.json"]}}


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="Needs /dev/full.")
@pytest.mark.parametrize("pyarrow", [False, True])
def test_a_full_disk_is_known_in_any_librarys_words(home, pyarrow):
    with (
        Path("/dev/full").open("wb", buffering=0) as full,
        pytest.raises(RpgError, match="Free some space"),
        explained(home),
    ):
        pl.DataFrame({"a": range(10_000)}).write_parquet(full, use_pyarrow=pyarrow)


def test_a_bug_in_a_whole_home_keeps_its_traceback(home):
    with pytest.raises(KeyError), explained(home):
        raise KeyError("bug")


def test_a_disk_without_symbolic_links_is_refused_before_any_work(home, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "symlink", refuse)
    with pytest.raises(RpgError, match="no symbolic links"):
        Store(home).publish(Spec("thing", 1, {}), lambda folder: pytest.fail("It was built."))
