"""`python -m benchmarks.crawling memory|kills`. Peak memory is read from Linux's /proc."""

import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import click
import polars as pl

from benchmarks.crawling.process import start_scrapy
from benchmarks.crawling.site import PAPER_GAMES, forum_of
from rpg_crawler.sample.server import SampleForum
from warehouse import raw
from warehouse.home import Home


def peak_mb(forum: SampleForum, home: Path) -> int:
    """Of a whole crawl."""
    process, peak = start_scrapy(forum.url, home), 0
    while process.poll() is None:
        with suppress(OSError, IndexError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit("The crawl failed.")
    return peak // 1024


def require_all_posts(stored: int, forum: SampleForum) -> None:
    if stored != len(forum.board.posts):
        raise SystemExit(f"{stored:,} posts were stored, of {len(forum.board.posts):,}.")


def posts_in(home: Path) -> int:
    return int(raw.snapshot(Home(home)).posts().select(pl.len()).collect().item())


@click.group()
def main() -> None:
    """Benchmarks of the crawler."""


@main.command()
@click.argument("multiples", nargs=-1, type=float)
def memory(multiples: tuple[float, ...]) -> None:
    """Peak memory at MULTIPLES of the paper's size (default: 1 and 10)."""
    for multiple in multiples or (1, 10):
        with forum_of(int(PAPER_GAMES * multiple)) as forum, tempfile.TemporaryDirectory() as home:
            peak = peak_mb(forum, Path(home))
            require_all_posts(posts_in(Path(home)), forum)
            print(f"{len(forum.board.posts):,} posts: peak {peak} MB", flush=True)


@main.command()
@click.option("--games", default=300)
@click.option("--kills", default=20)
@click.option("--seed", default=0)
def kills(games: int, kills: int, seed: int) -> None:
    """A crawl that is killed at random moments and resumed, beside an unbroken one."""
    rng = random.Random(seed)
    with forum_of(games) as forum, tempfile.TemporaryDirectory() as folder:
        whole, broken = Path(folder, "whole"), Path(folder, "broken")
        peak_mb(forum, whole)
        pages = len(forum.requests)
        forum.requests.clear()
        runs = [0]
        # The last kill comes after the last page, while the tables are being written.
        for moment in [*sorted(rng.sample(range(1, pages), kills - 1)), pages]:
            process = start_scrapy(forum.url, broken)
            while process.poll() is None and (
                len(forum.requests) == runs[-1] or len({s.path for s in forum.requests}) < moment
            ):
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.05))
            process.kill()
            if process.wait() >= 0:
                raise SystemExit("The crawl ended before its kill.")
            runs.append(len(forum.requests))
        peak_mb(forum, broken)
        first, second = (raw.snapshot(Home(home)).fingerprint() for home in (whole, broken))
    later = Counter(seen.path for seen in forum.requests)
    costs = []
    for begin, end in pairwise(runs):
        later.subtract(seen.path for seen in forum.requests[begin:end])
        lost = [s.at for s in forum.requests[begin + 1 : end] if later[s.path]]
        costs.append((len(lost), lost[-1] - lost[0] if lost else 0.0))
    print(
        f"{pages:,} pages, {kills} kills. Equal to the unbroken crawl: {first == second}. "
        f"The worst kill lost {max(costs)[0]} requests, or {max(s for _, s in costs):.2f} s."
    )
    sys.exit(first != second)


main()
