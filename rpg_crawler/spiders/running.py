"""Runs a spider from Python, any number of times.

Twisted's reactor starts only once in a process, so it gets a thread of its own for good. That also
works where an event loop is already running, as in Jupyter, and an interrupt, which reaches the
calling thread at any moment, stops the crawl only between two pages.
"""

import asyncio
import threading
from concurrent.futures import Future, wait
from functools import cache
from typing import Any, TypeVar, cast

from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.utils.reactor import install_reactor

from rpg_crawler import scrapy_settings
from rpg_crawler.spiders.base import PlannedSpider

_Spider = TypeVar("_Spider", bound=PlannedSpider)


def run_spider(kind: type[_Spider], **arguments: Any) -> _Spider:
    """The spider after its run. What ended its plan early is raised."""
    settings = Settings()
    settings.setmodule(scrapy_settings, priority="project")
    # The caller gets the problems, and would otherwise show them twice.
    settings.set("LOG_PROBLEMS", False)
    loop, crawler = _reactor_loop(), Crawler(kind, settings)
    run = asyncio.run_coroutine_threadsafe(crawler.crawl_async(**arguments), loop)
    try:
        _wait_for(run)
    except BaseException:
        asyncio.run_coroutine_threadsafe(crawler.stop_async(mode="fast"), loop)
        _wait_for(run)
        raise
    run.result()
    spider = cast(_Spider, crawler.spider)
    if spider.error:
        raise spider.error
    return spider


def _wait_for(run: Future[None]) -> None:
    # A wait with no timeout would not notice a signal that another thread received.
    while not wait([run], timeout=0.2).done:
        pass


@cache
def _reactor_loop() -> asyncio.AbstractEventLoop:
    started: Future[asyncio.AbstractEventLoop] = Future()

    def serve() -> None:
        try:
            asyncio.set_event_loop(loop := asyncio.new_event_loop())
            install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
            # Importing it any earlier would install another reactor.
            from twisted.internet import reactor

            loop.call_soon(started.set_result, loop)
            cast(Any, reactor).run(installSignalHandlers=False)
        except Exception as error:
            started.set_exception(error)

    threading.Thread(target=serve, name="reactor", daemon=True).start()
    return started.result()
