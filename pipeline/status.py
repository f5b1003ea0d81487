"""What a home holds, what is stale, and what to run next."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from pipeline.asset_graph import asset_graph
from pipeline.settings import Settings
from pipeline.versioning.planner import Planner
from pipeline.versioning.staleness import Standing, Survey
from rpg_crawler.health import Health, crawl_health
from warehouse import raw
from warehouse.errors import RpgError
from warehouse.home import Home
from warehouse.unfinished import require_finished


@dataclass
class Status:
    settings: Settings
    standings: Sequence[Standing]
    posts: dict[str, int] | None = None
    """By source. None for a reader who may see the artifacts but not the raw tables."""
    crawl: Health | None = None
    problems: list[str] = field(default_factory=list)

    @property
    def pages_left(self) -> int:
        return self.crawl.pages_left if self.crawl else 0

    @property
    def next_command(self) -> str | None:
        if self.pages_left:
            return "rpg crawl"
        if self.posts is not None and not any(self.posts.values()) and not self.problems:
            return "rpg import FILE, or rpg crawl --contact EMAIL"
        behind = (standing for standing in self.standings if standing.state != "fresh")
        commands = list(dict.fromkeys(standing.node.command for standing in behind))
        if len(commands) > 1 and commands[0] != "rpg run":
            return f"{commands[0]}, or rpg run for everything"
        return commands[0] if commands else None


def home_status(home: Home) -> Status:
    require_finished(home)
    planner = Planner(home, asset_graph())
    status = Status(planner.settings, Survey(planner).all())
    if home.raw.exists() and not os.access(home.raw, os.R_OK):
        return status
    status.posts = {}
    for source in raw.sources(home):
        try:
            posts = raw.snapshot(home, [source]).posts()
            status.posts[source] = posts.select("post_id").count().collect().item()
        except RpgError as error:
            status.problems.append(str(error))
    try:
        status.crawl = crawl_health(home)
    except RpgError as error:
        status.problems.append(str(error))
    return status
