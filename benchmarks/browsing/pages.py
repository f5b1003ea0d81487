"""How quickly `rpg browse` starts and answers, and its memory, on copies of the real forum."""

import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import click
import polars as pl
import psutil

from benchmarks.browsing.homes import forum_home, multiplied
from benchmarks.common import RPG
from pipeline.cli.base import table
from pipeline.web.links import Links
from warehouse import open_release
from warehouse.home import Home

COPIES_AT_PAPER_SIZE = 13  # of 2.6 million words, against the paper's 33.8 million
REPEATS = 5


def addresses(home: Home) -> dict[str, str]:
    release, links = open_release(home.root), Links()
    sizes = release.scan("posts").filter(tab="ic").group_by("story_id").len()
    story, posts = sizes.sort("len", "story_id").collect().row(-1)
    acting = release.by_story.of_story("segments", story).drop_nulls("character_id")
    character = acting.select(pl.col("character_id").mode().min()).collect().item()
    return {
        "games": links.page("/", sort="score"),
        f"a page of {posts:,} posts": links.game(story, page=150),
        "its tokens": links.game(story, page=100, view="tokens"),
        "its cast": links.game(story, tab="cast"),
        "its interest": links.game(story, tab="interest"),
        "its lead": links.character(character),
        "search, common": links.page("/search", q="the door"),
        "search, in speech": links.page("/search", q="thank you", kind="speech"),
        "search, rare": links.page("/search", q="treacherous ground"),
        "search, absent word": links.page("/search", q="zeppelin"),
        "search, absent phrase": links.page("/search", q="the of and"),
    }


def time_pages(home: Home) -> None:
    pages, opener = addresses(home), build_opener(ProxyHandler({}))
    began = time.perf_counter()
    command = [str(RPG), "browse", "--home", str(home.root), "--port", "0"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            origin = next(line for line in server.stderr if line.startswith("http")).strip("/\n")

            def cost(address: str) -> tuple[float, float]:
                start, busy = time.perf_counter(), sum(server.cpu_times()[:2])
                opener.open(origin + address).read()
                return time.perf_counter() - start, sum(server.cpu_times()[:2]) - busy

            cost("/")
            print(f"First page after {time.perf_counter() - began:.2f} s", end=" ")
            print(f"({sum(server.cpu_times()[:2]):.2f} s of CPU).")
            rows = []
            for name, address in pages.items():
                seconds, cpu = zip(*(cost(address) for _ in range(REPEATS)), strict=True)
                rows.append(
                    {
                        "page": name,
                        "first": seconds[0],
                        "median": median(seconds),
                        "CPU": median(cpu),
                    }
                )
            status = Path(f"/proc/{server.pid}/status").read_text().split()
            kilobytes = int(status[status.index("VmHWM:") + 1])
            print(f"{table(rows)}\nPeak memory: {kilobytes * 1024 / 1e6:.0f} MB")
        finally:
            server.terminate()


@click.command(help=__doc__)
@click.argument("sizes", nargs=-1, type=int)
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the homes here for next time.")
def main(sizes: tuple[int, ...], keep: Path | None) -> None:
    with TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).resolve()
        artifacts = forum_home(folder / "forum")
        for size in sizes or (1,):
            print(f"\n{size} times the paper's size", flush=True)
            time_pages(multiplied(artifacts, folder / f"x{size}", size * COPIES_AT_PAPER_SIZE))


if __name__ == "__main__":
    main()
