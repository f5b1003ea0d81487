"""What the sample forum holds, and the changes that members and moderators can make to it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import polars as pl

from rpg_crawler.layout import ROLEPLAY_FORUMS, TABS
from warehouse.errors import InputError

OFF_TOPIC_FORUM = 33
_OPENING_DAY = datetime(2024, 1, 1, tzinfo=UTC)


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))


@dataclass
class BoardMember:
    name: str
    slug: str


@dataclass
class BoardPost:
    id: int
    topic: "Topic" = field(repr=False)
    tab: str
    author: BoardMember
    text: str
    posted_at: datetime
    edited_at: datetime | None = None
    hidden: bool = False
    # Unlike a hidden post, a deleted one leaves no trace on its page.
    deleted: bool = False
    # Who gave each kind of rating.
    ratings: dict[str, list[BoardMember]] = field(default_factory=dict)


@dataclass
class Topic:
    id: int
    title: str
    forum: int
    game_master: BoardMember
    tags: list[str]
    is_game: bool = True
    hidden: bool = False
    slots: dict[str, list[BoardPost]] = field(default_factory=lambda: {tab: [] for tab in TABS})
    zeroth: dict[str, BoardPost] = field(default_factory=dict)
    # By how much each tab's count is too high.
    drift: Counter[str] = field(default_factory=Counter)

    def count(self, tab: str) -> int:
        return len(self.slots[tab]) + self.drift[tab]

    @property
    def root(self) -> str:
        return f"/topics/{self.id}-{slug(self.title)}".rstrip("-")

    def latest(self, *tabs: str) -> BoardPost | None:
        shown = (next((p for p in reversed(self.slots[t]) if not p.hidden), None) for t in tabs)
        return max(filter(None, shown), key=lambda post: post.id, default=None)


class Board:
    def __init__(self, posts: pl.DataFrame) -> None:
        """`posts` has the shape of an import. Ids that are not unique numbers are replaced."""
        self.topics: dict[int, Topic] = {}
        self.posts: dict[int, BoardPost] = {}
        self.members: dict[str, BoardMember] = {}
        # Goes up when the order of the listings may have changed.
        self.revision = 0
        self._slugs: set[str] = set()
        self._last_topic, self._last_post, self._now = 0, 0, _OPENING_DAY
        for row in _numbered(posts).iter_rows(named=True):
            if row["story_id"] not in self.topics:
                title = row.get("title") or f"Game {row['story_id']}"
                self.add_topic(title, row["author"], tags=row.get("tags"), number=row["story_id"])
            self.add_post(
                *(row["story_id"], row["tab"], row["author"], row["text"] or ""),
                number=row["post_id"],
                posted_at=row.get("posted_at"),
                zeroth=row.get("position") == -1,
            )

    def visible_posts(self) -> Iterator[tuple[int, BoardPost]]:
        """What a crawl should find: each post of a game, after its position."""
        for topic in self.topics.values():
            if topic.is_game and not topic.hidden:
                slots = (pair for posts in topic.slots.values() for pair in enumerate(posts))
                for position, post in (*((-1, post) for post in topic.zeroth.values()), *slots):
                    if not post.hidden:
                        yield position, post

    def add_topic(
        self,
        title: str,
        game_master: str,
        *,
        tags: list[str] | None = None,
        forum: int | None = None,
        is_game: bool = True,
        number: int | None = None,
    ) -> int:
        """As on the real site, the index lists the topics that have tags, games or not."""
        number = self._last_topic + 1 if number is None else number
        self._last_topic = max(self._last_topic, number)
        forum = forum or ROLEPLAY_FORUMS[number % len(ROLEPLAY_FORUMS)]
        tags = (["Sample"] if is_game else []) if tags is None else tags
        self.topics[number] = Topic(number, title, forum, self._member(game_master), tags, is_game)
        self.revision += 1
        return number

    def add_post(
        self,
        topic: int,
        tab: str,
        author: str,
        text: str,
        *,
        zeroth: bool = False,
        number: int | None = None,
        posted_at: datetime | None = None,
    ) -> int:
        number = self._last_post + 1 if number is None else number
        self._last_post = max(self._last_post, number)
        posted_at = posted_at or self._now + timedelta(minutes=7)
        self._now = max(self._now, posted_at)
        game = self.topics[topic]
        self.posts[number] = post = BoardPost(
            number, game, tab, self._member(author), text, posted_at
        )
        if zeroth:
            game.zeroth[tab] = post
        else:
            game.slots[tab].append(post)
        self.revision += 1
        return number

    def edit_post(self, number: int, text: str) -> None:
        self.posts[number].text, self.posts[number].edited_at = text, self._now

    def hide_post(self, number: int, hidden: bool = True) -> None:
        self.posts[number].hidden = hidden

    def delete_post(self, number: int) -> None:
        """As on the real site, later posts keep their slots, and the tab keeps its count."""
        post = self.posts.pop(number)
        post.hidden = post.deleted = True
        if post.topic.zeroth.get(post.tab) is post:
            del post.topic.zeroth[post.tab]

    def miscount(self, topic: int, tab: str, extra: int = 1) -> None:
        """The real site keeps its counts apart from its posts, so they can drift."""
        self.topics[topic].drift[tab] += extra

    def rate_post(self, number: int, kind: str, member: str) -> None:
        """`kind` is like, laugh or thank."""
        self.posts[number].ratings.setdefault(kind, []).append(self._member(member))

    def rename_topic(self, number: int, title: str) -> None:
        self.topics[number].title = title

    def move_topic(self, number: int, forum: int) -> None:
        self.topics[number].forum = forum
        self.revision += 1

    def hide_topic(self, number: int, hidden: bool = True) -> None:
        self.topics[number].hidden = hidden
        self.revision += 1

    def delete_topic(self, number: int) -> None:
        topic = self.topics.pop(number)
        self.posts = {key: post for key, post in self.posts.items() if post.topic is not topic}
        self.revision += 1

    def rename_member(self, old: str, new: str) -> None:
        self.members[new] = member = self.members.pop(old)
        self._slugs.remove(member.slug)
        member.name, member.slug = new, self._free_slug(new)

    def _member(self, name: str | None) -> BoardMember:
        name = name or "Guest"
        if name not in self.members:
            self.members[name] = BoardMember(name, self._free_slug(name))
        return self.members[name]

    def _free_slug(self, name: str) -> str:
        free = slug(name) or "member"
        if free in self._slugs:
            free += f"-{len(self.members)}"
        self._slugs.add(free)
        return free


def _numbered(posts: pl.DataFrame) -> pl.DataFrame:
    """The rows in the order of their tabs, with numbers for ids and times in UTC."""
    if lacking := {"story_id", "tab", "author", "text"} - set(posts.columns):
        raise InputError(f"A forum needs the columns {', '.join(sorted(lacking))}.")
    if "position" in posts.columns:
        posts = posts.sort("position", maintain_order=True)
    stories = posts["story_id"].cast(pl.Int64, strict=False)
    numbers = posts.get_column("post_id", default=posts["tab"]).cast(pl.Int64, strict=False)
    are_unique = not numbers.has_nulls() and numbers.is_unique().all()
    if "posted_at" in posts.columns:
        posts = posts.with_columns(pl.col("posted_at").cast(pl.Datetime("us", "UTC")))
    return posts.with_columns(
        story_id=pl.col("story_id").rank("dense") if stories.has_nulls() else stories,
        post_id=numbers if are_unique else pl.int_range(1, pl.len() + 1),
    )
