"""Whatever part of a home is lost, older or newer, a crawl mends it from what is left."""

import random
import shutil
import sqlite3
from itertools import count

import polars as pl
import pytest

from pipeline.forgetting.removal import forget
from rpg_crawler.store.state import State
from tests.rpg_crawler.conftest import DAY, change_at_random
from tests.rpg_crawler.test_erase import decoded_home
from warehouse import raw
from warehouse.errors import RpgError
from warehouse.members.secret import pseudonym_key

FOLDERS = ["raw", "state", "archive"]


def put_back(home, backup, *parts):
    """With no backup, or one that lacks a part, the part is lost."""
    for part in parts:
        shutil.rmtree(home.root / part, ignore_errors=True)
        if backup and (backup / part).exists():
            shutil.copytree(backup / part, home.root / part)


def rows(crawler):
    """All that the tables hold, removed rows too, but for when the crawler saw it."""
    tables = raw.stories_table(crawler.home, "guild"), raw.posts_table(crawler.home, "guild")
    times = pl.col("removed_at").is_null()
    return [
        table.scan()
        .drop("changed_at", "first_seen")
        .with_columns(times)
        .sort(table.key)
        .collect()
        .to_dicts()
        for table in tables
    ]


def archived(crawler):
    return sum(file.stat().st_size for file in crawler.home.archive.glob("*"))


@pytest.fixture
def yesterday(crawled, forum, tmp_path_factory):
    """A backup, after which the home has followed a day of changes."""
    pseudonym_key(crawled.home)
    backup = shutil.copytree(crawled.home.root, tmp_path_factory.mktemp("backup") / "home")
    board = forum.board
    board.rename_member("Dune & Dust", "Dune & Ash")
    for _ in range(20):
        board.add_post(1, "ic", "Dune & Ash", "More.")
    board.add_post(board.add_topic("A new game", "Newcomer"), "ooc", "Newcomer", "Welcome.")
    board.edit_post(2010, "Second thoughts.")
    board.rate_post(2011, "like", "Bo")
    board.hide_post(2012)
    board.rename_topic(2, "A new title")
    crawled.now += DAY
    crawled(full=True)
    return backup


@pytest.mark.parametrize("is_lost", [True, False], ids=["lost", "older"])
@pytest.mark.parametrize("parts", ["raw", "state", "raw state"])
def test_the_archive_and_one_another_mend_tables_and_state(crawled, yesterday, parts, is_lost):
    before, size = rows(crawled), archived(crawled)
    put_back(crawled.home, None if is_lost else yesterday, *parts.split())
    if parts == "raw":
        with pytest.raises(raw.DamagedTableError, match="rpg crawl --reparse"):
            raw.snapshot(crawled.home)
    counts = crawled(reparse=True).counts
    assert counts["repaired"] and not counts["pages_left"]
    assert (rows(crawled), archived(crawled)) == (before, size)
    crawled.site.board.add_post(1, "ic", "Dune & Ash", "And more.")
    counts = crawled().counts
    assert (counts["added"], counts["edited"], counts["repaired"]) == (1, 0, 0)
    assert sum(path.startswith("/topics") for path in crawled.paths) <= 3
    crawled.assert_equals_site()


@pytest.mark.parametrize("is_lost", [True, False], ids=["lost", "older"])
@pytest.mark.parametrize("parts", ["raw archive", "state archive"])
def test_the_site_gives_again_what_the_archive_cannot(crawled, yesterday, parts, is_lost):
    keys = crawled.posts().select("post_id", "author_key")
    put_back(crawled.home, None if is_lost else yesterday, *parts.split())
    assert crawled().counts["posts"] == keys.height
    crawled.assert_equals_site()
    crawled(reparse=True)
    crawled.assert_equals_site()
    assert crawled.posts().select(keys.columns).equals(keys)


def cut(path):
    path.write_bytes(path.read_bytes()[:-300])


def scramble(path):
    content = path.read_bytes()
    middle = len(content) // 4
    path.write_bytes(content[:middle] + bytes(2 * middle) + content[3 * middle :])


