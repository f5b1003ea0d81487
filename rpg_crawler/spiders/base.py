"""A spider that turns a plan's steps into Scrapy requests, one at a time."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import Any, Self
from urllib.parse import urljoin, urlsplit

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from rpg_crawler import layout
from rpg_crawler.faults import BadPage
from rpg_crawler.items import PostItem
from rpg_crawler.planning.fetching import Answer, Fetch, Plan
from rpg_crawler.planning.manners import Manners
from rpg_crawler.settings import is_loopback, origin_of
from warehouse.errors import RpgError


class PlannedSpider(Spider):
    # The plan reads robots.txt and redirects itself, and our middlewares space and retry requests.
    custom_settings = {  # noqa: RUF012
        "ROBOTSTXT_OBEY": False,
        "REDIRECT_ENABLED": False,
        "METAREFRESH_ENABLED": False,
        "HTTPERROR_ALLOW_ALL": True,
        "RETRY_ENABLED": False,
        "DOWNLOAD_DELAY": 0,
        "REFERER_ENABLED": False,
    }
    # The plan sets it before its first request.
    manners: Manners
    # What ended the plan early.
    error: Exception | None = None

    def plan(self) -> Plan[None]:
        raise NotImplementedError

    def items(self) -> Iterable[PostItem]:
        """What the plan's latest step has found."""
        return ()

    def report(self) -> list[str]:
        """Why the run counts as failed, once the plan has ended."""
        return [str(self.error)] if self.error else []

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._idle, signals.spider_idle)
        return spider

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._plan = self.plan()

    async def start(self) -> AsyncIterator[Request | PostItem]:
        for output in self._step(lambda: next(self._plan)):
            yield output

    def parse(self, response: Response) -> Iterator[Request | PostItem]:
        try:
            answer = self._answer(response)
        except BadPage as error:
            return self._throw(error)
        return self._step(lambda: self._plan.send(answer))

    @property
    def is_running(self) -> bool:
        return self.crawler.engine.running

    def abort(self, error: Exception) -> None:
        """End the plan with an error that it does not catch."""
        if not self.error:
            self._resume(lambda: self._plan.throw(error))

    def closed(self, reason: str) -> None:
        self._resume(self._plan.close)

    def _download_failed(self, failure: Failure) -> Iterable[Request | PostItem]:
        assert failure.value
        # A request that a shutdown drops is no fault of its page.
        return self._throw(failure.value) if self.is_running else ()

    def _throw(self, error: BaseException) -> Iterator[Request | PostItem]:
        return self._step(lambda: self._plan.throw(error))

    def _idle(self) -> None:
        self._resume(lambda: next(self._plan))
        if problems := self.report():
            if self.settings.getbool("LOG_PROBLEMS", True):
                # Only an unforeseen error needs its traceback.
                unforeseen = None if isinstance(self.error, RpgError) else self.error
                self.logger.error("%s", "\n".join(problems), exc_info=unforeseen)
            raise CloseSpider("failed", error=True)

    def _step(self, resume: Callable[[], Fetch | None]) -> Iterator[Request | PostItem]:
        fetch = None if self.error else self._resume(resume)
        yield from self.items()
        if fetch and not self.error:
            yield self._request(fetch)

    def _resume(self, resume: Callable[[], Fetch | None]) -> Fetch | None:
        try:
            return resume()
        except StopIteration:
            pass
        except Exception as error:
            self.error = error
        return None

    def _request(self, fetch: Fetch) -> Request:
        manners = self.manners
        meta = {"failed_before": fetch.failed_before, "download_timeout": manners.timeout}
        return Request(
            manners.site + fetch.path,
            errback=self._download_failed,
            headers={"User-Agent": manners.user_agent},
            meta=meta | ({"proxy": None} if is_loopback(manners.site) else {}),
            # The frontier decides what is requested again.
            dont_filter=True,
        )

    def _answer(self, response: Response) -> Answer:
        location = response.headers.get("Location")
        if not (location and 300 <= response.status < 400):
            return Answer(response.status, response.body.decode("utf-8-sig", "replace"), None)
        try:
            target = urljoin(response.url, location.decode("latin-1"))
            is_ours = origin_of(target) == self.manners.site
        except ValueError:
            raise BadPage("it redirects to another site, which is never requested") from None
        if not is_ours:
            host = urlsplit(target).netloc
            raise BadPage(f"it redirects to another site ({host}), which is never requested")
        return Answer(response.status, "", layout.path_of(target) or "/")
