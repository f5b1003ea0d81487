"""A site that fails loses us nothing, and the run says so."""

import gzip
import re
from dataclasses import replace

import pytest

from rpg_crawler.health import crawl_health
from rpg_crawler.layout import SLOT_END
from rpg_crawler.parsing import topic
from rpg_crawler.sample.loopback import NOT_FOUND, LoopbackServer, Reply, redirect
from rpg_crawler.sample.server import SampleForum
from rpg_crawler.scrapy_settings import DOWNLOAD_MAXSIZE
from tests.rpg_crawler.conftest import Crawler, games, rewriting

PAGE = "/topics/2-game-2/ic"
LOGIN = '<html><body><form><input type="password"></form></body></html>'


def bomb(_):
    return Reply(200, gzip.compress(bytes(DOWNLOAD_MAXSIZE + 1), 1), {"content-encoding": "gzip"})


FAULTS = {
    "status 500": Reply(500),
    "status 403": Reply(403),
    "its topic is there": NOT_FOUND,
    "no whole answer came .ResponseDataLoss": lambda true: replace(true, cut_at=2000),
    "no whole answer came .DownloadTimeout": lambda true: replace(true, stall=5),
    "cut off": lambda true: replace(true, body=true.body[:3000]),
    "shows a login page": Reply(200, LOGIN),
    "redirects to a login page": redirect("/login"),
    "redirects to another page": redirect("/topics/3-game-3/ic"),
    "answered with another page": rewriting(r"\[IC\]", "[OOC]"),
    "`.post-content` is gone": rewriting("post-content", "post-text"),
    "`div.post.* is gone": rewriting('class="post"', 'class="message"'),
    "`.post-type-label` is gone": rewriting("post-type-label", "kind"),
    "date is not in the form": rewriting('title="1 Jan', 'title="Jan 1'),
    "thread is short": rewriting(f'<div class="post" id="post-2010".*?{SLOT_END}', ""),
    "nested more than 200": rewriting("Words", "<b><i>" * 101, 1),
    "nested more than 200 deep": rewriting("Words", "<div>" * 200_000, 1),
    "larger than 16": lambda _: Reply(200, bytes(DOWNLOAD_MAXSIZE + 1)),
    "larger than 16 MiB": bomb,
    "claims more than": rewriting('"badge">23', '"badge">999,999,999'),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_bad_page_is_recorded_removes_nothing_and_is_retried(crawled, forum, reason):
    forum.board.add_post(1, "ic", "Bo", "News from another game.")
    forum.fault(f"^{PAGE}$", FAULTS[reason])
    timeout = 0.5 if "Timeout" in reason else 60
    result = crawled(full=True, timeout=timeout, ok=False)
    assert re.match(f"{forum.url}{PAGE}: .*{reason}", result.problems[0])
    assert crawl_health(crawled.home).problems == result.problems
    assert (result.counts["removed"], result.counts["pages_left"]) == (0, 1)
    crawled.assert_equals_site()
    forum.heal()
    assert crawled().counts["pages_left"] == 0
    assert PAGE in crawled.paths


def test_a_thread_that_ends_before_its_count_is_short(crawled, forum):
    forum.fault(rf"^{PAGE}\?page=2", redirect(PAGE))
    assert "thread is short" in crawled(full=True, ok=False).problems[0]
    crawled.assert_equals_site()


def test_a_passing_error_is_retried_at_once(crawler, forum):
    forum.fault(f"^{PAGE}$", Reply(502), times=2)
    crawler()
    crawler.assert_equals_site()


def test_an_unforeseen_error_is_recorded_without_the_page_text(crawler, monkeypatch):
    plain_text = topic.plain_text

    def failing(body):
        if "2010" in body.text():
            raise ValueError(body.text())
        return plain_text(body)

    monkeypatch.setattr(topic, "plain_text", failing)
    (problem,) = crawler(ok=False).problems
    assert f"{PAGE}: ValueError in " in problem and "Words" not in problem
    assert crawler.posts().height == 3 * 29 - 1


def test_a_broken_or_empty_listing_removes_nothing(crawled, forum):
    forum.fault("^/roleplays", Reply(500))
    forum.fault("^/forums/4", rewriting("topic-item", "thread"))
    assert len(crawled(ok=False).problems) == 2
    forum.heal()
    forum.fault("^/(roleplays|forums)", rewriting('<div class="list-group">.*</div>', ""))
    crawled()
    crawled.assert_equals_site()


def test_404_for_every_topic_is_no_evidence(crawled, forum):
    forum.fault("^/topics", NOT_FOUND)
    result = crawled(full=True, max_removed=1, ok=False)
    assert "pages in a row failed" in result.problems[0]
    assert "does not serve other topics" in result.problems[1]
    crawled.assert_equals_site()


def test_an_implausible_removal_stops_the_run_until_it_is_allowed(crawled, forum):
    forum.board.hide_topic(1)
    forum.board.hide_topic(2)
    for _ in range(2):
        assert "--max-removed" in crawled(ok=False).problems[0]
        assert crawled.posts().height == 3 * 29
    assert crawled(max_removed=1).counts["removed"] == 2 * 29
    crawled.assert_equals_site()


@pytest.mark.parametrize("spelling", ["{url}/x", "//{host}/x", "{site}@{host}/x"])
def test_a_redirect_to_another_origin_is_not_followed(crawler, forum, spelling):
    with LoopbackServer() as other:
        target = spelling.format(url=other.url, host=other.url[7:], site=forum.url)
        forum.fault(f"^{PAGE}$", redirect(target))
        assert "another site" in crawler(ok=False).problems[0]
        forum.fault("^/robots.txt", redirect(target))
        assert "another site" in crawler(ok=False).problems[0]
        assert not other.requests


def test_links_to_another_origin_are_not_followed(home):
    with LoopbackServer() as other, SampleForum(games(21, story_posts=0)) as forum:
        forum.fault("", rewriting('href="/(topics|forums|roleplays)', f'href="{other.url}/\\1'))
        crawler = Crawler(home, forum)
        crawler(tabs=["ooc"])
        assert crawler.stories().height == 21
        assert not other.requests


def test_an_address_that_is_not_the_forum_does_not_bind_the_home(crawler, home):
    with LoopbackServer() as wrong:
        assert "Check --site" in Crawler(home, wrong)(ok=False).problems[0]
    assert crawl_health(home) is None
    crawler()
