"""Kills, interrupts, a full disk and two crawls at once, with real processes."""

import random
import resource
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from rpg_crawler.crawl import crawl
from rpg_crawler.store import tables
from warehouse import raw
from warehouse.errors import RpgError


def start(crawler, **options):
    command = ["-m", "benchmarks.crawling.our_spider", crawler.site.url, crawler.home.root]
    checkout = Path(__file__).parents[2]
    return subprocess.Popen(
        [sys.executable, *command], cwd=checkout, stderr=subprocess.PIPE, text=True, **options
    )


def wait_for_request(forum, process, path):
    while not any(seen.path == path for seen in forum.requests):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_crawl_goes_on_where_it_was(crawler, forum, stop):
    # The pause makes the crawl commit, and the stall holds it in the middle of a request.
    forum.fault("2-game-2/char", lambda true: replace(true, stall=0.3), times=1)
    forum.fault("2-game-2/ic$", lambda true: replace(true, stall=600), times=1)
    process = start(crawler, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for_request(forum, process, "/topics/2-game-2/ic")
    with pytest.raises(RpgError, match="Another process"):
        crawler()
    process.send_signal(stop)
    process.communicate(timeout=50)
    assert process.returncode != 0
    if stop == signal.SIGINT:
        assert crawler.posts().height == 29 + 6
    done = {seen.path for seen in forum.requests}
    crawler.now = time.time()
    crawler()
    assert done.intersection(crawler.paths) == {"/robots.txt", "/topics/2-game-2/ic"}
    crawler.assert_equals_site()
    crawler(reparse=True)


@pytest.mark.parametrize("room", [200_000, 600_000], ids=["in the archive", "in the tables"])
def test_a_full_disk_is_named_and_loses_nothing(crawled, forum, room):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    for seed in range(40):
        forum.board.add_post(1, "ic", "Bo", random.Random(seed).randbytes(10_000).hex())
    process = start(crawled, preexec_fn=limit_files)
    assert "If the disk is full" in process.communicate()[1]
    assert crawled.posts().height == 3 * 29
    crawled()
    crawled.assert_equals_site()
    crawled(reparse=True)


def test_a_crash_between_the_tables_and_the_state_doubles_no_post(crawler, monkeypatch):
    append = raw.RawTable.append

    def append_and_crash(table, rows):
        append(table, rows)
        if table.key == "post_id" and not rows.is_empty():
            raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(tables.raw.RawTable, "append", append_and_crash)
        with pytest.raises(RpgError, match="No space"):
            crawl(crawler.home, crawler.settings())
    crawler()
    crawler.assert_equals_site()


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"junk" * 999)])
def test_without_its_state_a_home_is_refused_and_keeps_its_data(crawled, damage):
    damage(crawled.home.state / "crawl.sqlite")
    with pytest.raises(RpgError, match="Restore it from a backup"):
        crawled()
    assert any(crawled.home.archive.iterdir())
    crawled.assert_equals_site()
