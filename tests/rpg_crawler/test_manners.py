"""How the crawler treats the server. The server's own record of arrivals is the measure."""

import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from rpg_crawler import middlewares
from rpg_crawler.crawl import crawl
from rpg_crawler.sample.loopback import NOT_FOUND, Reply
from warehouse.errors import InputError, RpgError


def gaps(forum):
    return [later.at - earlier.at for earlier, later in pairwise(forum.requests)]


def test_it_starts_with_robots_txt_and_gives_the_contact(crawled, forum):
    assert crawled.paths[0] == "/robots.txt"
    assert all("(+t@example.org)" in seen.agent for seen in forum.requests)


def test_without_a_contact_nothing_is_sent(crawler, forum):
    with pytest.raises(InputError, match="--contact"):
        crawl(crawler.home, crawler.settings(contact=None))
    assert not forum.requests


def test_robots_txt_is_obeyed(crawler, forum):
    forum.robots_txt = "User-agent: rpg-corpus\nDisallow: /topics/2-\n"
    assert "robots.txt forbids" in crawler(ok=False).problems[0]
    assert not any(path.startswith("/topics/2-") for path in crawler.paths)
    assert crawler.stories().height == 2


def test_a_missing_robots_txt_allows_all_and_a_failing_one_nothing(crawler, forum):
    forum.fault("robots", Reply(500))
    assert "robots.txt" in crawler(ok=False).problems[0]
    assert set(crawler.paths) == {"/robots.txt"}
    forum.heal()
    forum.fault("robots", NOT_FOUND)
    crawler()


@pytest.mark.parametrize(("delay", "asked"), [(0.1, 0.01), (0, 0.1)])
def test_the_longer_of_the_delay_and_the_crawl_delay_holds(crawler, forum, delay, asked):
    forum.robots_txt = f"User-agent: *\nCrawl-delay: {asked}\n"
    crawler(delay=delay, max_requests=4)
    assert min(gaps(forum)) >= 0.1


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_for(crawler, forum, as_date):
    def refuse(_):
        when = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        return Reply(429, headers={"retry-after": when})

    forum.fault("^/$", refuse, times=1)
    crawler(max_requests=3)
    assert crawler.paths == ["/robots.txt", "/", "/"]
    assert gaps(forum)[1] >= 1


def test_a_long_retry_after_ends_the_run_and_holds_for_the_next(crawled, forum):
    forum.fault("^/roleplays", Reply(503, headers={"retry-after": "7200"}))
    assert "wait 120 minutes" in crawled(ok=False).problems[0]
    sent = len(forum.requests)
    with pytest.raises(RpgError, match="asked us to wait"):
        crawled()
    assert len(forum.requests) == sent


@pytest.mark.parametrize("status", [429, 503])
def test_refusals_slow_it_down_beyond_the_refused_page(crawler, forum, monkeypatch, status):
    monkeypatch.setattr(middlewares, "FIRST_BACKOFF", 0.05)
    forum.fault("^/$", Reply(status), times=2)
    crawler(max_requests=5)
    assert all(gap >= least for gap, least in zip(gaps(forum), [0, 0.05, 0.1, 0.08], strict=True))


@pytest.mark.parametrize("status", [429, 403])
def test_it_stops_when_refusals_go_on(crawler, forum, status):
    forum.fault("^/topics/[12]", Reply(status))
    assert "refused 5 requests" in crawler(ok=False).problems[0]
    assert sum(path.startswith(("/topics/1", "/topics/2")) for path in crawler.paths) == 5
    assert crawler.posts().height == 29


@pytest.mark.parametrize(
    "challenge",
    [
        Reply(403, "", {"cf-mitigated": "challenge"}),
        Reply(503, "<html><title>Just a moment...</title></html>"),
        Reply(200, '<html><div class="cf-turnstile"></div></html>'),
    ],
)
def test_a_challenge_stops_the_crawl_at_once(crawled, forum, challenge):
    forum.fault("^/topics", challenge)
    assert "challenge page" in crawled(full=True, ok=False).problems[0]
    assert sum(path.startswith("/topics") for path in crawled.paths) == 1
    crawled.assert_equals_site()


def test_a_post_that_speaks_of_challenges_is_none(crawler, forum):
    forum.board.edit_post(1010, "Just a moment... prove you are human, said the captcha.")
    crawler()
    crawler.assert_equals_site()
