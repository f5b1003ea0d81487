"""What keeps the whole suite quick on two cores. None of it changes what a test proves."""

import gc
import os
import sys
from functools import cache

import pytest
from alembic.script import ScriptDirectory

# These start first, so that no worker is left alone with one of them at the end.
LONGEST = ("first_run", "test_manual", "test_daemon", "test_demo", "test_upgrade")


def pytest_configure():
    # Many images forbid bytecode files, and each child process would then compile our source anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # The workers fill the cores already, so a library's threads would only wait for each other.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    gc.set_threshold(50_000)  # as in the `rpg` command
    # Dagster would load all its migration scripts again for each home and each run.
    ScriptDirectory.from_config = cache(ScriptDirectory.from_config)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes a whole file, and all tests of `first_run`, which is then made only once."""
    places = {}
    for item in items:
        shares_run, file = "first_run" in item.fixturenames, item.location[0]
        item.add_marker(pytest.mark.xdist_group("first_run" if shares_run else file))
        name = "first_run" if shares_run else item.path.stem
        places[item] = LONGEST.index(name) if name in LONGEST else len(LONGEST)
    items.sort(key=places.get)


def pytest_collection_finish():
    gc.freeze()  # The modules stay to the end, so the collector need not go through them again.
