"""Privacy on pages made by the forum's real software."""

import json
import re

import pytest

from benchmarks.releases.decoding import decode_all, holders
from benchmarks.replay import Replay
from pipeline.forgetting.removal import forget
from rpg_crawler.crawl import crawl
from rpg_crawler.settings import CrawlSettings
from tests.releases import build
from warehouse import open_release


def truth(shared, day):
    return json.loads((shared / "site" / day / "truth.json").read_bytes())


@pytest.fixture
def site(shared):
    with Replay(shared / "site" / "t0") as replay:
        yield replay


def test_no_handle_is_released_and_a_forgotten_member_stays_out_after_a_rename(home, shared, site):
    settings = CrawlSettings(contact="me@example.org", site=site.url, delay=0)
    assert crawl(home, settings).problems == []
    build(home)
    built = "\n".join(decode_all(home.artifacts).values())
    handles = {post["author"].lower() for post in truth(shared, "t0")["posts"] if post["author"]}
    assert len(handles) == 46
    assert {h for h in handles if h in built and re.search(rf"\b{re.escape(h)}\b", built)} == set()

    later = truth(shared, "t1")
    [rename] = [change for change in later["changes"] if change["type"] == "renamed_user"]
    names = [rename[key] for key in ("old", "new", "old_slug", "new_slug")]
    assert forget(home, rename["old"]).posts["guild"] > 0
    site.recording = shared / "site" / "t1"
    for full in (False, True):
        assert crawl(home, settings.model_copy(update={"full": full})).problems == []
        assert holders(home.root, *names) == {}

    games = {topic["id"]: topic["author"] for topic in later["topics"] if topic["is_roleplay"]}
    others = {
        f"guild:{post['id']}"
        for post in later["posts"]
        if post["topic_id"] in games
        and (post["author"] or games[post["topic_id"]]) != rename["new"]
    }
    assert {post.post_id for post in open_release(build(home).path).posts()} == others
