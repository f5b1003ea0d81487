"""The addresses of the browser's pages."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 3100
DEFAULT_ORIGIN = f"http://{LOOPBACK}:{DEFAULT_PORT}"
REPORT_FILE = "report.html"


@dataclass(frozen=True)
class Links:
    origin: str = ""
    """Empty within the browser. The report's file has to name it."""

    def page(self, path: str, /, **query: Any) -> str:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return f"{self.origin}{path}{'?' * bool(given)}{urlencode(given)}"

    def game(self, story_id: str, **query: Any) -> str:
        return self.page(f"/games/{quote(story_id, safe=':')}", **query)

    def character(self, character_id: str, **query: Any) -> str:
        return self.page(f"/characters/{quote(character_id, safe=':')}", **query)

    def post(
        self, story_id: str, post_id: str, start: int | None = None, end: int | None = None
    ) -> str:
        """The page that holds the post, at the post or at a marked stretch of it."""
        return self.game(story_id, post=post_id, start=start, end=end) + "#here"
