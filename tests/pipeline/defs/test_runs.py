"""Runs as the UI starts them: the real definitions, in the home's own instance."""

import shutil
from dataclasses import dataclass

import dagster as dg
import pytest

from pipeline.asset_graph import asset_graph
from pipeline.corpus.stages import audit
from pipeline.defs import automation, defs
from pipeline.defs.resources import run_lock
from pipeline.history.instance import open_instance
from rpg_crawler.sample.server import SampleForum
from tests.conftest import Rpg
from tests.homes import QUICK_TRAINING, add_games, games
from warehouse.artifacts import Check, Store
from warehouse.home import Home

STORED = [name for name, node in asset_graph().items() if node.stored]
MODELS = {"action_lm", "action_lms", "char_lm", "char_lms"}


@dataclass
class Ui:
    home: Home

    def definitions(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("RPG_HOME", str(self.home.root))
            return defs()

    def run(self, job="__ASSET_JOB", assets=None, **settings):
        job = self.definitions().resolve_job_def(job)
        with open_instance(self.home) as instance:
            return job.execute_in_process(
                {"resources": {"warehouse": {"config": settings}}},
                instance,
                raise_on_error=False,
                asset_selection=assets and [dg.AssetKey(name) for name in assets],
            )

    def tick(self, sensor):
        definitions = self.definitions()
        with open_instance(self.home) as instance:
            context = dg.build_sensor_context(instance, definitions=definitions)
            return definitions.resolve_sensor_def(sensor).evaluate_tick(context)


def metadata(result):
    events = result.get_asset_materialization_events()
    return {e.asset_key.to_user_string(): e.materialization.metadata for e in events}


def states(home):
    return {row["asset"]: row["state"] for row in Rpg(home).json("status")["assets"]}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("all") / "home")
    home.root.mkdir()
    home.settings_file.write_text(QUICK_TRAINING)
    add_games(home, 8)
    return home, Ui(home).run()


@pytest.fixture
def whole(first_run, home):
    shutil.copytree(first_run[0].root, home.root, symlinks=True, dirs_exist_ok=True)
    return home


def test_materialize_all_works_on_what_the_home_holds(first_run):
    home, result = first_run
    assert result.success
    shown = metadata(result)
    assert set(shown) == set(asset_graph())
    assert shown["forum_posts"]["requests"].value == 0
    assert shown["imported_posts"]["dagster/row_count"].value == games(8).height
    assert shown["corpus"]["stories"].value == 8
    assert shown["corpus"]["dagster/column_schema"].value.columns[0].description
    assert all(check.passed for check in result.get_asset_check_evaluations())
    versions = {row["asset"]: row["version"] for row in Rpg(home).json("status")["assets"]}
    for event in result.get_asset_materialization_events()[2:]:
        name = event.asset_key.to_user_string()
        assert event.materialization.tags["dagster/data_version"] == versions[name]


def test_history_holds_no_member_s_name_or_post(first_run):
    stored = b"".join(path.read_bytes() for path in first_run[0].dagster.rglob("*.db*"))
    assert b"filtered_sentences" in stored
    posts = games(8)
    openings = [text[:60] for text in posts["text"] if len(text) > 60]
    assert [text for text in {*posts["author"], *openings} if text.encode() in stored] == []


def test_nothing_new_builds_nothing(whole):
    shown = metadata(Ui(whole).run())
    assert all(shown[name]["reused"].value for name in STORED)
    with open_instance(whole) as instance:
        runs = instance.get_runs_count()
        Rpg(whole)("run")
        assert instance.get_runs_count() == runs
    assert Rpg(whole).json("status")["next"] is None


def test_new_posts_rebuild_the_scores_and_leave_the_models_stale_until_retrained(whole):
    ui = Ui(whole)
    assert not ui.tick("retrain_on_growth").run_requests
    add_games(whole, 2, skip=8)
    assert set(states(whole).values()) == {"stale"}
    assert ui.run("refresh").success
    stale = {name for name, state in states(whole).items() if state == "stale"}
    assert stale == MODELS | {"matcher", "evaluation", "surprisal", "report"}
    assert "corpus changed" in Rpg(whole)("status").stdout

    release = Store(whole).current("corpus").version
    assert [request.run_key for request in ui.tick("retrain_on_growth").run_requests] == [release]
    assert ui.run("retrain").success
    assert set(states(whole).values()) == {"fresh"}
    assert not ui.tick("retrain_on_growth").run_requests


