"""The forget list: whom crawls and imports must leave out.

Names and quotations are kept as keyed hashes, so the list can recognise a member but not name one.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from warehouse.artifacts import require_known_format
from warehouse.errors import RpgError
from warehouse.files import read_json, write_json
from warehouse.home import Home
from warehouse.members.in_text import Knows, marks_of
from warehouse.members.labels import without_handles
from warehouse.members.names import letters_of, plain_name
from warehouse.members.secret import KEY_FILE, key_id, keyed_digest, pseudonym_key

FORMAT_VERSION = 2
# Format 1 did not say whose a name or a post was.
_EVERYONE_EARLIER = "earlier"


def plain_words(text: str) -> str:
    """A text without the case, punctuation and spacing that quoting may change."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def source_of(identifier: str) -> str:
    return identifier.partition(":")[0]


def account_id(author_key: str) -> str | None:
    """Such as `discord/1234`, which is the same person's in every source."""
    own = author_key.partition(":")[2]
    return own if re.fullmatch(r"(?!proxy/)[^/\s]+/[0-9]+", own) else None


@lru_cache(maxsize=1 << 17)
def _digest(key: bytes, kind: str, value: str) -> str:
    return keyed_digest(key, kind, value)[:32]


@dataclass
class ForgetList:
    """A set of facts, each a kind and a value, and the ids of posts and stories.

    Beside the marks by which a handle is found in text, the kinds are these.

    | Kind | Value | Says |
    |---|---|---|
    | `author` | An author's key, or their account id | That account is theirs |
    | `byline` | A name | Imported posts under it are theirs, except as the next two say |
    | `another's` | A source and a name's letters | Someone else writes under it there |
    | `has id` | The same | There they have an account id, and only that counts |
    | `shared` | A name's letters | Someone else has had it too, so naming it proves nothing |
    | `theirs in` | A source and those letters | There it still does, unless it is another's |
    | `character` | A story and those letters | There, it is another player's character |
    | `quote` | Words | A quotation of exactly these is of them |
    | `named quote` | Perhaps a source; a name and words | The same, if it gives that name |
    | `web id` | A post's id on the site | A copy of a post of theirs may have it |
    | `player` | A source and a name | A proxy's post there that gives it for its player is theirs |
    | `proxy` | A proxy's key | Its posts are theirs, except as the next says |
    | `another's proxy` | That key and a `player` | Those with this player are someone else's |
    | `proxy name` | A name | It was given for such a proxy, so giving it again is no mistake |
    """

    home: Home
    key: bytes = field(default=b"", repr=False)
    digests: set[str] = field(default_factory=set)
    # Each post and story with a tag for its member, and by tag the names that the site now shows.
    posts: dict[str, str] = field(default_factory=dict)
    stories: dict[str, str] = field(default_factory=dict)
    shown_as: dict[str, list[str]] = field(default_factory=dict)
    # While `rpg forget` is unfinished: the artifacts, as KIND/VERSION, that it is to leave alone.
    sparing: list[str] | None = None
    _renamed: set[str] = field(default_factory=set)
    _saved_size: int = 0

    @classmethod
    def load(cls, home: Home) -> "ForgetList":
        """The list and its copy only grow, so the longer is the later."""
        stored, copy = (cls._read(home, path) for path in (home.forget_list, home.forget_list_copy))
        if copy._size() > stored._size():
            copy.digests |= stored.digests
            copy.posts, copy.stories = stored.posts | copy.posts, stored.stories | copy.stories
            copy.sparing = stored.sparing
            return copy
        return stored

    @classmethod
    def _read(cls, home: Home, path: Path) -> "ForgetList":
        stored = read_json(path)
        if stored is None:
            return cls(home)
        try:
            require_known_format(stored["format_version"], FORMAT_VERSION, path)
            if stored["format_version"] == 1:
                stored = _migrated(stored)
            parts = (stored[name] for name in ("posts", "stories", "shown_as", "sparing"))
            gone = cls(home, b"", set(stored["digests"]), *parts)
            made_with = stored["key_id"]
        except (KeyError, TypeError) as error:
            raise RpgError(f"{path} is damaged ({error}). Restore it from a backup.") from None
        gone.key, gone._saved_size = pseudonym_key(home), gone._size()
        if made_with != key_id(gone.key):
            raise RpgError(
                f"{path} was made with another key, so it cannot keep forgotten members out. "
                f"Restore {home.state / KEY_FILE} from a backup."
            )
        return gone

    def __bool__(self) -> bool:
        return bool(self._size())

    def holds(self, kind: str, *values: str) -> bool:
        return bool(self.digests) and _digest(self.key, kind, " ".join(values)) in self.digests

    def has_author(self, author_key: str) -> bool:
        return self.holds("author", account_id(author_key) or author_key)

    def wrote_as(self, author_key: str, name: str) -> bool:
        """Whether an import's author is one of them."""
        place = source_of(author_key), letters_of(name)
        if self.has_author(author_key):
            return True
        if self.holds("another's", *place) or (
            account_id(author_key) and self.holds("has id", *place)
        ):
            return False
        return self.holds("byline", plain_name(name)) or self._is_of_format_1(name)

    def member_shown_as(self, name: str) -> str | None:
        """The tag of the member whom the site now shows under this name or slug."""
        wanted = _digest(self.key, "name", plain_name(name))
        return next((tag for tag, names in self.shown_as.items() if wanted in names), None)

    def has_name(self, name: str | None, story_id: str = "") -> bool:
        """Whether this name, in a quotation or a mention in that story, means one of them."""
        return bool(name) and self._knows(story_id, False, "name", plain_name(name or ""))

    def has_quote(self, text: str, name: str | None = None, story_id: str = "") -> bool:
        """Whether exactly these words, alone or under that name, were traced to one of them."""
        words = plain_words(text)
        return self.holds("quote", words) or any(
            self.holds("named quote", source, letters_of(name or ""), words)
            for source in ("", source_of(story_id))
        )

    def knows_in(self, story_id: str, *, as_prose: bool = False) -> Knows:
        """The marks of their handles. In prose, the name of another's character is not theirs."""
        return partial(self._knows, story_id, as_prose)

    def clean_id(self, identifier: str) -> str:
        """An id without their handles, as the raw tables and this list hold it."""
        return without_handles(identifier, self.knows_in(""), self.key)

    def include(self, kind: str, *values: str) -> None:
        """Add a fact, in memory only."""
        self.key = self.key or pseudonym_key(self.home)
        self.digests.add(_digest(self.key, kind, " ".join(values)))

    def include_author(self, author_key: str) -> None:
        self.include("author", account_id(author_key) or author_key)

    def include_names(self, names: Iterable[str], *, present: bool) -> None:
        for name in names:
            for mark in marks_of(name):
                self.include(*mark)
            if present:
                self.include("byline", plain_name(name))

    def include_quote(self, text: str, name: str | None = None, source: str = "") -> None:
        if name:
            self.include("named quote", source, letters_of(name), plain_words(text))
        else:
            self.include("quote", plain_words(text))

    def show_as(self, tag: str, names: Iterable[str]) -> None:
        """The site now shows the member under these names, and their earlier ones are free."""
        names = list(names)
        self.include_names(names, present=True)
        digests = [_digest(self.key, "name", plain_name(name)) for name in names]
        kept = self.shown_as.get(tag, []) if tag == _EVERYONE_EARLIER else []
        self.shown_as[tag] = sorted({*kept, *digests})
        self._renamed.add(tag)

    def is_shown_as(self, tag: str, names: Iterable[str]) -> bool:
        digests = {_digest(self.key, "name", plain_name(name)) for name in names}
        return digests.issubset(self.shown_as.get(tag, ()))

    def note_stranger(self, source: str, name: str) -> None:
        """Someone who is not forgotten has had this name, which may be theirs or spelt like it."""
        if self.holds("name", plain_name(name)):
            self.include("shared", letters_of(name))
            self.include("another's", source, letters_of(name))
        elif self.holds("letters", letters_of(name)):
            self.include("stranger", plain_name(name))

    def save(self, *, with_progress: bool = False) -> None:
        """Merge with the stored list, which another process may have extended."""
        if not (with_progress or self._renamed) and self._size() == self._saved_size:
            return
        with self.home.lock("forget-list"):
            stored = ForgetList.load(self.home)
            self.key = self.key or pseudonym_key(self.home)
            self.digests |= stored.digests
            self.shown_as = stored.shown_as | {tag: self.shown_as[tag] for tag in self._renamed}
            self.posts, self.stories = stored.posts | self.posts, stored.stories | self.stories
            if with_progress:
                self.posts, self.stories = self._cleaned(self.posts), self._cleaned(self.stories)
            content = {
                "format_version": FORMAT_VERSION,
                "key_id": key_id(self.key),
                "sparing": (self if with_progress else stored).sparing,
                "digests": sorted(self.digests),
                "shown_as": self.shown_as,
                "posts": dict(sorted(self.posts.items())),
                "stories": dict(sorted(self.stories.items())),
            }
            for path in (self.home.forget_list, self.home.forget_list_copy):
                write_json(path, content)
        self._renamed, self._saved_size = set(), self._size()

    def _knows(self, story_id: str, as_prose: bool, kind: str, value: str) -> bool:
        if kind == "stranger":
            return self.holds(kind, value)
        if kind == "here":
            return self.holds(kind, story_id, value)
        # Format 1 had no other marks than names.
        stands_in = kind in ("anchor", "letters") and _EVERYONE_EARLIER in self.shown_as
        if not (self.holds(kind, value) or (stands_in and self.holds("name", value))):
            return False
        if kind == "anchor":
            return True
        letters = letters_of(value)
        if as_prose and self.holds("character", story_id, letters):
            return False
        place = source_of(story_id), letters
        is_theirs_here = self.holds("theirs in", *place) and not self.holds("another's", *place)
        return is_theirs_here or not self.holds("shared", letters)

    def _is_of_format_1(self, name: str) -> bool:
        return self.member_shown_as(name) == _EVERYONE_EARLIER

    def _cleaned(self, listed: dict[str, str]) -> dict[str, str]:
        return {self.clean_id(identifier): tag for identifier, tag in listed.items()}

    def _size(self) -> int:
        return len(self.digests) + len(self.posts) + len(self.stories)


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    return stored | {
        "posts": dict.fromkeys(stored["posts"], _EVERYONE_EARLIER),
        "stories": dict.fromkeys(stored["stories"], _EVERYONE_EARLIER),
        "shown_as": {_EVERYONE_EARLIER: stored["digests"]},
    }
