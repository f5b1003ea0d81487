"""The project as a Scrapy user meets it."""

import json
import logging
import subprocess
import sys
from pathlib import Path

from benchmarks.crawling.process import start_scrapy


def test_scrapy_lists_the_spider():
    command = [sys.executable, "-m", "scrapy", "list"]
    assert subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True) == "guild\n"


def test_scrapy_crawl_fills_the_home_and_a_feed_under_the_home_s_settings(crawler, tmp_path):
    crawler.home.settings_file.write_text('[crawl]\ntabs = ["ooc"]\ntopics = [1, 2]')
    feed, arguments = tmp_path / "posts.jsonl", ("-LINFO", "-atabs=ic,char")
    process = start_scrapy(
        crawler.site.url, crawler.home.root, *arguments, "-O", feed, stderr=subprocess.PIPE
    )
    log = process.communicate()[1]
    assert process.returncode == 0
    items = sorted(
        (i["post_id"], i["text"]) for i in map(json.loads, feed.read_text().splitlines())
    )
    assert items == crawler.posts().select("post_id", "text").rows() and len(items) == 2 * 27
    sent = len(crawler.site.requests)
    for figure in (f"request_count': {sent},", "item_scraped_count': 54", "guild/added': 54"):
        assert figure in log
    assert not any(word in log for word in ("] WARNING", "] ERROR", "listening", "Words of post"))
    assert crawler().counts["added"] == 3 * 29 - 54


def test_without_a_contact_scrapy_sends_nothing_and_says_why(crawler):
    process = start_scrapy(
        crawler.site.url, crawler.home.root, "-acontact=", stderr=subprocess.PIPE
    )
    log = process.communicate()[1]
    assert process.returncode == 1 and "-a contact=EMAIL" in log and "Traceback" not in log
    assert not crawler.site.requests


def test_a_crawl_from_python_leaves_scrapy_s_log_alone(crawler, caplog):
    with caplog.at_level(logging.INFO):
        crawler(topics=[1])
    assert "'item_scraped_count': 29" in caplog.text
