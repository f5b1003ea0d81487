import re
from dataclasses import dataclass, field, replace

import polars as pl
import pytest

from rpg_crawler import middlewares
from rpg_crawler.crawl import crawl
from rpg_crawler.sample.server import SampleForum
from rpg_crawler.settings import CrawlSettings
from warehouse import raw
from warehouse.home import Home

DAY = 86_400
PLAYERS = ["Ash Lark", "Bo", "Cinder9", "Dune & Dust"]


def games(count=3, story_posts=23):
    """Game n has posts n000 and up: 4 sheets, 2 remarks, then the story."""
    rows = []
    for game in range(1, count + 1):
        tabs = ["char"] * 4 + ["ooc"] * 2 + ["ic"] * story_posts
        for index, tab in enumerate(tabs):
            number = game * 1000 + index
            author = PLAYERS[index % len(PLAYERS)]
            rows.append((game, f"Game {game}", number, tab, author, f"Words of post {number}."))
    columns = ["story_id", "title", "post_id", "tab", "author", "text"]
    return pl.DataFrame(rows, schema=columns, orient="row")


def rewriting(old, new, count=0):
    return lambda true: replace(true, body=re.sub(old, new, true.body, count=count))


@dataclass
class Crawler:
    """Crawls one loopback server into one home, on a clock that tests can move."""

    home: Home
    site: object
    now: float = 1.8e9
    paths: list[str] = field(default_factory=list)

    def settings(self, **given):
        return CrawlSettings(
            **{"contact": "t@example.org", "delay": 0, **given}, site=self.site.url
        )

    def __call__(self, *, ok=True, **given):
        before = len(self.site.requests)
        result = crawl(self.home, self.settings(**given), clock=self._clock)
        self.paths = [seen.path for seen in self.site.requests[before:]]
        assert result.counts["requests"] == len(self.paths)
        assert ok in (None, not result.problems), result.problems
        return result

    def _clock(self):
        self.now += 0.001
        return self.now

    def posts(self):
        return raw.snapshot(self.home).posts().collect().sort("post_id")

    def stories(self):
        return raw.snapshot(self.home).stories().collect().sort("story_id")

    def stored(self, number):
        rows = raw.posts_table(self.home, "guild").scan()
        (row,) = rows.filter(pl.col("post_id") == f"guild:{number}").collect().to_dicts()
        return row

    def assert_equals_site(self):
        """For a sample forum whose posts are plain text."""
        posts, board = self.posts(), self.site.board
        columns = ["post_id", "story_id", "tab", "position", "author", "text"]
        assert sorted(posts.select(columns).rows()) == sorted(
            (
                f"guild:{p.id}",
                f"guild:{p.topic.id}",
                p.tab,
                at,
                p.author.name if at >= 0 else None,
                p.text,
            )
            for at, p in board.visible_posts()
        )
        assert posts.n_unique(["author", "author_key"]) == posts["author"].n_unique()
        assert posts["author"].n_unique() == posts["author_key"].n_unique()
        shown = [t for t in board.topics.values() if t.is_game and not t.hidden]
        assert sorted(self.stories().select("story_id", "title", "author").rows()) == sorted(
            (f"guild:{t.id}", t.title, t.game_master.name) for t in shown
        )


def change_at_random(board, rng, step):
    topic, post = rng.choice(list(board.topics.values())), rng.choice(list(board.posts.values()))
    member = rng.choice([*board.members, f"Newcomer {step}"])
    tab = rng.choice(["ic", "ic", "ooc", "char"]) if topic.is_game else "ooc"

    def start_topic():
        is_game = rng.random() < 0.8
        tags = rng.choice([[], ["Tag"]])
        number = board.add_topic(f"Topic {step}", member, tags=tags, is_game=is_game)
        board.add_post(number, "ooc", member, "Welcome.")

    rng.choice(
        [
            start_topic,
            lambda: [
                board.add_post(topic.id, tab, member, "More.") for _ in range(rng.randint(1, 25))
            ],
            lambda: (
                tab in topic.zeroth or board.add_post(topic.id, tab, member, "Rules.", zeroth=True)
            ),
            lambda: board.edit_post(post.id, f"Edit {step}."),
            lambda: board.hide_post(post.id, not post.hidden),
            lambda: board.rate_post(post.id, "like", member),
            lambda: board.rename_topic(topic.id, f"Title {step}"),
            lambda: board.move_topic(topic.id, rng.choice([3, 4, 5])),
            lambda: board.hide_topic(topic.id, not topic.hidden),
            lambda: len(board.topics) > 3 and board.delete_topic(topic.id),
            lambda: board.rename_member(post.author.name, f"Name {step}"),
        ]
    )()


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(middlewares, "FIRST_BACKOFF", 0.002)


@pytest.fixture
def forum():
    with SampleForum(games()) as forum:
        yield forum


@pytest.fixture
def crawler(home, forum):
    return Crawler(home, forum)


@pytest.fixture
def crawled(crawler):
    crawler()
    return crawler
