"""The manual's way to back a home up and restore it, and what it says of a part that is lost."""

import shutil
import subprocess

from rpg_crawler.sample.server import SampleForum
from tests.conftest import Rpg
from tests.homes import games
from tests.manual import ROOT, blocks
from warehouse import open_release
from warehouse.home import Home


def test_a_backup_restores_and_lost_tables_come_back(tmp_path):
    page = blocks(ROOT / "docs" / "guides" / "backup.md")
    back_up, restore, _ = [block.text for block in page if block.language == "sh"]
    rpg = Rpg(Home(tmp_path / "rpg-data"))
    with SampleForum(games(3)) as forum:
        crawl = "crawl", "--site", forum.url, "--delay", 0, "--contact", "t@example.org"
        rpg(*crawl)
        rpg("build")
        release, status = open_release(rpg.home.root).version, rpg.json("status")
        subprocess.run(["bash", "-e", "-c", back_up], cwd=tmp_path, check=True)

        forum.board.add_post(1001, "ic", "Bo", "Posted after the backup.")
        rpg(*crawl)
        subprocess.run(["bash", "-e", "-c", restore], cwd=tmp_path, check=True)
        shutil.rmtree(tmp_path / "rpg-data.old")
        assert rpg.json("status") == status
        assert open_release(rpg.home.root).version == release
        counts = rpg.json(*crawl)
        assert (counts["added"], counts["edited"], counts["repaired"]) == (1, 0, 0)

    shutil.rmtree(rpg.home.raw)
    assert "rpg crawl --reparse" in rpg("build", exit_code=1).stderr
    assert open_release(rpg.home.root).version == release
    assert rpg.json("crawl", "--reparse")["repaired"] == counts["posts"]
    rpg("build")
    assert rpg.json("status")["posts"] == {"guild": counts["posts"]}
    assert open_release(rpg.home.root).version != release
