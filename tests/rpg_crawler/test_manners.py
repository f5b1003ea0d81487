"""How the crawler treats the server. The server's own record of arrivals is the measure."""

import datetime
import ssl
import time
from email.utils import formatdate
from itertools import pairwise

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from scrapy.http import Response

from rpg_crawler import middlewares
from rpg_crawler.crawl import crawl
from rpg_crawler.sample.loopback import NOT_FOUND, LoopbackServer, Reply
from tests.rpg_crawler.conftest import DAY, Crawler
from warehouse import raw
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


def test_robots_txt_may_start_with_a_byte_order_mark(crawler, forum):
    forum.robots_txt = "\ufeffUser-agent: *\nDisallow: /\n"
    assert "robots.txt forbids" in crawler(ok=False).problems[0]
    assert crawler.paths == ["/robots.txt"]


def test_robots_txt_is_read_again_after_a_day(crawler, forum):
    def a_day_later(true):
        crawler.now += DAY
        forum.robots_txt = "User-agent: *\nDisallow: /topics/1-\n"
        return true

    forum.fault("^/topics/3", a_day_later, times=1)
    crawler(ok=False)
    assert crawler.paths.count("/robots.txt") == 2
    assert not any(path.startswith("/topics/1-") for path in crawler.paths)


@pytest.mark.parametrize(
    ("robots_txt", "objects"),
    [
        ("User-Agent: *\nContent-Signal: search=yes,ai-train=no\nAllow: /", True),
        ("User-agent: x\nUser-agent: rpg-corpus\ncontent-signal: AI-Train = no", True),
        ("# Content-Signal: ai-train=no\nUser-agent: *\nContent-Signal: ai-input=no", False),
        ("User-agent: *\nAllow: /\nUser-agent: x\nContent-Signal: ai-train=no", False),
        (
            "User-agent: *\nContent-Signal: ai-train=no\n"
            "User-agent: rpg-corpus\nContent-Signal: ai-train=yes",
            False,
        ),
    ],
)
def test_a_site_that_asks_for_no_training_stops_the_crawl(crawler, forum, robots_txt, objects):
    forum.robots_txt = robots_txt
    result = crawler(max_requests=2, ok=not objects)
    assert crawler.paths == ["/robots.txt", "/"][: 2 - objects]
    assert ("--owner-permission" in "".join(result.problems)) == objects


def test_the_site_s_wish_and_the_owner_s_permission_are_recorded(crawled, forum):
    version = raw.snapshot(crawled.home).fingerprint()
    forum.robots_txt = "User-agent: *\nContent-Signal: ai-train=no\n"
    crawled(ok=False)
    assert "has not stated" in raw.snapshot(crawled.home).terms
    crawled(owner_permission=True)
    assert "states that they have" in raw.snapshot(crawled.home).terms
    assert raw.snapshot(crawled.home).fingerprint() != version


@pytest.mark.parametrize("zone", ["JST-9", "CST6"])
def test_a_date_with_no_zone_is_in_gmt(monkeypatch, zone):
    headers = {"Date": "Sun, 06 Nov 1994 08:49:37 GMT", "Retry-After": "Sun Nov  6 08:50:37 1994"}
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        seconds = middlewares.retry_after(Response("http://127.0.0.1/", headers=headers))
    time.tzset()
    assert seconds == 60


def test_a_certificate_that_does_not_verify_is_named(home, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now()
    name, day = x509.Name.from_rfc4514_string("CN=127.0.0.1"), datetime.timedelta(days=1)
    signed = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (tmp_path / "site.pem").write_bytes(
        signed.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "site.pem")
    with LoopbackServer(tls=tls) as site:
        (problem,) = crawl(home, Crawler(home, site).settings()).problems
    assert "certificate does not verify" in problem and not site.requests
