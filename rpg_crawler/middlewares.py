"""Scrapy's downloader middlewares for a small community's server."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Self

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response

from rpg_crawler.faults import BadPage, BudgetSpent, Halt
from rpg_crawler.layout import MAX_PAGE_BYTES

AGENT = "rpg-corpus"
MAX_REFUSALS = 5
MAX_RETRIES = 2
# A site that asks for a longer wait than this ends the run.
MAX_WAIT = 900.0
FIRST_BACKOFF = 0.5

_REFUSALS = (429, 503)
_FORBIDDEN = (401, 403, 451)
_EASING = 0.9
_CHALLENGE = re.compile(
    rb"just a moment|attention required|checking your browser|cf[-_]chl|captcha|turnstile"
    rb"|challenge-(?:form|platform/h)|(?:verify|prove) (?:that )?you are (?:a )?human",
    re.IGNORECASE,
)
# Members may write any of those words, so a page with the site's own markup is no challenge.
_SITE_MARKUP = (b"topic-heading", b"forum-tabs", b"forum-item")


@dataclass
class Manners:
    """What the middlewares of one run share with the spider."""

    site: str
    delay: float
    budget: int
    robots: Protego | None = None
    requests: int = 0
    # When the site said that we may come back, if that is too far off to wait for.
    come_back_at: float | None = None

    def obey(self, robots_txt: str) -> None:
        self.robots = Protego.parse(robots_txt)
        self.delay = max(self.delay, self.robots.crawl_delay(AGENT) or 0)
        if rate := self.robots.request_rate(AGENT):
            self.delay = max(self.delay, rate.seconds / max(1, rate.requests))


class _Middleware:
    def __init__(self, manners: Manners) -> None:
        self.manners = manners

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider.manners)  # type: ignore[union-attr]


class Gate(_Middleware):
    """Lets a request out only if it is for our site, robots.txt allows it and the budget lasts."""

    def process_request(self, request: Request) -> None:
        manners = self.manners
        if not request.url.startswith(f"{manners.site}/"):
            raise BadPage("it leads to another site, which is never requested")
        if manners.robots and not manners.robots.can_fetch(request.url, AGENT):
            raise BadPage("robots.txt forbids it")
        if 0 < manners.budget <= manners.requests:
            raise BudgetSpent


class Pace(_Middleware):
    """Spaces requests out, backs off when the site refuses or fails, and retries."""

    def __init__(self, manners: Manners) -> None:
        super().__init__(manners)
        self._answered_at = float("-inf")
        self._backoff = self._asked_wait = 0.0
        self._refusals = 0

    async def process_request(self, request: Request) -> None:
        gap = max(self.manners.delay, self._backoff, self._asked_wait)
        self._asked_wait = 0.0
        if (wait := self._answered_at + gap - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        self.manners.requests += 1

    def process_response(self, request: Request, response: Response) -> Request | Response:
        self._answered_at = time.monotonic()
        status = response.status
        if status < 400 or status == 404:
            self._refusals = 0
            self._backoff = self._backoff * _EASING if self._backoff > FIRST_BACKOFF / 2 else 0.0
            return response
        self._note_asked_wait(response)
        if status in _REFUSALS or status in _FORBIDDEN:
            self._refusals += 1
            if self._refusals >= MAX_REFUSALS:
                raise Halt(
                    f"The site refused {MAX_REFUSALS} requests in a row (status {status}), so the "
                    "crawl stopped. Try again later with a longer --delay."
                )
            self._slow_down()
            return request.copy() if status in _REFUSALS else response
        return self._retry(request, f"status {status}") if status >= 500 else response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, BadPage | Halt | BudgetSpent):
            return None
        self._answered_at = time.monotonic()
        if isinstance(exception, DownloadCancelledError | IgnoreRequest):
            raise BadPage(f"the page is larger than {MAX_PAGE_BYTES >> 20} MiB")
        return self._retry(request, f"no whole answer came ({type(exception).__name__})")

    def _retry(self, request: Request, reason: str) -> Request:
        retries = request.meta.get("retries", 0)
        if retries >= MAX_RETRIES:
            raise BadPage(reason)
        self._asked_wait = max(self._asked_wait, self.manners.delay * 2, FIRST_BACKOFF * 2**retries)
        return request.replace(meta={"retries": retries + 1})

    def _slow_down(self) -> None:
        self._backoff = min(MAX_WAIT, max(FIRST_BACKOFF, 2 * self.manners.delay, 2 * self._backoff))

    def _note_asked_wait(self, response: Response) -> None:
        self._asked_wait = retry_after(response)
        if self._asked_wait > MAX_WAIT:
            self.manners.come_back_at = time.time() + self._asked_wait
            raise Halt(
                f"The site asks us to wait {self._asked_wait / 60:,.0f} minutes "
                f"(status {response.status}), so the crawl stopped. Run it again after that."
            )


class Challenge(_Middleware):
    """Stops at a page that asks for proof of being human."""

    def process_response(self, request: Request, response: Response) -> Response:
        body = response.body
        is_ours = 300 <= response.status < 400 or any(mark in body for mark in _SITE_MARKUP)
        is_html = b"html" in (response.headers.get("Content-Type") or b"html")
        if response.headers.get("cf-mitigated") == b"challenge" or (
            not is_ours and is_html and _CHALLENGE.search(body, 0, 200_000)
        ):
            raise Halt(
                f"The site answered {request.url} with a challenge page, which is meant to keep "
                "programs out, so the crawl stopped. Ask the site's owners to let your crawl in."
            )
        return response


def retry_after(response: Response) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    asked = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", asked):
        return float(asked)
    with suppress(ValueError, OverflowError):
        until, now = parsedate_to_datetime(asked).timestamp(), time.time()
        # By the server's clock where it gives one, since ours may be ahead of it.
        with suppress(ValueError, OverflowError):
            sent = (response.headers.get("Date") or b"").decode("latin-1")
            now = parsedate_to_datetime(sent).timestamp()
        return max(0.0, until - now)
    return 0.0
