"""Crawls of the real site software's recorded answers."""

import gzip
import json
import shutil
from datetime import datetime

import polars as pl
import pytest

from benchmarks.replay import Replay
from rpg_crawler.estimate import estimate
from rpg_crawler.store.erasing import erase
from rpg_crawler.store.members import names_on_site
from tests.rpg_crawler.conftest import DAY, Crawler
from tests.rpg_crawler.test_erase import decoded_home
from warehouse import raw
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList


@pytest.fixture(scope="module")
def first_day(shared, tmp_path_factory):
    with Replay(shared / "site" / "t0") as site:
        crawler = Crawler(Home(tmp_path_factory.mktemp("t0")), site)
        crawler()
        yield crawler


@pytest.fixture
def again(first_day, home, shared):
    """A copy of the first day's home, with the site still on that day."""
    shutil.copytree(first_day.home.root, home.root, dirs_exist_ok=True)
    first_day.site.recording = shared / "site" / "t0"
    return Crawler(home, first_day.site, first_day.now)


def truth_of(shared, day):
    truth = json.loads((shared / "site" / day / "truth.json").read_text(encoding="utf-8"))
    truth["topics"] = {t["id"]: t for t in truth["topics"] if t["is_roleplay"]}
    truth["posts"] = {p["id"]: p for p in truth["posts"] if p["topic_id"] in truth["topics"]}
    return truth


def assert_stories_are(crawler, truth):
    stories = raw.stories_table(crawler.home, "guild").scan().filter(pl.col("removed_at").is_null())
    found = stories.select("story_id", "title", "forum_id", "author", pl.col("tags").list.sort())
    assert sorted(found.collect().rows()) == sorted(
        (f"guild:{t['id']}", t["title"], t["forum_id"], t["author"], sorted(t["tags"]))
        for t in truth["topics"].values()
    )


def assert_posts_are(crawler, truth, skip=()):
    posts = {int(row["web_id"]): row for row in crawler.posts().to_dicts()}
    assert posts.keys() - skip == truth["posts"].keys() - skip
    for number in posts.keys() - skip:
        row, true = posts[number], truth["posts"][number]
        place = f"guild:{true['topic_id']}", true["tab"], true["position"]
        assert (row["story_id"], row["tab"], row["position"]) == place
        assert row["posted_at"] == datetime.fromisoformat(true["created_at"])
        assert row["author"] == true["author"]
        text = " ".join(row["text"].split())
        assert all(part in text for part in true["must_contain"]), number
        assert not any(part in text for part in true["must_not_contain"]), number
        quotes = [row["text"][s["start"] : s["end"]] for s in row["spans"] if s["member"]]
        assert all(any(words in quote for quote in quotes) for words in true["quoted"]), number
    authors = crawler.posts().select("author", "author_key")
    assert authors.n_unique() == authors["author"].n_unique() == authors["author_key"].n_unique()


def test_the_first_crawl_is_exact_and_takes_the_fewest_requests(first_day, shared):
    truth = truth_of(shared, "t0")
    assert_posts_are(first_day, truth)
    assert_stories_are(first_day, truth)
    assert len(first_day.paths) == len(set(first_day.paths)) <= 250
    assert not first_day.site.misses
    likes = raw.snapshot(first_day.home).reactions().drop_nulls().collect()
    assert likes.height > 30 and likes.select("kind", "count").unique().rows() == [("like", 1)]
    archived = gzip.decompress(next(first_day.home.archive.iterdir()).read_bytes())
    assert b'class="rater-list"' not in archived and archived.count(b"1x Like") == likes.height


def test_the_next_day_is_cheap_and_a_full_reread_equals_a_fresh_crawl(again, shared, tmp_path):
    truth = truth_of(shared, "t1")
    before = again.posts()
    again.site.recording = shared / "site" / "t1"
    again.now += DAY
    counts = again().counts
    assert counts["requests"] <= 30
    assert not again.site.misses
    unlisted = {"edited_post", "edited_sheet", "hidden_post", "unhidden_post"}
    unseen = {change["post_id"] for change in truth["changes"] if change["type"] in unlisted}
    assert_posts_are(again, truth, skip=unseen)
    assert_stories_are(again, truth)
    assert counts["added"] == sum(change["type"] == "new_post" for change in truth["changes"])
    kept = again.posts().join(before, on="post_id")
    assert kept["author_key"].equals(kept["author_key_right"])
    (rename,) = (change for change in truth["changes"] if change["type"] == "renamed_user")
    present, names = names_on_site(again.home)[f"guild:{rename['old_slug']}"]
    assert rename["new_slug"] in present and rename["old"] in names - present

    assert again(full=True).counts["edited"] + counts["edited"] == 2
    assert_posts_are(again, truth)
    fresh = Crawler(Home(tmp_path / "fresh"), again.site)
    fresh()
    assert again.posts().drop("author_key").equals(fresh.posts().drop("author_key"))
    assert again.stories().drop("author_key").equals(fresh.stories().drop("author_key"))


def test_one_forum_includes_the_games_that_fell_off_its_listing(first_day, home, shared):
    truth = truth_of(shared, "t0")
    (forum,) = {t["forum_id"] for t in truth["topics"].values() if "forum" not in t["listed_in"]}
    first_day.site.recording = shared / "site" / "t0"
    crawler = Crawler(home, first_day.site)
    crawler(forums=[forum], tabs=["char"])
    games = {f"guild:{t['id']}" for t in truth["topics"].values() if t["forum_id"] == forum}
    assert set(crawler.stories()["story_id"]) == games


def test_a_dry_run_comes_close_to_the_real_cost(first_day, home, shared):
    first_day.site.recording = shared / "site" / "t0"
    cost = estimate(home, first_day.settings())
    assert cost.requests == 2
    assert cost.estimated_requests == pytest.approx(len(first_day.paths), rel=0.15)
    assert not list(home.root.iterdir())


def test_a_member_stays_forgotten_after_a_rename(again, shared):
    truth = truth_of(shared, "t1")
    (rename,) = (change for change in truth["changes"] if change["type"] == "renamed_user")
    gone = ForgetList.load(again.home)
    gone.show_as("them", [rename["old"]])
    erase(again.home, gone)
    again.site.recording = shared / "site" / "t1"
    again()

    everything = decoded_home(again.home)
    for name in ("old", "new", "old_slug", "new_slug"):
        assert rename[name] not in everything
    runs = {t["id"] for t in truth["topics"].values() if t["author"] == rename["new"]}
    theirs = {
        p["id"]
        for p in truth["posts"].values()
        if p["author"] == rename["new"] or (p["position"] < 0 and p["topic_id"] in runs)
    }
    stored = set(again.posts()["web_id"].cast(int))
    assert theirs and not stored & theirs
    assert truth["posts"].keys() - theirs <= stored
