from rpg_crawler.sample.loopback import Reply
from rpg_crawler.sample.server import SampleForum
from tests.rpg_crawler.conftest import games


def test_a_first_crawl_from_refusal_to_the_end(rpg):
    with SampleForum(games(2)) as forum:
        crawl = ["crawl", "--site", forum.url, "--delay", 0]
        assert "--contact" in rpg(*crawl, exit_code=2).stderr
        assert not forum.requests

        crawl += ["--contact", "t@example.org"]
        assert rpg.json(*crawl, "--dry-run")["estimated_requests"] > 10
        assert "pages are left" in rpg(*crawl, "--max-requests", 12, "--tabs", "IC, char").stdout

        forum.fault("1-game-1/ooc", Reply(410))
        failed = rpg(*crawl, "--json", exit_code=1)
        assert f"{forum.url}/topics/1-game-1/ooc: status 410" in failed.stderr
        assert '"pages_left": 1' in failed.stdout

        forum.heal()
        counts = rpg.json(*crawl)
        assert [counts[key] for key in ("added", "edited", "removed", "posts")] == [2, 0, 0, 58]