def test_flags_stay_with_a_model_until_the_file_s_table_changes(whole):
    rpg = Rpg(whole)
    version = rpg.json("train", "char-lm", "--seed", "7")["char-lm"]["version"]
    assert states(whole)["char_lm"] == "fresh"
    assert rpg.json("run")["versions"]["char_lm"] == version
    whole.settings_file.write_text(QUICK_TRAINING + "seed = 1\n")
    assert "setting seed changed" in rpg("status").stdout
    assert states(whole)["char_lm"] == "stale"


def test_a_damaged_model_is_named_and_rebuilt(whole):
    rpg = Rpg(whole)
    weights = next(Store(whole).current("char-lm-best").path.glob("*.safetensors"))
    weights.write_bytes(weights.read_bytes()[:100])
    assert states(whole)["char_lm"] == "damaged"
    assert "rpg train" in rpg("generate", "char-lm", "--prime", "ENT is", exit_code=1).stderr
    rpg("run")
    assert set(states(whole).values()) == {"fresh"}


def test_a_failed_check_stops_what_follows_and_keeps_the_release(whole, monkeypatch):
    before = Store(whole).current("corpus")
    add_games(whole, 1, skip=8)
    monkeypatch.setattr(audit, "check_unique_ids", lambda _: Check("unique_ids", False, "twice"))
    result = Ui(whole).run()
    assert not result.success
    failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
    assert [check.check_name for check in failed] == ["unique_ids"]
    assert set(metadata(result)) == {
        "forum_posts",
        "imported_posts",
        "filtered_sentences",
        "normalized_tokens",
        "splits",
    }
    assert "unique_ids: twice" in Rpg(whole)("build", exit_code=1).stderr
    assert Store(whole).versions("corpus") == [before] == [Store(whole).current("corpus")]


def test_a_wrong_setting_fails_before_any_work(home):
    add_games(home, 3)
    with pytest.raises(dg.DagsterInvalidConfigError, match="epochs"):
        Ui(home).run(train={"epochs": "many"})
    result = Ui(home).run(train={"epochs": 0})
    assert not result.success
    assert "train.epochs = 0" in str(result.all_events)
    assert not home.artifacts.exists()


def test_an_unfinished_crawl_holds_back_the_corpus(home):
    with SampleForum(games(3)) as forum:
        crawl = {"site": forum.url, "contact": "t@example.org", "delay": 0.0}
        result = Ui(home).run("refresh", crawl=crawl | {"max_requests": 12})
        failed = {c.check_name for c in result.get_asset_check_evaluations() if not c.passed}
        assert failed == {"complete", "fresh"}
        assert Store(home).current("corpus") is None
        assert Rpg(home).json("status")["next"] == "rpg crawl"
        assert Ui(home).run("refresh", crawl=crawl).success
    assert Store(home).current("corpus").counts["stories"] == 3


def test_the_schedule_waits_for_a_contact(home):
    schedule = Ui(home).definitions().resolve_schedule_def("daily_recrawl")
    assert "contact" in schedule.evaluate_tick(dg.build_schedule_context()).skip_message


def test_a_killed_run_is_closed_and_a_live_one_is_not(home, monkeypatch):
    monkeypatch.setattr(automation, "STARTUP_SECONDS", 0)
    with open_instance(home) as instance:
        dead, alive = (
            instance.add_run(dg.DagsterRun("refresh", status=dg.DagsterRunStatus.STARTED))
            for _ in range(2)
        )
        with home.lock(run_lock(alive.run_id)):
            Ui(home).tick("close_killed_runs")
        assert instance.get_run_by_id(dead.run_id).is_failure
        assert not instance.get_run_by_id(alive.run_id).is_finished
