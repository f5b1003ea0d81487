"""Scrapy's item pipeline."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from rpg_crawler.items import PostItem
from rpg_crawler.spiders.guild import GuildSpider
from rpg_crawler.store.local_copy import STORAGE_ERRORS
from warehouse.errors import RpgError


class RawTablePipeline:
    """Gathers posts, and writes them to the raw tables whenever they would fill a Parquet file."""

    def __init__(self, spider: GuildSpider) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, GuildSpider):
            raise NotConfigured
        return cls(crawler.spider)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PostItem) and not self._spider.error:
            try:
                self._spider.session.copy.store_post(item)
            except (*STORAGE_ERRORS, RpgError) as error:
                # Scrapy would log it and go on, but on a full disk no further request is of use.
                self._spider.abort(error)
        return item
