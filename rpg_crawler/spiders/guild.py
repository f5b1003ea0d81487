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
from scrapy.http import Response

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

    def __init__(
        self, manners: Manners, job: "Job", outcome: Future[None], interrupt: Future[None]
    ) -> None:
        super().__init__()
        self.manners, self._job, self._outcome, self._interrupt = manners, job, outcome, interrupt

    async def start(self) -> AsyncIterator[Any]:
        work = asyncio.create_task(self._work())
        asyncio.wrap_future(self._interrupt).add_done_callback(lambda _: work.cancel())
        await asyncio.wait([work])
        return
        yield

    async def _work(self) -> None:
        try:
            await self._read_robots()
            await self._job(self)
            self._outcome.set_result(None)
        except Exception as error:  # Scrapy would log it and report success.
            self._outcome.set_exception(error)

    async def get(self, path: str) -> Answer:
        site = self.manners.site
        assert self.crawler.engine
        downloader = self.crawler.engine.downloader
        response: Request | Response = Request(site + path)
        # Straight through the middlewares to the handler. The engine's queues and slots have
        # nothing to do for one request at a time, and cost as much as the request itself.
        while isinstance(response, Request):
            send = downloader.handlers.download_request_async
            response = await downloader.middleware.download_async(send, response)
        location = response.headers.get("Location")
        if not (location and 300 <= response.status < 400):
            return Answer(response.status, response.body.decode(errors="replace"), None)
        target = urljoin(site + path, location.decode("latin-1"))
        parts = urlsplit(target)
        if parts.scheme not in ("http", "https") or parts.username or origin_of(target) != site:
            host = parts.netloc.rpartition("@")[2]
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
    interrupt: Future[None] = Future()
    ended = threading.Event()

    async def crawl() -> None:
        runner = AsyncCrawlerRunner(_scrapy_settings(manners.site, settings))
        await runner.crawl(GuildSpider, manners, job, outcome, interrupt)

    def work() -> None:
        try:
            asyncio.run(crawl())
        except BaseException as error:
            if not outcome.done():
                outcome.set_exception(error)
        finally:
            ended.set()

    # Whatever goes wrong is reported as a problem. Scrapy's log would say it a second time.
    logging.getLogger("scrapy").setLevel(logging.CRITICAL)
    threading.Thread(target=work, name="crawl").start()
    try:
        # A wait with no timeout would not notice a signal that another thread received.
        while not ended.wait(0.2):
            pass
    except BaseException:
        interrupt.set_result(None)
        _wait_through_interrupts(ended)
        raise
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
