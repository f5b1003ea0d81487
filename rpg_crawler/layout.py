"""The site's addresses and page sizes."""

import re
from typing import NamedTuple

SOURCE = "guild"

# Every topic has an ooc tab, so it goes first: it tells a game from a plain topic without a 404.
TABS = ("ooc", "char", "ic")
ROLEPLAY_FORUMS = (3, 4, 5, 6, 7, 39, 42)
INDEX_PATH = "/roleplays"

SLOTS_PER_PAGE = 20
FORUM_ROWS_PER_PAGE = 25
INDEX_ROWS_PER_PAGE = 20
# The site leaves this comment after each slot of a page, whether its post is shown or hidden.
SLOT_END = "<!-- can READ_POST check -->"
SLOTS_START = "<!-- Posts list -->"

MAX_SLOTS = 2_000_000

_TOPIC = re.compile(r"(/topics/(\d{1,15})(?:-[^/?#]*)?)(?:/(ic|ooc|char))?(?:\?page=(\d{1,9}))?")
_FORUM = re.compile(r"/forums/(\d{1,15})(?:-[^/?#]*)?(?:\?page=\d+)?")


class PageKey(NamedTuple):
    topic: int
    tab: str
    page: int

    def path(self, root: str) -> str:
        # The site redirects ?page=1, which would cost a request.
        return f"{root}/{self.tab}" + (f"?page={self.page}" if self.page > 1 else "")


class TopicLink(NamedTuple):
    root: str
    topic: int
    tab: str | None
    page: int


def post_id(number: int) -> str:
    """The id of a post, or of a story, in the raw tables."""
    return f"{SOURCE}:{number}"


def post_number(post: str) -> int:
    return int(post.removeprefix(f"{SOURCE}:"))


def path_of(link: str) -> str:
    """A link's path and query. Dropping its host keeps every request on the crawled site."""
    return re.sub(r"^(?:https?:)?//[^/?#]*", "", link).partition("#")[0]


def topic_link(link: str) -> TopicLink | None:
    match = _TOPIC.fullmatch(path_of(link))
    return TopicLink(match[1], int(match[2]), match[3], int(match[4] or 1)) if match else None


def forum_id(link: str) -> int | None:
    match = _FORUM.fullmatch(path_of(link))
    return int(match[1]) if match else None


def page_count(slots: int) -> int:
    """A tab with no slots still has a page, which may hold a 0th post."""
    return max(1, -(-slots // SLOTS_PER_PAGE))


def slots_on(page: int, slots: int) -> int:
    return min(SLOTS_PER_PAGE, max(0, slots - (page - 1) * SLOTS_PER_PAGE))
