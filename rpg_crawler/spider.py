"""The Scrapy spider: one request at a time, each chosen from what the last ones showed."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerRunner

from rpg_crawler import layout, middlewares
from rpg_crawler.faults import BadPage, Halt
from rpg_crawler.middlewares import Manners
from rpg_crawler.settings import CrawlSettings, is_loopback, origin_of

_MAX_REDIRECTS = 5


class Answer(NamedTuple):
    status: int
    html: str
    # Where a redirect leads, as a path on the same site.
    location: str | None

    def page(self) -> str:
        if self.location is not None:
            is_login = self.location.startswith(("/login", "/register"))
            raise BadPage(f"it redirects to {'a login page' if is_login else 'another page'}")
        if self.status != 200:
            raise BadPage(f"status {self.status}")
        return self.html


class GuildSpider(Spider):
    """Runs a job that awaits pages. Redirects are left to the job, for which they are news."""

    name = "guild"

    def __init__(self, manners: Manners, job: "Job", outcome: Future[None]) -> None:
        super().__init__()
        self.manners, self._job, self._outcome = manners, job, outcome

    async def start(self) -> AsyncIterator[Any]:
        try:
            await self._read_robots()
            await self._job(self)
            self._outcome.set_result(None)
        except Exception as error:  # Scrapy would log it and report success.
            self._outcome.set_exception(error)
        return
        yield

    async def get(self, path: str) -> Answer:
        site = self.manners.site
        assert self.crawler.engine
        response = await self.crawler.engine.download_async(Request(site + path))
        location = response.headers.get("Location")
        if not (location and 300 <= response.status < 400):
            return Answer(response.status, response.body.decode(errors="replace"), None)
        target = urljoin(site + path, location.decode("latin-1"))
        if urlsplit(target).scheme not in ("http", "https") or origin_of(target) != site:
            host = urlsplit(target).netloc.rpartition("@")[2]
            raise BadPage(f"it redirects to another site ({host}), which is never requested")
        return Answer(response.status, "", layout.path_of(target) or "/")

    async def follow(self, path: str, may_follow: Callable[[str], bool]) -> tuple[str, Answer]:
        """The last path and its answer, after the redirects that `may_follow` accepts."""
        for _ in range(_MAX_REDIRECTS):
            answer = await self.get(path)
            if answer.location is None or not may_follow(answer.location):
                return path, answer
            path = answer.location
        raise BadPage("it redirects without end")

    async def _read_robots(self) -> None:
        try:
            _, answer = await self.follow("/robots.txt", lambda path: True)
            self.manners.obey("" if answer.status in (404, 410) else answer.page())
        except BadPage as error:
            raise Halt(
                f"Cannot read {self.manners.site}/robots.txt: {error}. Nothing is crawled without "
                "it. Check --site and your connection."
            ) from None


Job = Callable[[GuildSpider], Awaitable[None]]


def run_spider(manners: Manners, settings: CrawlSettings, job: Job) -> None:
    """Run `job` to its end, and raise what it raises.

    It gets a thread, so that an interrupt, which reaches the calling thread at any moment, stops it
    only between two pages. This also works where an event loop is already running, as in Jupyter.
    """
    outcome: Future[None] = Future()
    interrupted, ended = threading.Event(), threading.Event()

    async def supervise() -> None:
        runner = AsyncCrawlerRunner(_scrapy_settings(manners.site, settings))
        crawling = runner.crawl(GuildSpider, manners, job, outcome)
        while not interrupted.is_set() and not crawling.done():
            await asyncio.wait([crawling], timeout=0.1)
        if crawling.done():
            crawling.result()

    def work() -> None:
        try:
            asyncio.run(supervise())  # It cancels the tasks that are left.
        except BaseException as error:
            if not outcome.done():
                outcome.set_exception(error)
        finally:
            ended.set()

    # Whatever goes wrong is reported as a problem. Scrapy's log would say it a second time.
    logging.getLogger("scrapy").setLevel(logging.CRITICAL)
    threading.Thread(target=work, name="crawl").start()
    try:
        ended.wait()
    finally:
        interrupted.set()
        _wait_through_interrupts(ended)
    outcome.result(timeout=0)


def _wait_through_interrupts(event: threading.Event) -> None:
    while not event.is_set():
        try:
            event.wait()
        except BaseException:
            continue


def _scrapy_settings(site: str, settings: CrawlSettings) -> dict[str, Any]:
    stock = "scrapy.downloadermiddlewares"
    return {
        "TWISTED_REACTOR_ENABLED": False,
        "USER_AGENT": f"{middlewares.AGENT}/{version('rpg-corpus')} (+{settings.contact})",
        "DOWNLOAD_TIMEOUT": settings.timeout,
        "DOWNLOAD_MAXSIZE": layout.MAX_PAGE_BYTES,
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "CONCURRENT_REQUESTS": 1,
        "HTTPPROXY_ENABLED": not is_loopback(site),
        # No extension is needed, and two of them would open a port.
        "EXTENSIONS_BASE": {},
        "SPIDER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
        "DOWNLOADER_MIDDLEWARES_BASE": {
            middlewares.Gate: 100,
            middlewares.Pace: 200,
            middlewares.Challenge: 300,
            f"{stock}.downloadtimeout.DownloadTimeoutMiddleware": 350,
            f"{stock}.useragent.UserAgentMiddleware": 500,
            f"{stock}.httpcompression.HttpCompressionMiddleware": 590,
            f"{stock}.httpproxy.HttpProxyMiddleware": 750,
        },
    }
