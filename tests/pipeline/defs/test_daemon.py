"""`rpg ui` left to itself: the real daemon, its schedule and its queue."""

import pytest

from rpg_crawler.sample.server import SampleForum
from tests.homes import QUICK_TRAINING, games
from tests.pipeline.defs.ui import states
from tests.servers import finished_runs, graphql, running_ui
from warehouse.artifacts import Store

PLACE = 'repositoryLocationName: "pipeline.defs", repositoryName: "__repository__"'
SCHEDULE = f'{{{PLACE}, scheduleName: "daily_recrawl"}}'


def launch(url):
    selector = f'{{{PLACE}, jobName: "refresh"}}'
    query = f"mutation {{ launchRun(executionParams: {{selector: {selector}}}) "
    return graphql(url, query + "{ ... on LaunchRunSuccess { run { id } } } }")["launchRun"]["run"]


def runs(url):
    query = "{ runsOrError { ... on Runs { results { id status startTime endTime } } } }"
    return graphql(url, query)["runsOrError"]["results"][::-1]


def stale_assets(url):
    nodes = graphql(url, "{ assetNodes { assetKey { path } staleStatus } }")["assetNodes"]
    return {node["assetKey"]["path"][0] for node in nodes if node["staleStatus"] == "STALE"}


@pytest.fixture
def forum(home):
    with SampleForum(games(4)) as forum:
        home.settings_file.write_text(
            f'[crawl]\nsite = "{forum.url}"\ncontact = "t@example.org"\ndelay = 0\n'
            f'[pipeline]\nrecrawl_cron = "* * * * *"\n{QUICK_TRAINING}'
        )
        yield forum


@pytest.fixture
def ui(forum, home, tmp_path):
    with running_ui(home, tmp_path) as server:
        yield server


def test_a_tick_releases_a_change_and_the_next_run_queues_and_releases_nothing(
    forum, home, rpg, ui
):
    rpg("crawl")
    rpg("train", "char-lm")
    first = Store(home).current("corpus")
    before = len(finished_runs(ui.url))
    author = games(1)["author"][-1]
    forum.board.add_post(1001, "ic", author, "The bridge held, and they crossed it one by one.")

    graphql(ui.url, f"mutation {{ startSchedule(scheduleSelector: {SCHEDULE}) {{ __typename }} }}")
    ui.wait_for(lambda: len(runs(ui.url)) > before, "the first tick")
    launch(ui.url)
    ui.wait_for(lambda: len(finished_runs(ui.url)) >= before + 3, "a second tick")

    assert set(finished_runs(ui.url)) == {"SUCCESS"}
    ticked, queued = runs(ui.url)[before : before + 2]
    assert queued["startTime"] >= ticked["endTime"]
    old, new = Store(home).versions("corpus")
    assert old == first
    assert new.counts["posts"] == old.counts["posts"] + 1
    assert len(Store(home).versions("interest_scores")) == 1
    said = {name for name, state in states(home).items() if state == "stale"}
    assert said == {"char_lm", "report"}
    ui.wait_for(lambda: stale_assets(ui.url) == said, "the UI's marks to agree with `rpg status`")
