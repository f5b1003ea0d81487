"""Kills, interrupts, a full disk and two crawls at once, with real processes."""

import _thread
import random
import resource
import signal
import subprocess
import time
from dataclasses import replace

import pytest

from benchmarks.crawling.process import start_scrapy
from rpg_crawler.crawl import crawl
from rpg_crawler.store import tables
from warehouse import raw
from warehouse.errors import RpgError


def start(crawler, **options):
    site, home = crawler.site.url, crawler.home.root
    return start_scrapy(site, home, "-LINFO", stderr=subprocess.PIPE, **options)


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
    if stop == signal.SIGINT:
        # Scrapy lets the request finish, unless it is told twice.
        assert any("shutting down gracefully" in line for line in process.stderr)
        process.send_signal(stop)
    process.communicate(timeout=50)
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
    log = process.communicate()[1]
    assert "If the disk is full" in log and "Traceback" not in log and process.returncode == 1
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


def test_an_interrupt_in_python_keeps_what_was_read_and_frees_the_home(crawler, forum):
    def interrupt(true):
        _thread.interrupt_main()
        return replace(true, stall=600)

    forum.fault("2-game-2/ic$", interrupt, times=1)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            crawler()
    finally:
        signal.signal(signal.SIGINT, previous)
    assert crawler.posts().height == 29 + 6
    crawler()
    assert crawler.paths[1] == "/topics/2-game-2/ic"
    crawler.assert_equals_site()
