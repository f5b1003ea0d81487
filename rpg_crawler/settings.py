"""What a user can set about a crawl."""

import ipaddress
import re
from collections.abc import Mapping
from typing import Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError, field_validator, model_validator

from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.settings import Section, lasting_values

LIVE_SITE = "https://www.roleplayerguild.com"
SITE_RULES = f"{LIVE_SITE}/topics/163267-fundamental-rules-of-the-guild/ooc"
SHORTEST_PUBLIC_DELAY = 1.0
_SHORT_DELAY = "A delay below one second is accepted only for a site on loopback."
_CONTACT = re.compile(r"[^\s@()]+@[^\s@()]+\.[^\s@()]+|https?://[^\s()]+")


class CrawlSettings(Section):
    contact: str | None = Field(
        default=None,
        description="Your e-mail or web address, sent in the User-Agent so that the site can "
        "reach you. Without it nothing is sent.",
    )
    site: str | None = Field(
        default=None,
        description=f"The forum's address. Default: the site this home first crawled, else "
        f"{LIVE_SITE}.",
    )
    delay: float = Field(
        default=1.0,
        ge=0,
        description="Seconds from one answer to the next request. Below 1: loopback only.",
    )
    max_requests: int = Field(
        default=5_000,
        ge=0,
        description="Most requests in one run; the next run goes on. 0: no limit.",
    )
    forums: list[str] = Field(
        default=[],
        description="Crawl only these forums (ids or URLs). Default: all role-play forums.",
    )
    topics: list[str] = Field(default=[], description="Crawl only these topics (ids or URLs).")
    tabs: list[Literal["ic", "char", "ooc"]] = Field(
        default=["ic", "char", "ooc"], min_length=1, description="The tabs of a game to read."
    )
    full: bool = Field(
        default=False, description="Reread every page, to find all edits and hidden posts."
    )
    reread_days: float = Field(
        default=30.0,
        gt=0,
        description="Runs reread old pages so that none stays unread longer than this.",
    )
    max_removed: float = Field(
        default=0.2,
        ge=0,
        le=1,
        description="The largest share of the posts that one run may remove.",
    )
    timeout: float = Field(default=60.0, gt=0, description="Seconds to wait for one page.")
    timezone: str = Field(
        default="UTC", description="The zone of the site's dates, as an IANA name."
    )
    reparse: bool = Field(
        default=False, description="Send no request: parse the archived pages again instead."
    )
    owner_permission: bool = Field(
        default=False,
        description="The site's owner lets you train on its content, although robots.txt says "
        "ai-train=no. The release's card records it.",
    )

    @classmethod
    def of_home(cls, home: Home, arguments: Mapping[str, str]) -> Self:
        """[crawl] in the home's rpg.toml, under a spider's arguments, whose lists have commas."""
        given = {
            key: value.split(",") if key in ("forums", "topics", "tabs") else value
            for key, value in arguments.items()
        }
        try:
            return cls.model_validate(lasting_values(home).get("crawl", {}) | given)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise InputError("\n".join(fault.removeprefix(": ") for fault in faults)) from None

    @field_validator("contact")
    @classmethod
    def _check_contact(cls, contact: str | None) -> str | None:
        contact = (contact or "").strip()
        fits_a_header = contact.isascii() and contact.isprintable()
        if contact and not (fits_a_header and _CONTACT.fullmatch(contact)):
            raise ValueError("must be an e-mail address or a web address, in ASCII")
        return contact or None

    @field_validator("site")
    @classmethod
    def _check_site(cls, site: str | None) -> str | None:
        return origin_of(site.strip()) if site else None

    @field_validator("forums", "topics", mode="before")
    @classmethod
    def _read_ids(cls, given: Any, info: Any) -> Any:
        if not isinstance(given, list | tuple):
            given = [given]
        return [_id_in(str(one).strip(), info.field_name) for one in given]

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError("must be a time zone such as UTC or America/Chicago") from None
        return name

    @model_validator(mode="after")
    def _check_delay(self) -> Self:
        if self.site and self._too_fast_for(self.site):
            raise ValueError(_SHORT_DELAY)
        return self

    def target(self, home_site: str | None) -> str:
        """The origin to crawl for a home that has crawled `home_site`, if these settings may."""
        if not self.contact:
            raise InputError(
                "Nothing was sent: a crawl needs your contact. Pass --contact EMAIL (to Scrapy, "
                "-a contact=EMAIL), or set contact under [crawl] in rpg.toml. Read the site's "
                f"rules before you crawl it: {SITE_RULES}"
            )
        site = self.site or home_site or LIVE_SITE
        if home_site and site != home_site:
            raise InputError(
                f"This home holds a crawl of {home_site} and keeps to it. "
                f"Use another --home for {site}."
            )
        if self._too_fast_for(site):
            raise InputError(f"{_SHORT_DELAY} The site is {site}.")
        return site

    def _too_fast_for(self, site: str) -> bool:
        return self.delay < SHORTEST_PUBLIC_DELAY and not is_loopback(site)


def origin_of(url: str) -> str:
    """Scheme, host and port, in one spelling."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        raise ValueError("must be an address that starts with http:// or https://, with no login")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    usual_port = parts.port in (None, 443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{host}" + ("" if usual_port else f":{parts.port}")


def is_loopback(site: str) -> bool:
    host = urlsplit(site).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _id_in(text: str, kind: str) -> str:
    match = re.search(rf"(?:^|/{kind}/)(\d{{1,15}})(?:[-/?#]|$)", text, re.ASCII)
    if not match:
        raise ValueError(f"{text!r} is neither an id nor an address with /{kind}/ID in it")
    return str(int(match[1]))
