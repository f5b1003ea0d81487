"""How a run must treat the site: what the user has set, and what the site has asked."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

from protego import Protego

AGENT = "rpg-corpus"


@dataclass
class Manners:
    """What the plan and the middlewares of one run share."""

    site: str
    contact: str
    delay: float
    timeout: float
    budget: int
    has_permission: bool
    robots: Protego | None = None
    # What robots.txt says about training models, if it says no. None until it has been read.
    objection: str | None = None
    requests: int = 0
    # When the site said that we may come back, if that is too far off to wait for.
    come_back_at: float | None = None

    @cached_property
    def user_agent(self) -> str:
        return f"{AGENT}/{version('rpg-corpus')} (+{self.contact})"

    def obey(self, robots_txt: str) -> None:
        self.robots = Protego.parse(robots_txt)
        self.objection = _objection_to_training(robots_txt)
        self.delay = max(self.delay, self.robots.crawl_delay(AGENT) or 0)
        if rate := self.robots.request_rate(AGENT):
            self.delay = max(self.delay, rate.seconds / max(1, rate.requests))


def _objection_to_training(robots_txt: str) -> str:
    """Protego does not read `Content-Signal`. As for other rules, our own group overrides `*`."""
    signals: dict[str, list[str]] = {}
    agents, in_rules = ["*"], True
    for line in robots_txt.lower().splitlines():
        field, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        if field == "user-agent":
            agents, in_rules = [value] if in_rules else [*agents, value], False
        elif field:
            in_rules = True
        if field == "content-signal":
            for agent in agents:
                signals.setdefault(agent, []).extend(re.findall(r"ai-train\s*=\s*(\w+)", value))
    refused = "no" in (signals.get(AGENT) or signals.get("*", []))
    return "Content-Signal: ai-train=no" if refused else ""
