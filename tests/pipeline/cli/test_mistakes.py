"""Each mistake gets a message with its cause and the next step."""

import errno
import socket

import pytest

from pipeline.sample_home import claim_for_sample
from tests.homes import add_games, games
from warehouse import artifacts


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build"], "rpg import"),
        (["train"], "rpg import"),
        (["evaluate"], "rpg import"),
        (["run"], "rpg import"),
        (["path", "corpus"], "Run `rpg build`"),
        (["path", "char-lm", "--recipe", "paper"], "no char-lm-paper"),
        (["path", "nonsense"], "action-lms"),
        (["generate", "action-lm", "--prime", "ENT"], "rpg train"),
        (["train", "--epochs", "0"], "train.epochs = 0"),
    ],
)
def test_commands_out_of_order(rpg, arguments, message):
    result = rpg(*arguments, "--json", exit_code=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_status_leads_from_an_empty_home_to_a_release(home, rpg):
    assert rpg.json("status")["next"].startswith("rpg import")
    add_games(home, 3)
    assert rpg.json("status")["next"].startswith("rpg build")
    version = rpg.json("build")["version"]
    assert rpg("path", "corpus").stdout == f"{home.artifacts / 'corpus' / version}\n"
    assert rpg.json("path", "corpus", "--stable")["path"].endswith("corpus/current")
    assert not rpg.json("status")["next"].startswith("rpg build")


def test_a_full_disk_says_so_and_keeps_the_release(home, rpg, monkeypatch):
    def no_space(path):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    add_games(home, 3)
    before = rpg.json("build")["path"]
    add_games(home, 1, skip=3)
    monkeypatch.setattr(artifacts, "flush", no_space)
    assert "Free some space" in rpg("build", exit_code=1).stderr
    assert rpg.json("path", "corpus")["path"] == before


def test_the_demo_keeps_out_of_a_user_s_home(home, rpg):
    add_games(home, 1)
    assert "your own data" in rpg("demo", exit_code=2).stderr


def test_a_user_s_data_keeps_out_of_the_demo_s_home(home, rpg, tmp_path):
    claim_for_sample(home)
    games(1).write_parquet(tmp_path / "posts.parquet")
    assert "sample games" in rpg("import", tmp_path / "posts.parquet", exit_code=2).stderr
    assert not home.raw.exists()


def test_a_port_in_use(rpg):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "--port" in rpg("ui", "--port", server.getsockname()[1], exit_code=2).stderr
