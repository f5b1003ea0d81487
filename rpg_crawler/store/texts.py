"""The texts that the raw tables lack: those that the run holds, then those in the archive."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from rpg_crawler.faults import BadPage
from rpg_crawler.items import PostItem
from rpg_crawler.layout import PageKey, post_id, post_number
from rpg_crawler.parsing.topic import ShownPost, TopicPage
from rpg_crawler.store.archive import Archive, Capture, Place
from rpg_crawler.store.frontier import Due, Frontier
from rpg_crawler.store.mirror import item_of, post_digest
from rpg_crawler.store.state import ADDED, EDITED, ONE_PAGE, State

# Posts wait until there are enough for a Parquet file.
_FILE_CHARACTERS = 12_000_000
_WAITING = f"FROM posts WHERE dirty AND dirty >= {EDITED}"


class StoredTexts:
    def __init__(
        self,
        state: State,
        archive: Archive,
        frontier: Frontier,
        parse: Callable[[Capture], TopicPage],
    ) -> None:
        self._state, self._archive, self._frontier, self._parse = state, archive, frontier, parse
        self._held: dict[str, PostItem] = {}
        self._characters = 0

    def add(self, item: PostItem) -> None:
        self._held[item.post_id] = item
        self._characters += len(item.html)

    def discard(self, post: str) -> None:
        self._held.pop(post, None)

    def fill_a_file(self) -> bool:
        return self._characters > _FILE_CHARACTERS

    def batches(self) -> Iterator[dict[int, PostItem]]:
        """A text for every waiting post, by its number. One that is nowhere is requested again."""
        waiting = self._state.column(f"SELECT id {_WAITING}")
        lacking = {number for number in waiting if post_id(number) not in self._held}
        for read in (self._current_copies, self._all_copies):
            for page, post in read(lacking) if lacking else ():
                lacking.remove(post.id)
                digest = post_digest(post)
                self._state.run("UPDATE posts SET digest = ? WHERE id = ?", (digest, post.id))
                self.add(item_of(page, post))
                if self.fill_a_file():
                    yield self._hand_over()
        for number in lacking:
            self._state.run("UPDATE posts SET digest = NULL, dirty = 1 WHERE id = ?", (number,))
            self._request_again(number)
        yield self._hand_over()

    def _hand_over(self) -> dict[int, PostItem]:
        held, self._held, self._characters = self._held, {}, 0
        return {post_number(post): item for post, item in held.items()}

    def _current_copies(self, lacking: set[int]) -> Iterator[tuple[TopicPage, ShownPost]]:
        rows = self._state.run(f"SELECT id, topic, tab, page {_WAITING}")
        for key in sorted({tuple(key) for number, *key in rows if number in lacking}):
            query = f"SELECT file, offset FROM pages WHERE {ONE_PAGE} AND file"
            if place := self._state.run(query, key).fetchone():
                yield from self._posts_at(Place(*place), lacking)

    def _all_copies(self, lacking: set[int]) -> Iterator[tuple[TopicPage, ShownPost]]:
        """Removed posts are only in earlier copies. An earlier text is better than none."""
        topics = self._state.run(f"SELECT id, topic {_WAITING}")
        addresses = {f"/topics/{topic}" for number, topic in topics if number in lacking}
        copies = [
            (capture.at, Place(file, offset))
            for file in self._archive.numbers()
            for offset, capture in self._archive.captures(file)
            if any(address in capture.url for address in addresses)
        ]
        for _, place in sorted(copies, reverse=True):
            for page, post in self._posts_at(place, lacking):
                known = self._state.run("SELECT * FROM posts WHERE id = ?", (post.id,)).fetchone()
                if known["digest"] != post_digest(post):
                    if known["dirty"] != ADDED:
                        continue
                    self._request_again(post.id)
                yield page, post

    def _posts_at(self, place: Place, lacking: set[int]) -> list[tuple[TopicPage, ShownPost]]:
        with suppress(BadPage):
            page = self._parse(self._archive.read(*place))
            return [(page, post) for post in page.posts if post.id in lacking]
        return []

    def _request_again(self, post: int) -> None:
        query = "SELECT topic, tab, page FROM posts WHERE id = ? AND removed_at IS NULL"
        if key := self._state.run(query, (post,)).fetchone():
            self._frontier.want(PageKey(*key), Due.CHANGED)
