"""Serves a table of posts as a forum that behaves as the real site does."""

import re

import polars as pl

from rpg_crawler import layout
from rpg_crawler.layout import FORUM_ROWS_PER_PAGE, INDEX_PATH, INDEX_ROWS_PER_PAGE, PageKey
from rpg_crawler.sample import markup
from rpg_crawler.sample.board import Board, Topic
from rpg_crawler.sample.loopback import NOT_FOUND, LoopbackServer, Reply, redirect


class SampleForum(LoopbackServer):
    """Change what it holds through `board`, and how it answers through `fault`."""

    def __init__(self, posts: pl.DataFrame, port: int = 0) -> None:
        super().__init__(port)
        self.board = Board(posts)
        self.robots_txt = "User-agent: *\nDisallow:\n"
        self._listed_revision = -1
        self._forums: dict[int, list[Topic]] = {}
        self._index: list[Topic] = []

    def respond(self, path: str) -> Reply:
        if link := layout.topic_link(path):
            return self._topic(link, path)
        if match := re.fullmatch(r"/posts/(\d+)", path):
            return self._permalink(int(match[1]))
        if path == "/robots.txt":
            return Reply(body=self.robots_txt, headers={"content-type": "text/plain"})
        self._sort_listings()
        if path == "/":
            return Reply(body=markup.home_page(self._forums))
        if match := re.fullmatch(rf"{INDEX_PATH}(?:\?beforeId=(\d+))?", path):
            before = float(match[1] or "inf")
            older = [topic for topic in self._index if topic.id < before]
            # The real site cuts a page first, and then drops the topics that show no post.
            rows = [topic for topic in older[:INDEX_ROWS_PER_PAGE] if topic.latest(*layout.TABS)]
            return Reply(body=markup.index_page(rows))
        forum = layout.forum_id(path)
        return self._forum(forum, path) if forum in self._forums else NOT_FOUND

    def _sort_listings(self) -> None:
        if self._listed_revision == self.board.revision:
            return
        self._listed_revision = self.board.revision
        shown = [topic for topic in self.board.topics.values() if not topic.hidden]
        shown.sort(key=lambda topic: post.id if (post := topic.latest(*layout.TABS)) else 0)
        self._forums = {
            forum: [topic for topic in reversed(shown) if topic.forum == forum]
            for forum in markup.FORUMS
        }
        self._index = sorted((t for t in shown if t.tags), key=lambda t: -t.id)

    def _forum(self, forum: int, path: str) -> Reply:
        address, mark, query = path.partition("?")
        if address != markup.forum_path(forum):
            return redirect(markup.forum_path(forum) + mark + query, 301)
        topics = self._forums[forum]
        last = max(1, -(-len(topics) // FORUM_ROWS_PER_PAGE))
        page = max(1, min(int(query.removeprefix("page=") or 1), last))
        rows = topics[(page - 1) * FORUM_ROWS_PER_PAGE : page * FORUM_ROWS_PER_PAGE]
        return Reply(body=markup.forum_page(forum, rows, page, last))

    def _topic(self, link: layout.TopicLink, path: str) -> Reply:
        topic = self.board.topics.get(link.topic)
        if topic is None:
            return NOT_FOUND
        if topic.hidden and link.tab is None:
            return redirect(f"/forums/{topic.forum}")
        if link.root != topic.root:
            return redirect(topic.root, 301)
        if link.tab is None:
            return redirect(f"{topic.root}/{'ic' if topic.slots['ic'] else 'ooc'}")
        if topic.hidden or (link.tab != "ooc" and not topic.is_game):
            return NOT_FOUND
        last = layout.page_count(topic.count(link.tab))
        key = PageKey(topic.id, link.tab, max(1, min(link.page, last)))
        if path != key.path(topic.root):
            return redirect(key.path(topic.root), 302 if link.page > last else 301)
        # The changing number of viewers makes no two answers alike, as on the real site.
        return Reply(body=markup.topic_page(topic, key, viewers=1 + len(self.requests) % 7))

    def _permalink(self, number: int) -> Reply:
        post = self.board.posts.get(number)
        if post is None:
            return NOT_FOUND
        if post.hidden:
            return redirect(post.topic.root)
        slots = [other.id for other in post.topic.slots[post.tab]]
        page = layout.page_count(slots.index(number) + 1 if number in slots else 0)
        key = PageKey(post.topic.id, post.tab, page)
        return redirect(f"{key.path(post.topic.root)}#post-{number}")
