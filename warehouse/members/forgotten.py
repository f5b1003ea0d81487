"""The forget list: whom crawls and imports must leave out.

Names and quotations are kept as keyed hashes, so the list can recognise a member but not name one.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from warehouse.artifacts import require_known_format
from warehouse.errors import RpgError
from warehouse.files import read_json, write_json
from warehouse.home import Home
from warehouse.members.names import plain_name
from warehouse.members.secret import KEY_FILE, key_id, keyed_digest, pseudonym_key

LIST_FILE = "forgotten.json"
FORMAT_VERSION = 1


def plain_words(text: str) -> str:
    """A text without the case, punctuation and spacing that quoting may change."""
    return " ".join(re.findall(r"\w+", text.casefold()))


@dataclass
class ForgetList:
    home: Home
    key: bytes = field(default=b"", repr=False)
    digests: set[str] = field(default_factory=set)
    posts: set[str] = field(default_factory=set)
    stories: set[str] = field(default_factory=set)
    # While `rpg forget` is unfinished: the artifacts, as KIND/VERSION, that it is to leave alone.
    sparing: list[str] | None = None

    @classmethod
    def load(cls, home: Home) -> "ForgetList":
        path = home.state / LIST_FILE
        stored = read_json(path)
        if stored is None:
            return cls(home)
        require_known_format(stored["format_version"], FORMAT_VERSION, path)
        key = pseudonym_key(home)
        if stored["key_id"] != key_id(key):
            raise RpgError(
                f"{path} was made with another key, so it cannot keep forgotten members out. "
                f"Restore {home.state / KEY_FILE} from a backup."
            )
        digests, posts, stories = (set(stored[name]) for name in ("digests", "posts", "stories"))
        return cls(home, key, digests, posts, stories, stored["sparing"])

    def __bool__(self) -> bool:
        return bool(self.digests or self.posts or self.stories)

    def has_name(self, name: str | None) -> bool:
        """Whether this handle or slug is, or once was, a forgotten member's."""
        return bool(
            name and self.digests and self._digest("name", plain_name(name)) in self.digests
        )

    def knows(self, kind: str, value: str) -> bool:
        return self.has_name(value) if kind not in ("here", "word") else False

    def has_author(self, author_key: str | None) -> bool:
        return bool(author_key and self._digest("author", author_key) in self.digests)

    def has_quote(self, text: str) -> bool:
        """Whether exactly these words were traced to a forgotten member."""
        return self._digest("quote", plain_words(text)) in self.digests

    def has_post(self, post_id: str) -> bool:
        return post_id in self.posts

    def runs(self, story_id: str) -> bool:
        """Whether a forgotten member is this story's game master."""
        return story_id in self.stories

    def include(
        self,
        *,
        names: Iterable[str] = (),
        authors: Iterable[str] = (),
        quotes: Iterable[str] = (),
        posts: Iterable[str] = (),
        stories: Iterable[str] = (),
    ) -> None:
        """Extend the list in memory only."""
        self.key = self.key or pseudonym_key(self.home)
        self.digests.update(self._digest("name", plain_name(name)) for name in names)
        self.digests.update(self._digest("author", author) for author in authors)
        self.digests.update(self._digest("quote", plain_words(quote)) for quote in quotes)
        self.posts.update(posts)
        self.stories.update(stories)

    def add(self, **entries: Iterable[str]) -> None:
        """Extend the list as `include` does, and save it."""
        before = len(self.digests) + len(self.posts) + len(self.stories)
        self.include(**entries)
        if len(self.digests) + len(self.posts) + len(self.stories) > before:
            self.save()

    def save(self, *, with_progress: bool = False) -> None:
        """Merge with the stored list, which another process may have extended."""
        with self.home.lock("forget-list"):
            stored = ForgetList.load(self.home)
            self.include(posts=stored.posts, stories=stored.stories)
            self.digests |= stored.digests
            content = {
                "format_version": FORMAT_VERSION,
                "key_id": key_id(self.key),
                "sparing": (self if with_progress else stored).sparing,
                "digests": sorted(self.digests),
                "posts": sorted(self.posts),
                "stories": sorted(self.stories),
            }
            write_json(self.home.state / LIST_FILE, content)

    def _digest(self, purpose: str, value: str) -> str:
        return keyed_digest(self.key, purpose, value)[:32]
