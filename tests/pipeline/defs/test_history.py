"""Dagster's history over a long time, and when it is damaged."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from benchmarks.corpus.building import build_release
from pipeline.history.instance import open_instance
from tests.homes import add_games
from tests.pipeline.defs.ui import Ui
from warehouse.artifacts import Store
from warehouse.home import Home


def test_old_runs_go_but_not_one_that_a_page_shows(home):
    home.settings_file.write_text("[pipeline]\nkeep_runs = 2\n")
    ui = Ui(home)
    crawl = ui.run(assets=["forum_posts"]).run_id
    imports = [ui.run(assets=["imported_posts"]).run_id for _ in range(4)]
    with open_instance(home) as instance:
        assert set(instance.get_run_ids()) == {crawl, *imports[-2:]}
    databases = {path.stem for path in (home.dagster / "history" / "runs").glob("*.db")}
    assert databases == {"index", crawl, *imports[-2:]}


def test_only_the_jobs_prune_and_only_when_a_setting_asks(whole):
    ui, store = Ui(whole), Store(whole)
    trained_on = store.current("corpus").version
    for skip in (8, 9):
        add_games(whole, 1, skip=skip)
        build_release(whole)
    assert ui.run(assets=["corpus"], pipeline={"keep_versions": 1}).success
    assert ui.run("refresh", ["corpus"]).success
    assert len(store.versions("corpus")) == 3
    assert ui.run("refresh", ["corpus"], pipeline={"keep_versions": 1}).success
    assert store.stored("corpus") == sorted([trained_on, store.current("corpus").version])


@pytest.mark.parametrize(("name", "keep"), [("runs.db", 10), ("runs/index.db", 5000)])
def test_a_damaged_database_is_named_with_a_cure_that_works(home, rpg, name, keep):
    with open_instance(home):
        database = home.dagster / "history" / name
    database.write_bytes(database.read_bytes()[:keep].ljust(20_000, b"x"))
    assert "delete the folders history and schedules" in rpg("report", exit_code=1).stderr
    for folder in ("history", "schedules"):
        shutil.rmtree(home.dagster / folder)
    rpg("report")


def test_a_mistake_in_dagster_s_own_settings_names_the_file(home, rpg):
    home.dagster.mkdir()
    for text in ("telemetry: [", "telemetri: {}"):
        (home.dagster / "dagster.yaml").write_text(text)
        assert "dagster.yaml, or delete it" in rpg("report", exit_code=2).stderr


AS_ANOTHER_USER = """
import os, sys
from pipeline.cli.main import main
from pipeline.status import home_status
from warehouse.home import Home

home_status(Home.resolve(sys.argv[1]))  # The code may lie where only its owner can import it.
if os.getuid() == 0:
    os.setuid(65534)
else:
    for name in sys.argv[2:]:
        os.chmod(name, 0)
main(["status", "--home", sys.argv[1]])
"""


def test_status_needs_neither_the_key_nor_the_raw_tables(whole):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        home = Home(shutil.copytree(whole.root, Path(folder, "home"), symlinks=True))
        private = [home.raw, home.cache, home.dagster, home.state / "secret.key"]
        for path in private:
            path.chmod(0o700)
        command = [sys.executable, "-c", AS_ANOTHER_USER, home.root, *private]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "private to the home's owner" in done.stdout and "All up to date." in done.stdout
