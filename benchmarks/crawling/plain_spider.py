"""The baseline: Scrapy's defaults, parsel and a JSON Lines feed. Run with SITE and a FILE."""

import sys
from collections.abc import Iterator
from typing import Any

import scrapy
from scrapy.crawler import CrawlerProcess

from rpg_crawler.layout import ROLEPLAY_FORUMS, TABS


class PlainSpider(scrapy.Spider):
    name = "plain"

    def parse(self, response: Any, **_: Any) -> Iterator[Any]:
        for link in response.css(".forum-item-title a::attr(href)").getall():
            if link.startswith(tuple(f"/forums/{number}-" for number in ROLEPLAY_FORUMS)):
                yield response.follow(link, self.parse_forum)

    def parse_forum(self, response: Any) -> Iterator[Any]:
        for link in response.css("a.topic-title-link::attr(href)").getall():
            for tab in TABS:
                yield response.follow(f"{link}/{tab}", self.parse_tab)
        yield from response.follow_all(
            css="li:not(.disabled) a[rel=next]", callback=self.parse_forum
        )

    def parse_tab(self, response: Any) -> Iterator[Any]:
        title = "".join(response.css("h2.topic-heading > a::text").getall()).strip()
        tags = response.css(".topic-page-header li[data-toggle] > span.label::text").getall()
        for post in response.css('div.post[id^="post-"]'):
            body = post.css(".post-content")
            yield {
                "url": response.url,
                "title": title,
                "tags": tags,
                "post_id": post.attrib["id"],
                "author": post.css('.panel-heading a[href^="/users/"]::text').get(),
                "dates": post.css(".panel-heading abbr.ago::attr(title)").getall(),
                "text": "\n".join(body.css("::text").getall()),
                "html": body.get(),
            }
        yield from response.follow_all(css="li:not(.disabled) a[rel=next]", callback=self.parse_tab)


def main(site: str, feed: str) -> None:
    process = CrawlerProcess(
        {
            "FEEDS": {feed: {"format": "jsonlines", "overwrite": True}},
            "LOG_LEVEL": "ERROR",
            "ROBOTSTXT_OBEY": True,
            "HTTPPROXY_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    process.crawl(PlainSpider, start_urls=[f"{site}/"], allowed_domains=["127.0.0.1"])
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
