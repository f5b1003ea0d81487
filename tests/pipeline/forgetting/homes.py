"""What the tests of forgetting share. All text here is model-written."""

import polars as pl

from rpg_crawler.crawl import crawl
from rpg_crawler.sample.server import SampleForum
from rpg_crawler.settings import CrawlSettings
from warehouse import raw


def post(author, text, story_id=1, tab="ooc", **more):
    return {"story_id": story_id, "tab": tab, "author": author, "text": text} | more


def forum_of(*rows):
    return SampleForum(pl.DataFrame(rows))


def texts(home):
    return dict(raw.snapshot(home).posts().select("post_id", "text").collect().rows())


def said(home):
    """Each visible post as its author and text."""
    return set(raw.snapshot(home).posts().select("author", "text").collect().rows())


def recrawl(home, forum, **options):
    settings = CrawlSettings(site=forum.url, contact="me@example.org", delay=0, **options)
    assert crawl(home, settings).problems == []
