"""A page that is always odd holds up nothing else, but a changed site fails every run."""

import re
from dataclasses import replace

import pytest

from rpg_crawler.health import crawl_health
from rpg_crawler.sample.loopback import Reply
from rpg_crawler.sample.server import SampleForum
from tests.rpg_crawler.conftest import DAY, Crawler, games, rewriting

PAGE = "/topics/2-game-2/ic"


def settle(crawler, *, within, **given):
    """Crawl until a run has no problem."""
    for _ in range(within):
        if not (result := crawler(ok=None, **given)).problems:
            return result
    raise AssertionError(result.problems)


@pytest.mark.parametrize("tabs", [["ic", "ooc", "char"], ["ic"]])
def test_a_tagged_topic_that_is_no_game_is_a_plain_topic(crawler, forum, tabs):
    for number in range(4):
        chat = forum.board.add_topic(f"Interest check {number}", "Bo", is_game=False, tags=["Tag"])
        forum.board.add_post(chat, "ooc", "Bo", "Anyone?")
    assert crawler(tabs=tabs).counts["stories"] == 3
    forum.board.add_post(chat, "ooc", "Bo", "Anyone at all?")
    crawler(tabs=tabs)
    assert not any("interest-check" in path for path in crawler.paths)


@pytest.mark.parametrize(
    ("reply", "runs"),
    [
        (Reply(500), 3),
        (rewriting("post-content", "post-text"), 3),
        (Reply(403), 4),
        (Reply(503), 12),
    ],
    ids=["error", "unreadable", "forbidden", "refused"],
)
def test_ten_pages_that_always_fail_hold_up_nothing_else(home, reply, runs):
    with SampleForum(games(6, story_posts=2)) as forum:
        forum.fault("^/topics/[3-6]-.*/(ooc|char)|^/topics/[56]-.*/ic", reply)
        crawler = Crawler(home, forum)
        assert settle(crawler, within=runs).counts["odd_pages"] == 10
        assert crawler.posts().height == 2 * 8 + 2 * 2
        forum.board.add_post(1, "ic", "Bo", "News.")
        assert crawler().counts["added"] == 1
        assert sum(path.startswith("/topics") for path in crawler.paths) == 2

        forum.heal()
        crawler.now += 8 * DAY
        assert not crawler().odd_pages
        crawler.assert_equals_site()


@pytest.mark.parametrize("extra", [1, 30])
def test_a_count_that_has_drifted_is_recorded_and_hides_no_new_post(crawler, forum, extra):
    forum.board.miscount(2, "ooc", extra)
    assert "thread is short" in crawler(ok=False).problems[0]
    crawler.assert_equals_site()
    result = settle(crawler, within=2)
    assert "/topics/2-game-2/ooc: the thread is short" in result.odd_pages[0]
    health = crawl_health(crawler.home)
    assert (health.odd_pages, health.pages_left) == (result.odd_pages, 0) and health.finished_at
    crawler()
    assert "/topics/2-game-2/ooc" not in crawler.paths
    forum.board.add_post(2, "ooc", "Bo", "News.")
    crawler()
    crawler(reparse=True)
    crawler.assert_equals_site()


def test_a_deleted_post_goes_once_its_page_stays_short_and_no_other_moves(crawled, forum):
    forum.board.delete_post(1007)
    forum.board.add_post(1, "ic", "Bo", "News.")
    assert crawled(full=True, ok=False).counts["removed"] == 0
    assert settle(crawled, within=2).counts["removed"] == 1
    crawled.assert_equals_site()


def test_one_odd_post_costs_no_other(crawler, forum):
    no_author = rewriting('(id="post-2010"><div class="panel-heading">)<a.*?</a>', r"\1")
    no_date = rewriting('(id="post-2011".*?)<abbr.*?</abbr>', r"\1", 1)
    forum.fault(f"^{PAGE}$", lambda true: no_date(no_author(true)))
    settle(crawler, within=3)
    assert crawler.posts().height == 3 * 29 - 1
    assert crawler.stored(2010)["author"] is None
    forum.heal()
    assert not crawler(full=True).odd_pages
    crawler.assert_equals_site()


