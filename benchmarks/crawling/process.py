"""Starts a crawl that can be watched and killed."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from warehouse.home import HOME_VARIABLE


def start_scrapy(site: str, home: Path, *arguments: str, **options: Any) -> subprocess.Popen[str]:
    given = {"contact": "test@example.org", "site": site, "delay": 0, "max_requests": 0}
    command = [sys.executable, "-m", "scrapy", "crawl", "guild", "-LWARNING"]
    return subprocess.Popen(
        [*command, *(f"-a{name}={value}" for name, value in given.items()), *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | {HOME_VARIABLE: str(home)},
        text=True,
        **options,
    )
