import json
import os
import shutil
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from benchmarks.common import shared_folder
from warehouse.home import Home

pytest_plugins = ["tests.speed"]


def missing(what):
    """Skip for want of `what`, except in CI, where every test must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Needs {what}.")


@pytest.fixture(scope="session")
def shared():
    if not (shared_folder() / "data").is_dir():
        missing(f"the evaluation data in {shared_folder()} (or RPG_SHARED)")
    return shared_folder()


@pytest.fixture(autouse=True, scope="session")
def _no_outside_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("RPG_HOME", "RPG_ASSETS", "RPG_SCHEDULER", "DAGSTER_HOME"):
            patch.delenv(name, raising=False)
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("huggingface")))
        yield


@pytest.fixture
def home(tmp_path):
    root = tmp_path / "home é"
    root.mkdir()
    return Home(root)


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """A home in which every asset was materialised as the UI does it, and that run's result."""
    from tests.pipeline.defs.fingerprints import home_for_training
    from tests.pipeline.defs.ui import Ui

    home = home_for_training(tmp_path_factory.mktemp("all"))
    return home, Ui(home).run()


@pytest.fixture
def whole(first_run, home):
    shutil.copytree(first_run[0].root, home.root, symlinks=True, dirs_exist_ok=True)
    return home


@dataclass
class Rpg:
    """Runs commands on one home, in this process."""

    home: Home

    def __call__(self, *arguments, exit_code=0, input=None):
        from pipeline.cli.main import main

        arguments = ["--home", *map(str, (self.home.root, *arguments))]
        result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def rpg(home):
    return Rpg(home)
