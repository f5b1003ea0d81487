import shutil

import pytest

from tests.pipeline.defs.fingerprints import home_for_training
from tests.pipeline.defs.ui import Ui


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    home = home_for_training(tmp_path_factory.mktemp("all"))
    return home, Ui(home).run()


@pytest.fixture
def whole(first_run, home):
    shutil.copytree(first_run[0].root, home.root, symlinks=True, dirs_exist_ok=True)
    return home
