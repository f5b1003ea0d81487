import gc
import json
import os
import sys
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from benchmarks.common import shared_folder
from warehouse.home import Home


def pytest_configure():
    # Many images forbid bytecode files, and each child process would then compile our source anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # Tests run side by side, one on each core, so a library's threads would only wait for a turn.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    gc.set_threshold(50_000)  # as in the `rpg` command


def pytest_collection_finish():
    gc.freeze()  # The modules stay to the end, so the collector need not go through them again.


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
