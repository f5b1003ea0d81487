import json

import pytest

from pipeline.settings import load_settings
from tests.releases import add, build, game, games
from warehouse.artifacts import Outcome, Spec, Store
from warehouse.releases.versions import everything, label


def model_on(home, release):
    spec = Spec("model", 1, {"corpus": release.version})
    return Store(home).publish(spec, lambda folder: Outcome())


@pytest.fixture
def history(home):
    """Three releases, each with a game more than the last."""
    add(home, games(1, 2))
    return [add(home, game(story_id)) and build(home) for story_id in (3, 4, 5)]


def test_diff_names_rows_and_settings(home, rpg):
    add(home, games(1, 2, 3))
    first = build(home)
    add(home, [game(1)[1] | {"text": "Ana dropped the lantern and ran away."}], replace=True)
    add(home, game(4))
    second = build(home)
    changes = rpg.json("diff", first.version[:6], "current")
    assert changes["settings"] == {}
    assert changes["tables"]["stories"]["added"] == ["import:4"]
    posts = changes["tables"]["posts"]
    assert (len(posts["added"]), posts["removed"], posts["changed"]) == (9, [], ["import:101"])
    assert posts["columns"] == {"text": 1}
    assert rpg.json("diff", second.path, first.path)["tables"]["stories"]["removed"] == ["import:4"]

    build(home, min_tokens=11)
    changes = rpg.json("diff")
    assert changes["settings"] == {"min_tokens": {"before": 5, "after": 11}}
    assert changes["tables"]["actions"]["removed"] and not changes["tables"]["posts"]["removed"]
    assert "min_tokens: 5 -> 11" in rpg("diff").stdout
    assert first.version in rpg("diff", "nonesuch", exit_code=2).stderr


def test_pin_keeps_the_rest_of_the_settings(home, rpg, history):
    home.settings_file.write_text("# mine\n[pipeline]\nworkers = 1 # slow\n[train]\n")
    rpg("pin", history[0].version[:8])
    assert load_settings(home).pipeline.release == history[0].version
    listed = [(each["version"], each["current"], each["pinned"]) for each in rpg.json("releases")]
    assert listed == [(r.version, n == 2, n == 0) for n, r in enumerate(history)][::-1]
    rpg("unpin")
    assert home.settings_file.read_text() == "# mine\n[pipeline]\nworkers = 1 # slow\n[train]\n"


def test_prune_keeps_the_pin_and_what_kept_artifacts_were_built_from(home, rpg, history):
    store = Store(home)
    model_on(home, history[0])
    rpg("pin", history[1].version)
    assert rpg.json("prune", "--keep", "0")["pruned"] == []

    rpg("unpin")
    before = set(map(label, everything(store)))
    planned = rpg.json("prune", "--keep", "0", "--dry-run")["pruned"]
    rpg("prune", "--keep", "0", input="n\n", exit_code=1)
    assert set(map(label, everything(store))) == before
    assert rpg.json("prune", "--keep", "0", "--yes")["pruned"] == planned
    assert planned[0] == label(history[1]) and len(planned) == 1
    assert set(map(label, everything(store))) == before - set(planned)
    traced = rpg.json("trace", "model")
    assert traced["release"] == history[0].version and len(traced["lineage"]) == 2


def test_verify_names_changed_missing_and_stray_files(home, rpg):
    add(home, games(1, 2, 3))
    release = build(home)
    assert rpg.json("verify") == {"checked": 4, "damaged": {}}
    part = next((release.path / "posts.parquet").iterdir())
    part.rename(part.with_name("other.parquet"))
    (release.path / "README.md").write_text("edited")
    damaged = json.loads(rpg("verify", "corpus", "--json", exit_code=1).stdout)["damaged"]
    assert damaged == {
        label(release): ["README.md", f"posts.parquet/{part.name}", "posts.parquet/other.parquet"]
    }


def test_commands_on_an_empty_home_say_what_to_run(rpg):
    assert rpg.json("releases") == []
    for command in (["diff"], ["verify"], ["pin"], ["trace", "x"], ["export", "csv", "x"]):
        assert "rpg build" in rpg(*command, exit_code=2).stderr
