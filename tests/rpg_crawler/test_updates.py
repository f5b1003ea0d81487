"""What a second crawl notices, and what it costs."""

import gzip
import random

import polars as pl
import pytest

from rpg_crawler.health import crawl_health, follow_sample
from rpg_crawler.sample.board import OFF_TOPIC_FORUM
from rpg_crawler.sample.server import SampleForum
from tests.rpg_crawler.conftest import DAY, Crawler, change_at_random, games
from warehouse import raw
from warehouse.errors import InputError


def topic_paths(crawler):
    return [path for path in crawler.paths if path.startswith("/topics")]


def stored_files(home):
    files = (path for folder in (home.raw, home.archive) for path in folder.rglob("*"))
    return {f: f.stat().st_size for f in files if f.is_file() and f.name != "last_seen.parquet"}


def test_only_changed_pages_are_fetched(crawled, forum):
    forum.board.add_post(2, "ic", "Bo", "News.")
    assert crawled().counts["added"] == 1
    assert topic_paths(crawled) == ["/topics/2-game-2/ic?page=2", "/topics/3-game-3/ooc"]
    crawled.assert_equals_site()


def test_a_game_without_tags_is_followed_through_its_forum(crawled, forum):
    game = forum.board.add_topic("Old game", "Bo", tags=[])
    forum.board.add_post(game, "ic", "Bo", "Long ago.")
    forum.board.add_post(game, "char", "Bo", "A sheet with no slot.", zeroth=True)
    crawled()
    crawled.assert_equals_site()
    forum.board.add_post(game, "ooc", "Bo", "Anyone here?")
    crawled()
    crawled.assert_equals_site()


def test_a_post_keeps_its_history(crawled, forum):
    first = crawled.stored(1010)
    forum.board.edit_post(1010, "Second thoughts.")
    forum.board.hide_post(1011)
    crawled.now += DAY
    counts = crawled(full=True).counts
    assert (counts["added"], counts["edited"], counts["removed"]) == (0, 1, 1)
    crawled.assert_equals_site()
    edited = crawled.stored(1010)
    assert edited["first_seen"] == first["first_seen"] < edited["changed_at"]
    assert edited["edited_at"] and crawled.stored(1011)["removed_at"]
    seen = dict(pl.read_parquet(crawled.home.raw / "guild/last_seen.parquet").rows())
    assert (seen["guild:1012"] - seen["guild:1011"]).total_seconds() >= DAY

    forum.board.hide_post(1011, False)
    assert crawled(full=True).counts["restored"] == 1
    crawled.assert_equals_site()


def test_hiding_or_restoring_the_newest_post_shows_in_the_listing(crawled, forum):
    forum.board.hide_post(1028)
    assert crawled().counts["removed"] == 1
    forum.board.hide_post(1028, False)
    assert crawled().counts["restored"] == 1


def test_topics_are_renamed_moved_hidden_and_restored(crawled, forum):
    forum.board.rename_topic(1, "A New Name")
    forum.board.move_topic(2, 42)
    forum.board.hide_topic(3)
    counts = crawled(max_removed=0.5).counts
    assert [counts[f"{kind}_topics"] for kind in ("renamed", "moved", "removed")] == [1, 1, 1]
    crawled.assert_equals_site()
    forum.board.hide_topic(3, False)
    forum.board.delete_topic(1)
    assert crawled(max_removed=0.5).counts["restored"] == 29
    crawled.assert_equals_site()


def test_a_game_that_leaves_every_listing_is_kept(crawled, forum):
    forum.board.topics[1].tags = []
    forum.board.move_topic(1, OFF_TOPIC_FORUM)
    forum.board.rename_topic(1, "Elsewhere")
    assert crawled().counts["moved_topics"] == 1
    crawled.assert_equals_site()
    for _ in range(20):
        forum.board.add_post(1, "ic", "Bo", "More.")
    crawled(full=True)
    crawled.assert_equals_site()


def test_a_renamed_member_stays_one_author(crawled, forum):
    key = crawled.stored(1001)["author_key"]
    for game in (1, 2, 3):  # So that no listing names Bo.
        for tab in ("ic", "ooc", "char"):
            forum.board.add_post(game, tab, "Cinder9", "Last word.")
    for _ in range(16):
        forum.board.add_post(1, "ic", "Cinder9", "Filling the page.")
    crawled()
    forum.board.rename_member("Bo", "Beau")
    new = forum.board.add_post(1, "ic", "Beau", "Alone on a new page.")
    assert crawled().counts["renamed_members"] == 1
    assert crawled.stored(new)["author_key"] == key
    crawled.assert_equals_site()

    newcomer = forum.board.add_post(2, "ic", "Bo", "The name was free.")
    crawled()
    assert crawled.stored(newcomer)["author_key"] != key