def test_a_short_page_of_the_index_is_not_its_last(home):
    with SampleForum(games(21, story_posts=0)) as forum:
        forum.board.add_topic("Nothing posted yet", "Bo")
        forum.board.move_topic(1, 33)
        assert forum.respond("/roleplays").body.count("topic-panel-title") == 19
        assert Crawler(home, forum)(tabs=["ooc"]).counts["posts"] == 21 * 2


def test_a_listing_that_always_fails_holds_up_nothing_else(home):
    with SampleForum(games(1)) as forum:
        for number in range(26):
            game = forum.board.add_topic(f"Untagged {number}", "Bo", tags=[], forum=5)
            forum.board.add_post(game, "ooc", "Bo", "Welcome.")
        forum.fault(r"^/forums/5-[^?]*$", Reply(500))
        result = settle(Crawler(home, forum), within=3, tabs=["ooc"])
        assert result.counts["stories"] == 2 and "/forums/5" in result.odd_pages[0]


def test_a_home_page_that_fails_later_holds_up_nothing_else(crawled, forum):
    forum.fault("^/$", Reply(500))
    forum.board.add_post(1, "ic", "Bo", "News.")
    crawled.now += 31 * DAY
    assert crawled(ok=False).counts["added"] == 1


def test_one_odd_row_of_a_listing_costs_no_other(crawler, forum):
    forum.fault("^/forums", rewriting('<div class="list-group">.*</div>', ""))
    forum.fault("^/roleplays$", rewriting("first-page-links", "other", 1))
    assert settle(crawler, within=3).counts["stories"] == 2


@pytest.mark.parametrize(
    ("paths", "change"),
    [
        ("^/topics", rewriting("post-content", "post-text")),
        ("^/topics", rewriting('href="/users/', 'href="/members/')),
        ("^/topics", rewriting("post-type-label", "kind")),
        ("^/topics", Reply(500)),
        ("^/roleplays", rewriting("topic-panel", "game-panel")),
        ("^/(roleplays|forums)", Reply(500)),
    ],
)
def test_a_site_that_has_changed_or_is_down_fails_every_run(crawled, forum, paths, change):
    forum.fault(paths, change)
    for _ in range(3):
        assert not crawled(full=True, ok=False).odd_pages
    crawled.assert_equals_site()
    forum.heal()
    assert crawled().counts["pages_left"] == 0


def test_a_change_to_one_kind_of_page_fails_every_run(home):
    with SampleForum(games(21, story_posts=2)) as forum:
        forum.fault("/ic$", rewriting("post-content", "post-text"))
        crawler = Crawler(home, forum)
        for _ in range(3):
            assert not crawler(ok=False, tabs=["ic", "ooc"]).odd_pages


def test_an_address_that_cloudflare_hides_is_no_edit(crawler, forum):
    def hide(true):
        key = f"{len(forum.requests):08x}"
        link = f'<a href="/cdn-cgi/l/email-protection#{key}">'
        hidden = f'class="__cf_email__" data-cfemail="{key}">[email&#160;protected]'
        body = true.body.replace("ONE", f"<a {hidden}</a>")
        return replace(true, body=re.sub("TWO", f"{link}<span {hidden}</span></a>", body))

    forum.board.edit_post(2010, "Write to ONE or TWO.")
    forum.fault("^/topics", hide)
    crawler()
    archived = next(crawler.home.archive.iterdir()).read_bytes()
    assert crawler(full=True).counts["edited"] == 0
    assert next(crawler.home.archive.iterdir()).read_bytes() == archived
    assert crawler.stored(2010)["text"] == "Write to [email] or [email]."
