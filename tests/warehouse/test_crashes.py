import random

import pytest

from benchmarks.releases.crashes import WRITERS, Trials, make_home


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return make_home(tmp_path_factory.mktemp("crashes") / "home", games=4)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_kill_or_a_full_disk_leaves_the_last_version_whole(template, tmp_path, writer):
    trials = Trials(template, writer, tmp_path)
    trials.kill(random.Random(writer))
    # Pruning needs no room, which is what makes it the way out of a full disk.
    assert trials.fill_disk(random.Random(1)) == (writer != "prune")