def test_daily_runs_reread_every_page_within_the_period(crawled, forum):
    pages, reread = set(topic_paths(crawled)), []
    forum.board.edit_post(1010, "Quietly changed.")
    for _ in range(5):
        crawled.now += DAY
        crawled(reread_days=5)
        reread += topic_paths(crawled)
    assert set(reread) == pages and len(reread) < 1.5 * len(pages)
    crawled.assert_equals_site()


def test_unchanged_pages_do_not_make_the_home_grow(crawled):
    files, version = stored_files(crawled.home), raw.snapshot(crawled.home).fingerprint()
    state = (crawled.home.state / "crawl.sqlite").stat().st_size
    crawled(full=True)
    assert len(topic_paths(crawled)) == 12
    assert stored_files(crawled.home) == files
    assert (crawled.home.state / "crawl.sqlite").stat().st_size == state
    assert raw.snapshot(crawled.home).fingerprint() == version


def test_a_budget_spreads_a_crawl_over_runs(crawler):
    lefts = [crawler(max_requests=6).counts["pages_left"]]
    assert len(crawler.paths) == 6 and crawl_health(crawler.home).finished_at is None
    while lefts[-1] and len(lefts) < 9:
        lefts.append(crawler(max_requests=6).counts["pages_left"])
    assert len(lefts) == 5
    assert crawl_health(crawler.home).finished_at
    crawler.assert_equals_site()


def test_a_narrow_crawl_reads_little_and_removes_nothing(crawler, forum):
    crawler(topics=[f"{forum.url}/topics/2-old-title/ic?page=2#post-2027"], tabs=["ic"])
    assert crawler.posts().select("story_id", "tab").unique().rows() == [("guild:2", "ic")]
    assert all(path.startswith(("/topics/2", "/robots.txt")) for path in crawler.paths)
    crawler()
    crawler(forums=[forum.board.topics[1].forum], full=True)
    assert all(path.startswith("/topics/1-") for path in topic_paths(crawler))
    crawler.assert_equals_site()


@pytest.mark.parametrize("tabs", [["ic", "ooc", "char"], ["ic"]])
def test_a_plain_topic_in_a_role_play_forum_is_left_out(crawler, forum, tabs):
    chat = forum.board.add_topic("Players wanted", "Bo", is_game=False)
    forum.board.add_post(chat, "ooc", "Bo", "Anyone?")
    crawler(tabs=tabs)
    assert crawler.stories().height == 3
    assert "no role-play" in crawler(topics=[chat], ok=False).problems[0]


def test_unknown_topics_and_forums_are_named(crawled):
    assert "no such topic" in crawled(topics=[999], ok=False).problems[0]
    with pytest.raises(InputError, match="no public forum 77"):
        crawled(forums=[77])
    crawled()


def test_a_home_keeps_to_its_site_unless_it_is_the_sample_on_a_new_port(crawled):
    version = raw.snapshot(crawled.home).fingerprint()
    with SampleForum(games()) as moved:
        with pytest.raises(InputError, match="keeps to it"):
            Crawler(crawled.home, moved)()
        assert not moved.requests
        follow_sample(crawled.home, moved.url)
        assert Crawler(crawled.home, moved, crawled.now)(full=True).counts["added"] == 0
    assert raw.snapshot(crawled.home).fingerprint() == version


@pytest.mark.parametrize("seed", range(2))
def test_after_random_changes_the_copy_equals_the_site(crawled, forum, seed):
    rng = random.Random(seed)
    for day in range(5):
        known = set(forum.board.posts)
        for change in range(8):
            change_at_random(forum.board, rng, f"{day}.{change}")
        crawled.now += DAY
        if rng.random() < 0.3:
            crawled(max_removed=1, max_requests=rng.randint(2, 14))
            continue
        crawled(max_removed=1)
        # A 0th post bumps nothing, so only a reread finds it.
        shown = (post.id for position, post in forum.board.visible_posts() if position >= 0)
        new = {f"guild:{number}" for number in shown if number not in known}
        assert new <= set(crawled.posts()["post_id"])
    crawled(full=True, max_removed=1)
    crawled.assert_equals_site()


def test_ratings_are_counted_without_their_givers_and_are_no_edit(crawled, forum):
    version, before = raw.snapshot(crawled.home).fingerprint(), crawled.stored(1010)
    for kind, member in [("like", "Bo"), ("like", "Lurker77"), ("thank", "Bo")]:
        forum.board.rate_post(1010, kind, member)
    assert crawled(full=True).counts["edited"] == crawled(reparse=True).counts["edited"] == 0
    counted = [{"kind": "like", "count": 2}, {"kind": "thank", "count": 1}]
    assert crawled.stored(1010) == before | {"reactions": counted}
    assert before["reactions"] == []
    assert raw.snapshot(crawled.home).fingerprint() == version
    assert b"Lurker77" not in gzip.decompress(next(crawled.home.archive.iterdir()).read_bytes())
