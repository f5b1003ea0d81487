from rpg_crawler.crawl import crawl
from rpg_crawler.sample.loopback import Reply
from rpg_crawler.sample.server import SampleForum
from rpg_crawler.settings import CrawlSettings
from tests.pipeline.defs.ui import Ui
from tests.rpg_crawler.conftest import games
from warehouse.artifacts import Store


def test_a_first_crawl_from_refusal_to_the_end(rpg):
    with SampleForum(games(2)) as forum:
        command = ["crawl", "--site", forum.url, "--delay", 0]
        assert "--contact" in rpg(*command, exit_code=2).stderr
        assert not forum.requests

        command += ["--contact", "t@example.org"]
        assert rpg.json(*command, "--dry-run")["estimated_requests"] > 10
        assert "pages are left" in rpg(*command, "--max-requests", 12, "--tabs", "IC, char").stdout

        forum.fault("1-game-1/ooc", Reply(410))
        failed = rpg(*command, "--json", exit_code=1)
        assert f"{forum.url}/topics/1-game-1/ooc: status 410" in failed.stderr
        assert '"pages_left": 1' in failed.stdout

        forum.heal()
        counts = rpg.json(*command)
        assert [counts[key] for key in ("added", "edited", "removed", "posts")] == [2, 0, 0, 58]


def test_an_odd_page_is_shown_and_stops_no_build(rpg):
    with SampleForum(games(1)) as forum:
        forum.board.miscount(1, "ooc")
        settings = {"contact": "t@example.org", "site": forum.url, "delay": 0.0}
        for _ in range(2):
            assert crawl(rpg.home, CrawlSettings(**settings)).problems
        run = Ui(rpg.home).run(assets=["forum_posts", "filtered_sentences"], crawl=settings)
    assert run.success and len(run.get_asset_materialization_events()) == 2
    (warning,) = (check for check in run.get_asset_check_evaluations() if not check.passed)
    assert (warning.check_name, warning.severity.value) == ("no_odd_pages", "WARN")
    odd = f"{forum.url}/topics/1-game-1/ooc: the thread is short: this page has 2 of its 3 posts"
    assert odd in rpg("status").stdout and rpg.json("status")["odd_pages"] == [odd]


def test_the_card_records_a_site_s_wish_and_the_owner_s_permission(rpg):
    with SampleForum(games(1)) as forum:
        forum.robots_txt = "User-agent: *\nContent-Signal: search=yes,ai-train=no\n"
        command = ["crawl", "--site", forum.url, "--delay", 0, "--contact", "t@example.org"]
        assert "ai-train=no" in rpg(*command, exit_code=1).stderr
        rpg(*command, "--owner-permission")
    rpg("build")
    card = (Store(rpg.home).current("corpus").path / "README.md").read_text(encoding="utf-8")
    assert "ai-train=no" in card and "states that they have the owner's permission" in card
