"""Dagster's graph is the only registry: whatever is written under pipeline/defs is in it."""

import json
import os
import shutil
import subprocess
import sys

import dagster as dg
import polars as pl
import pytest

from pipeline.asset_graph import asset_graph, remembered_graph
from pipeline.defs.graph import read_graph, stored
from pipeline.defs.loading import load_graph
from pipeline.plans.corpus import normalized_tokens
from pipeline.settings import SECTIONS
from pipeline.versioning.planner import Planner
from tests.homes import add_games
from tests.manual import ROOT, blocks
from warehouse import open_release
from warehouse.errors import InputError

# One process runs them all, since each would otherwise import Dagster anew.
COMMANDS = """
import json, sys
from pipeline.cli.main import main
from pipeline.defs import defs
from pipeline.build import build
from warehouse.home import Home

print(json.dumps([key.to_user_string() for key in defs().resolve_all_asset_keys()]))
for step in json.loads(sys.argv[2]):
    if step == "build it":
        build(Home.resolve(sys.argv[1]), ["busiest_characters"]).or_raise()
    else:
        main([*step.split("|"), "--home", sys.argv[1], "--json"], standalone_mode=False)
"""


def own_assets():
    return next(it.text for it in blocks(ROOT / "docs" / "guides" / "own-asset.md") if it.file)


def test_the_manual_s_plain_asset_is_in_the_ui_rpg_run_and_rpg_status(whole, tmp_path):
    name, code = "pipeline/defs/busiest/assets.py", own_assets()
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "pipeline", checkout / "pipeline")
    (checkout / name).parent.mkdir()
    (checkout / name).write_text(code, encoding="utf-8")
    more = tmp_path / "more.csv"
    more.write_text("story_id,tab,author,text\n1,ic,ann,She drew her bow and waited.\n")

    steps = ["status", "run", "status", f"import|{more}", "build", "status", "build it", "status"]
    done = subprocess.run(
        [sys.executable, "-c", COMMANDS, whole.root, json.dumps(steps)],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    keys, *answers = map(json.loads, done.stdout.splitlines())
    assert "busiest_characters" in keys
    listed = (row for answer in answers for row in answer.get("assets", ()))
    rows = [row for row in listed if row["asset"] == "busiest_characters"]
    assert [row["state"] for row in rows] == ["missing", "fresh", "stale", "fresh"]
    assert rows[2]["why"] == "corpus changed"
    busiest = pl.read_csv(whole.root / "busiest_characters.csv")
    assert busiest["actions"].sum() == open_release(whole.root).counts["actions"]


def test_a_check_in_the_user_s_own_file_can_fail_a_run(home, rpg, tmp_path, monkeypatch):
    add_games(home, 1)
    (file := tmp_path / "strict_assets.py").write_text(own_assets().replace("> 0", "> 9999"))
    monkeypatch.setenv("RPG_ASSETS", str(file))
    assert "somebody_acts" in rpg("run", "busiest_characters", exit_code=1).stderr
    assert "The choices are" in rpg("run", "busiest", exit_code=2).stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent.py", "no Python file"), ("a.b.py", "no Python file"), ("json.py", "Rename")],
)
def test_an_own_file_that_cannot_be_loaded_is_named(rpg, tmp_path, monkeypatch, name, message):
    for present in ("a.b.py", "json.py"):
        (tmp_path / present).touch()
    monkeypatch.setenv("RPG_ASSETS", str(tmp_path / name))
    assert message in rpg("status", exit_code=2).stderr


def test_the_remembered_graph_is_dagster_s():
    for _ in ("read from Dagster or the cache", "read from the cache"):
        remembered_graph.cache_clear()
        assert asset_graph() == load_graph()
        assert list(asset_graph()) == list(load_graph())


def test_each_plan_hashes_every_dependency_that_dagster_knows(whole):
    graph = load_graph()
    planner = Planner(whole, graph)
    for node in (node for node in graph.values() if node.stored):
        spec = planner.plan(node.name).spec
        hashed = {"raw" if graph[dep].is_raw else planner.kind(dep) for dep in node.deps}
        assert hashed <= spec.inputs.keys()
        assert spec.version == planner.require(node.name).version


def test_every_setting_that_shapes_an_artifact_belongs_to_an_asset():
    declared = {
        name for node in load_graph().values() if node.stored for name in node.stored.settings
    }
    # A comparison hashes its settings into the result that they ask for.
    for table in SECTIONS.keys() - {"crawl", "pipeline", "compare"} - declared:
        assert {f"{table}.{name}" for name in SECTIONS[table].model_fields} <= declared


@pytest.mark.parametrize(
    ("dep", "setting", "message"),
    [
        ("plian", "corpus", "depends on plian, but that is no asset"),
        ("plain", "corpus", "depends on plain, but that is a plain asset"),
        (None, "corpus.min_token", "corpus.min_token, but that is no setting"),
    ],
)
def test_what_a_version_could_not_hash_is_an_error(dep, setting, message):
    @dg.asset
    def plain():
        pass

    declared = stored(normalized_tokens, settings=[setting])

    @dg.asset(deps=[dep] if dep else [], code_version="1", metadata=declared)
    def kept():
        pass

    with pytest.raises(InputError, match=message):
        read_graph([plain, kept])


def test_a_build_is_handed_only_the_settings_that_its_version_hashes(home):
    add_games(home, 2)
    home.settings_file.write_text("[corpus]\nmin_tokens = 7\n")
    plan = Planner(home, load_graph()).plan("filtered_sentences")
    assert "pronouns" in plan.spec.settings and "min_tokens" not in plan.spec.settings
    assert plan.content.keys() <= plan.spec.inputs.keys()
