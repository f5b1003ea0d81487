"""What the start of a file shows, by which an export is known."""

from dataclasses import dataclass, field
from pathlib import Path

from warehouse.tabular import TableReading, delimited, json_values
from warehouse.tabular.json_cursor import open_json
from warehouse.tabular.rows import letters
from warehouse.tabular.streams import inner_suffix

_TELLING_HEADERS = ("author_id", "author", "date", "content", "story_id", "tab", "text")


@dataclass(frozen=True)
class Shape:
    # Of a CSV file, in lower case and without spaces.
    headers: set[str] = field(default_factory=set)
    # Of the first JSON object, up to any list of `messages` or `chats`.
    keys: set[str] = field(default_factory=set)
    first_message_keys: set[str] = field(default_factory=set)


def shape_of(path: Path, encoding: str | None) -> Shape:
    if inner_suffix(path) in delimited.SUFFIXES:
        cells = delimited.header_cells(path, TableReading(_TELLING_HEADERS, encoding))
        return Shape(headers=set(map(letters, cells)))
    shape = Shape()
    if inner_suffix(path) in json_values.SUFFIXES:
        with open_json(path, encoding) as cursor:
            if next(cursor.values(), None) and cursor.peek() == "{":
                for key in cursor.keys():  # noqa: SIM118
                    shape.keys.add(key)
                    if key == "messages" and cursor.peek() == "[":
                        first = next(cursor.items(), None) and cursor.value()
                        shape.first_message_keys.update(first if isinstance(first, dict) else ())
                        break
                    if key == "chats" and cursor.peek() == "{":
                        break
                    cursor.skip()
    return shape
