"""What the reader of an export gives: messages, each in a thread."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

from warehouse.home import Home
from warehouse.tabular.json_cursor import JsonCursor

NOTICES, BOTS, NO_TEXT = "notices", "dice and bots", "no text"


class Parent(NamedTuple):
    """A server, category, channel or board. Its key is the same in every export."""

    key: str
    name: str = ""


@dataclass(eq=False)
class Thread:
    """A channel, thread, chat or topic. A reader may fill it in after giving its messages."""

    id: str = ""
    name: str = ""
    # Outermost first.
    parents: tuple[Parent, ...] = ()
    # Makes its messages' ids unique in a source.
    post_prefix: str = ""
    # Whether one turn may take several messages.
    is_chat: bool = True
    url: str | None = None
    # The file does not say which thread it holds, so `id` is made from the file's name.
    is_unidentified: bool = False


class Message(NamedTuple):
    thread: Thread
    line: int
    id: str | None
    posted_at: str | None
    author: str
    # The writer's identity, if the export has more than a name.
    account: str | None
    text: str
    # Rises through a thread and is the same in every export. Without it, the time serves.
    number: int | None = None
    # When the text was as it is here. Of two copies of a message, the later wins.
    as_of: str | None = None
    alias: str | None = None
    character: str | None = None
    # Who is behind a proxy: `@name`, or else the tag after the character's name.
    player: str | None = None
    reactions: list[tuple[str, int]] | None = None
    url: str | None = None
    # Where any `@name` in the text is a mention: names that are shown, each with its handle.
    mentions: dict[str, str] | None = None


@dataclass(frozen=True)
class ExportFile:
    path: Path
    encoding: str | None
    home: Home
    stored_threads: Container[str]
    # How many messages were no story text, by NOTICES, BOTS and NO_TEXT.
    left_out: Counter[str] = field(default_factory=Counter)


class ExportReader(Protocol):
    NAME: str
    MARKUP: str

    def read(self, file: ExportFile) -> Iterator[Message]: ...


def string(value: object) -> str:
    """A JSON value that must be a string or null."""
    if value is not None and not isinstance(value, str):
        raise TypeError
    return value or ""


@lru_cache(maxsize=100)
def keyword(value: str) -> str:
    """A message's type in one spelling, so that no retyped one passes for a notice."""
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", value)).lower()


@contextmanager
def expecting(cursor: JsonCursor, tool: str) -> Iterator[None]:
    """Name the line where JSON is not as the tool writes it."""
    try:
        yield
    except KeyError as error:
        cursor.refuse(f"{tool} writes a {error.args[0]!r}, which the entry that ends here lacks")
    except (TypeError, AttributeError, IndexError, ValueError) as error:
        if isinstance(error, UnicodeError):
            raise
        cursor.refuse(f"the entry that ends here is not as {tool} writes it")
