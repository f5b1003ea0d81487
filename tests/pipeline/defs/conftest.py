import shutil

import pytest

from tests.homes import QUICK_TRAINING, add_games
from tests.pipeline.defs.ui import Ui
from warehouse.home import Home


@pytest.fixture(scope="session")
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