def double_a_row(crawler):
    table = raw.posts_table(crawler.home, "guild")
    table.append(table.scan().head(1).collect())


def files(crawler, pattern):
    return sorted(crawler.home.root.glob(pattern))


DAMAGE = {
    "cut table": lambda c: [*map(cut, files(c, "raw/guild/*/*.parquet"))],
    "scrambled table": lambda c: [*map(scramble, files(c, "raw/guild/posts/*.parquet"))],
    "emptied log": lambda c: [file.unlink() for file in files(c, "raw/guild/*/_delta_log/*")],
    "doubled row": double_a_row,
    "cut state": lambda c: cut(*files(c, "state/crawl.sqlite")),
    "scrambled state": lambda c: scramble(*files(c, "state/crawl.sqlite")),
    "cut archive": lambda c: cut(*files(c, "archive/*")),
    "lost archive": lambda c: shutil.rmtree(c.home.archive),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_costs_no_post(crawled, damage):
    before = rows(crawled)
    DAMAGE[damage](crawled)
    crawled(reparse=True)
    assert rows(crawled) == before
    crawled(full=True)
    put_back(crawled.home, None, "raw", "state")
    crawled(reparse=True)
    assert rows(crawled) == before


@pytest.mark.parametrize("parts", ["raw archive", "state", "raw archive state"])
def test_an_older_part_brings_no_forgotten_member_back(crawled, yesterday, parts):
    forget(crawled.home, "Cinder9")
    kept = crawled.posts()
    put_back(crawled.home, yesterday, *parts.split())
    crawled(full=True)
    assert "Cinder9" not in decoded_home(crawled.home)
    assert crawled.posts()["post_id"].equals(kept["post_id"])


def test_an_sqlite_that_is_too_old_is_named(crawler, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(RpgError, match=r"needs SQLite 3\.24 or later"):
        crawler()


def killed_crawl(crawler, rng, folder, monkeypatch):
    """A kill leaves the files as they were at one moment, so copy them then and put them back."""
    moment, calls = rng.randrange(12), count()

    def watching(function):
        def watched(*arguments):
            if next(calls) == moment:
                shutil.copytree(crawler.home.root, folder)
            return function(*arguments)

        return watched

    with monkeypatch.context() as patch:
        for owner, name in ((State, "commit"), (raw.RawTable, "_write_receipt")):
            patch.setattr(owner, name, watching(getattr(owner, name)))
        crawler(ok=None, max_removed=1, full=rng.random() < 0.3)
    if folder.exists():
        put_back(crawler.home, folder, *FOLDERS)


@pytest.mark.parametrize("seed", [12, 45])
def test_after_any_history_the_copy_equals_the_site(crawled, seed, tmp_path_factory, monkeypatch):
    rng, home, shelf = random.Random(seed), crawled.home, tmp_path_factory.mktemp("backups")
    backups = [None]
    for day in range(6):
        backups.append(shutil.copytree(home.root, shelf / f"backup-{day}"))
        for change in range(5):
            change_at_random(crawled.site.board, rng, f"{day}.{change}")
        crawled.now += DAY
        if rng.random() < 0.4:
            killed_crawl(crawled, rng, shelf / f"kill-{day}", monkeypatch)
        else:
            crawled(max_removed=1, max_requests=rng.choice([0, 0, 14]))
        for part in rng.sample([*FOLDERS, "raw/guild/posts", "cache"], rng.randrange(3)):
            put_back(home, rng.choice(backups), part)
        try:
            posts = crawled.posts()
        except RpgError as refusal:
            assert "rpg crawl --reparse" in str(refusal)
            crawled(reparse=True, max_removed=1)
            posts = crawled.posts()
        assert posts["post_id"].is_unique().all()
    counts = crawled(max_removed=1).counts
    assert counts["posts"] == crawled.posts().height and not counts["pages_left"]
    crawled(full=True, max_removed=1)
    crawled.assert_equals_site()
    crawled(reparse=True)
    crawled.assert_equals_site()
