"""What the spider yields."""

from dataclasses import dataclass
from datetime import datetime

from warehouse.members.spans import Span


@dataclass(slots=True)
class PostItem:
    """A post that is new to the home, or has changed. The fields are columns of the raw posts."""

    post_id: str
    story_id: str
    tab: str
    position: int
    author: str | None
    posted_at: datetime
    edited_at: datetime | None
    text: str
    spans: list[Span]
    html: str
    reactions: list[dict[str, str | int]]
