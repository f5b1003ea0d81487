"""Runs as the UI starts them: the real definitions, in the home's own instance."""

import dagster as dg
import pytest

from pipeline.asset_graph import asset_graph
from pipeline.corpus.stages import audit
from pipeline.defs import automation
from pipeline.defs.imports import assets as imports
from pipeline.defs.resources import run_lock
from pipeline.history.instance import open_instance
from rpg_crawler.sample.server import SampleForum
from tests.conftest import Rpg
from tests.homes import add_games, games
from tests.pipeline.defs.ui import Ui, failures, metadata, states
from warehouse.artifacts import Check, Store
from warehouse.errors import InputError

SECRET = "Lady Ash drew her knife"
STORED = [name for name, node in asset_graph().items() if node.stored]
MODELS = {"action_lm", "action_lms", "char_lm", "char_lms"}


def test_materialize_all_works_on_what_the_home_holds(first_run):
    home, result = first_run
    assert result.success
    shown = metadata(result)
    assert set(shown) == set(asset_graph())
    assert shown["forum_posts"]["requests"].value == 0
    assert shown["imported_posts"]["dagster/row_count"].value == games(8).height
    assert shown["corpus"]["stories"].value == 8
    assert shown["corpus"]["Columns of posts"].value.columns[0].description
    assert all(check.passed for check in result.get_asset_check_evaluations())
    versions = {row["asset"]: row["version"] for row in Rpg(home).json("status")["assets"]}
    for event in result.get_asset_materialization_events()[2:]:
        name = event.asset_key.to_user_string()
        assert event.materialization.tags["dagster/data_version"] == versions[name]


def test_history_holds_no_member_s_name_or_post(first_run):
    stored = Ui(first_run[0]).stored_bytes()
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
    assert stale == MODELS | {"matcher", "evaluation", "comparison", "surprisal", "report"}
    assert "corpus changed" in Rpg(whole)("status").stdout

    release = Store(whole).current("corpus").version
    assert [request.run_key for request in ui.tick("retrain_on_growth").run_requests] == [release]
    assert ui.run("retrain").success
    assert set(states(whole).values()) == {"fresh"}
    assert not ui.tick("retrain_on_growth").run_requests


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
        plain = Ui(home).run(assets=["forum_posts"]).get_asset_check_evaluations()
        failed = {check.check_name: check.description for check in plain if not check.passed}
        assert failed.keys() == {"complete", "fresh"}
        assert "pages left" in failed["complete"] and "crawl.contact" in failed["complete"]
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


def test_materialize_all_on_an_empty_home_stops_at_once_and_says_what_to_do(home):
    (message,) = failures(Ui(home).run())
    assert "`crawl.contact`" in message and "imported_posts" in message
    assert Store(home).kinds() == []


def test_an_error_advises_the_launchpad_s_own_names(home, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.csv").write_text("story_id,tab,author,text,posted_at\n1,ic,a,Hi,01/02/2016\n")
    ops = {"imported_posts": {"config": {"files": ["~/a.csv"]}}}
    (message,) = failures(Ui(home).run(assets=["imported_posts"], ops=ops))
    assert "the Launchpad's `date_order`" in message and "--date-order" not in message
    assert "--date-order" in Rpg(home)("import", tmp_path / "a.csv", exit_code=2).stderr


def noted():
    error = InputError("Line 3 is wrong.")
    error.add_note(SECRET)
    raise error


def wrapped():
    try:
        raise ValueError(SECRET)
    except ValueError as error:
        raise InputError("Line 3 is wrong.") from error


def unexpected():
    raise ValueError(SECRET)


@pytest.mark.parametrize("fail", [noted, wrapped, unexpected])
def test_what_an_error_quotes_stays_out_of_the_history(home, fail, monkeypatch):
    monkeypatch.setattr(imports, "import_files", lambda *_, **__: fail())
    ops = {"imported_posts": {"config": {"files": ["a.csv"]}}}
    (message,) = failures(Ui(home).run(assets=["imported_posts"], ops=ops))
    assert ("ValueError" if fail is unexpected else "Line 3") in message
    assert SECRET.encode() not in Ui(home).stored_bytes()
    if fail is noted:
        assert SECRET in Rpg(home)("import", __file__, exit_code=2).stderr


@pytest.mark.parametrize("cron", ["30 24 * * *", "0 0 31 2 *", "a b c d e"])
def test_a_schedule_that_cannot_tick_says_so_and_the_ui_still_loads(home, cron):
    home.settings_file.write_text(f'[pipeline]\nrecrawl_cron = "{cron}"\n')
    schedule = Ui(home).definitions().resolve_schedule_def("daily_recrawl")
    assert "Correct rpg.toml" in schedule.description
    assert "Correct rpg.toml" in schedule.evaluate_tick(dg.build_schedule_context()).skip_message


def test_an_hour_past_23_fails_before_any_work(home, rpg):
    home.settings_file.write_text('[pipeline]\nrecrawl_cron = "*/90 24 * * *"\n')
    assert "the hour is 24" in rpg("status", exit_code=2).stderr
