"""Refusals that concern a public site are tested here, where nothing can send a request."""

import pytest
from pydantic import ValidationError

from rpg_crawler.settings import LIVE_SITE, CrawlSettings
from warehouse.errors import InputError

CONTACT = "t@example.org"


def test_the_site_is_the_home_s_or_else_the_live_one():
    settings = CrawlSettings(contact=CONTACT)
    assert (settings.target(None), settings.delay) == (LIVE_SITE, 1)
    assert settings.target("http://127.0.0.1:8000") == "http://127.0.0.1:8000"


@pytest.mark.parametrize("contact", [None, "", "  "])
def test_no_contact_no_crawl(contact):
    with pytest.raises(InputError, match="contact"):
        CrawlSettings(contact=contact).target(None)


@pytest.mark.parametrize(
    "site", [LIVE_SITE, "http://127.0.0.1.example.org", "http://localhost.test"]
)
def test_a_short_delay_is_refused_for_a_public_site(site):
    with pytest.raises(ValidationError, match="loopback"):
        CrawlSettings(contact=CONTACT, site=site, delay=0.99)
    with pytest.raises(InputError, match="loopback"):
        CrawlSettings(contact=CONTACT, delay=0.99).target(site)


def test_a_short_delay_is_refused_for_the_default_site():
    with pytest.raises(InputError, match="loopback"):
        CrawlSettings(contact=CONTACT, delay=0).target(None)


@pytest.mark.parametrize(
    ("given", "origin"),
    [("HTTP://LocalHost:80/forums/3", "http://localhost"), ("http://[::1]:81/", "http://[::1]:81")],
)
def test_a_site_has_one_spelling(given, origin):
    assert CrawlSettings(site=given, delay=0).site == origin


def test_topics_are_ids_or_pasted_addresses():
    pasted = [12, " 13 ", "14-a-title", f"{LIVE_SITE}/topics/15-x-2/ic?page=3#post-9", "/topics/16"]
    assert CrawlSettings(topics=pasted).topics == ["12", "13", "14", "15", "16"]


@pytest.mark.parametrize(
    "wrong",
    [
        {"contact": "me"},
        {"contact": "t@example.org\r\nCookie: x"},
        {"site": "example.org"},
        {"site": "http://name:word@127.0.0.1"},
        {"topics": [f"{LIVE_SITE}/posts/12"]},
        {"tabs": []},
        {"timezone": "Narnia"},
    ],
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(ValidationError):
        CrawlSettings(**wrong)
