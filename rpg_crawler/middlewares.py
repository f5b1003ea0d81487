"""Scrapy's downloader middlewares for a small community's server."""

import asyncio
import re
import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest, NotConfigured
from scrapy.http import Response

from rpg_crawler.faults import BadPage, BudgetSpent, Halt
from rpg_crawler.planning.manners import AGENT, Manners
from rpg_crawler.spiders.base import PlannedSpider

MAX_REFUSALS = 5
MAX_RETRIES = 2
# A site that asks for a longer wait than this ends the run.
MAX_WAIT = 900.0
FIRST_BACKOFF = 0.5

_REFUSALS = (429, 503)
_FORBIDDEN = (401, 403, 451)
_EASING = 0.9
# A long wait is taken in naps, so that a shutdown need not sit it out.
_NAP_SECONDS = 0.2
_CHALLENGE = re.compile(
    rb"just a moment|attention required|checking your browser|cf[-_]chl|captcha|turnstile"
    rb"|challenge-(?:form|platform/h)|(?:verify|prove) (?:that )?you are (?:a )?human",
    re.IGNORECASE,
)
# Members may write any of those words, so a page with the site's own markup is no challenge.
_SITE_MARKUP = (b"topic-heading", b"forum-tabs", b"forum-item")


class _Middleware:
    def __init__(self, spider: PlannedSpider) -> None:
        self._spider, self._stats = spider, spider.crawler.stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, PlannedSpider):
            raise NotConfigured
        return cls(crawler.spider)

    @property
    def manners(self) -> Manners:
        return self._spider.manners


class GateMiddleware(_Middleware):
    """Lets a request out only if it is for our site, robots.txt allows it and the budget lasts."""

    def process_request(self, request: Request) -> None:
        manners = self.manners
        if not request.url.startswith(f"{manners.site}/"):
            raise BadPage("it leads to another site, which is never requested")
        if manners.robots and not manners.robots.can_fetch(request.url, AGENT):
            self._stats.inc_value("robotstxt/forbidden")
            raise BadPage("robots.txt forbids it")
        if 0 < manners.budget <= manners.requests:
            raise BudgetSpent


class PaceMiddleware(_Middleware):
    """Spaces requests out, backs off when the site refuses or fails, and retries."""

    _answered_at = float("-inf")
    _backoff = _asked_wait = 0.0
    _refusals = 0

    async def process_request(self, request: Request) -> None:
        send_at = self._answered_at + max(self.manners.delay, self._backoff, self._asked_wait)
        self._asked_wait = 0.0
        while (wait := send_at - time.monotonic()) > 0:
            await asyncio.sleep(min(wait, _NAP_SECONDS))
            if not self._spider.is_running:
                raise Halt("The crawl was stopped.")
        self.manners.requests += 1

    def process_response(self, request: Request, response: Response) -> Request | Response:
        self._answered_at = time.monotonic()
        status = response.status
        if status < 400 or status == 404:
            self._refusals = 0
            self._backoff = self._backoff * _EASING if self._backoff > FIRST_BACKOFF / 2 else 0.0
            return response
        self._note_asked_wait(response)
        if status not in (*_REFUSALS, *_FORBIDDEN):
            return self._retry(request, f"status {status}") if status >= 500 else response
        self._stats.inc_value(f"pace/refusals/{status}")
        if request.meta.get("failed_before") and status != 429:
            return response
        self._refusals += 1
        if self._refusals >= MAX_REFUSALS:
            raise Halt(
                f"The site refused {MAX_REFUSALS} requests in a row (status {status}), so the "
                "crawl stopped. Try again later with a longer --delay."
            )
        self._backoff = min(MAX_WAIT, max(FIRST_BACKOFF, 2 * self.manners.delay, 2 * self._backoff))
        return request.copy() if status in _REFUSALS else response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, BadPage | Halt | BudgetSpent):
            return None
        self._answered_at = time.monotonic()
        if isinstance(exception, DownloadCancelledError | IgnoreRequest):
            limit = self._spider.settings.getint("DOWNLOAD_MAXSIZE")
            raise BadPage(f"the page is larger than {limit >> 20} MiB")
        if re.search("certificate|VerificationError", str(exception)):
            raise BadPage(
                "the site's TLS certificate does not verify (it may be expired, for another host, "
                "or from an authority that this machine does not trust)"
            )
        return self._retry(request, f"no whole answer came ({type(exception).__name__})")

    def _retry(self, request: Request, reason: str) -> Request:
        retries = request.meta.get("retry_times", 0)
        if retries >= MAX_RETRIES or request.meta.get("failed_before"):
            raise BadPage(reason)
        self._stats.inc_value(f"retry/reason_count/{reason}")
        self._asked_wait = max(self._asked_wait, self.manners.delay * 2, FIRST_BACKOFF * 2**retries)
        return request.replace(meta=request.meta | {"retry_times": retries + 1})

    def _note_asked_wait(self, response: Response) -> None:
        self._asked_wait = retry_after(response)
        if self._asked_wait > MAX_WAIT:
            self.manners.come_back_at = time.time() + self._asked_wait
            raise Halt(
                f"The site asks us to wait {self._asked_wait / 60:,.0f} minutes "
                f"(status {response.status}), so the crawl stopped. Run it again after that."
            )


class ChallengeMiddleware(_Middleware):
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
    asked = response.headers.get("Retry-After") or b""
    if re.fullmatch(rb"\s*[0-9]{1,9}(\.[0-9]+)?\s*", asked):
        return float(asked)
    # By the server's clock where it gives one, since ours may be ahead of it.
    now = _http_time(response.headers.get("Date") or b"") or time.time()
    return max(0.0, (_http_time(asked) or now) - now)


def _http_time(header: bytes) -> float | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(header.decode("latin-1"))
        # Of HTTP's three forms of a date, one names no zone. All are in GMT.
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
