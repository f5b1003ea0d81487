"""Replays a recording of the site's software on loopback, for tests and benchmarks.

`python -m benchmarks.replay t0 HOME` crawls a recording into a home.
"""

import gzip
import json
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.common import shared
from rpg_crawler.sample.loopback import NOT_FOUND, LoopbackServer, Reply
from rpg_crawler.settings import LIVE_SITE, CrawlSettings
from warehouse.home import Home


@cache
def _records(recording: Path) -> dict[str, Any]:
    with gzip.open(recording / "responses.jsonl.gz", "rt", encoding="utf-8") as lines:
        return {record["url"]: record for record in map(json.loads, lines)}


class Replay(LoopbackServer):
    """Set `recording` to another day's folder to move the site on."""

    def __init__(self, recording: Path, port: int = 0) -> None:
        super().__init__(port)
        self.recording = recording
        # Paths that were not recorded, which the real server might have answered.
        self.misses: list[str] = []

    def respond(self, path: str) -> Reply:
        records = _records(self.recording)
        record = records.get(path)
        page = re.fullmatch(r"([^?]*)\?(page=(?:[2-9]|[1-9]\d+))", path)
        if record is None and page:
            record = records.get(f"{page[1]}?page=9999")
        if record is None:
            self.misses.append(path)
            return NOT_FOUND
        headers = dict(record["headers"])
        if page and "location" in headers:
            headers["location"] = headers["location"].replace("page=9999", page[2])
        return Reply(record["status"], record["body"].replace(LIVE_SITE, self.url), headers)


def main(day: str, home: str) -> None:
    from rpg_crawler.crawl import crawl
    from rpg_crawler.health import follow_sample

    with Replay(shared() / "site" / day) as site:
        follow_sample(Home.resolve(home), site.url)
        settings = CrawlSettings(contact="replay@example.org", site=site.url, delay=0)
        result = crawl(Home.resolve(home), settings)
    print(json.dumps(result.counts))
    sys.exit("\n".join(result.problems) or 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
