"""Dagster's graph is the only registry: whatever is written under pipeline/defs is in it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

import pipeline
from pipeline.asset_graph import asset_graph
from pipeline.defs import load_graph
from pipeline.defs.graph import read_graph, stored
from pipeline.plans.corpus import normalized_tokens
from pipeline.settings import SECTIONS
from pipeline.versioning.planner import Planner
from tests.homes import add_games
from warehouse.errors import InputError

ROOT = Path(pipeline.__file__).parents[1]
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
        build(Home.resolve(sys.argv[1]), ["longest_stories"]).or_raise()
    else:
        main([*step.split("|"), "--home", sys.argv[1], "--json"], standalone_mode=False)
"""


def test_the_manual_s_plain_asset_is_in_the_ui_rpg_run_and_rpg_status(whole, tmp_path):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    name, code = re.search(r"(?s)```python\n# (pipeline/defs/\S+)\n(.*?)```", page).groups()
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
    assert "longest_stories" in keys
    rows = [
        row for it in answers for row in it.get("assets", ()) if row["asset"] == "longest_stories"
    ]
    assert [row["state"] for row in rows] == ["missing", "fresh", "stale", "fresh"]
    assert rows[2]["why"] == "corpus changed"
    assert len((whole.root / "longest_stories.csv").read_text().splitlines()) == 1 + 9


def test_the_remembered_graph_is_dagster_s():
    for _ in ("read from Dagster or the cache", "read from the cache"):
        asset_graph.cache_clear()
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
    for table in SECTIONS.keys() - {"crawl", "pipeline"} - declared:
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
