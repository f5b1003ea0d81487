import pytest

from tests.releases import add, build, games
from tests.warehouse.played import FORMAT_1_RELEASE, played_release
from warehouse import open_release
from warehouse.home import Home

AWKWARD = ['=HYPERLINK("x")', "+1 to that", "- a list", "'tis so", 'Zoë said, "a\nb"\u2028; done']


@pytest.fixture(scope="package")
def release(tmp_path_factory):
    """Six games, one with talk that a spreadsheet or a line reader could mangle."""
    home = Home(tmp_path_factory.mktemp("released") / "home é")
    talk = [
        {"story_id": 1, "tab": "ooc", "post_id": 9000 + n, "author": "moth77", "text": text}
        for n, text in enumerate(AWKWARD)
    ]
    add(home, games(1, 2, 3, 4, 5, 6) + talk)
    build(home)
    return open_release(home.root)


@pytest.fixture(scope="package")
def played(tmp_path_factory):
    return played_release(Home(tmp_path_factory.mktemp("played")))


@pytest.fixture(scope="package")
def first_release():
    return open_release(FORMAT_1_RELEASE)


@pytest.fixture
def offline(monkeypatch, tmp_path):
    for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("CROISSANT_CACHE", str(tmp_path / "croissant"))
