"""Telegram Desktop's JSON: one chat, or all of an account's."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from html import escape
from typing import Any

from pipeline.importers.formats.shape import Shape
from pipeline.importers.threads.bots import without_bots
from pipeline.importers.threads.messages import (
    BOTS,
    NOTICES,
    ExportFile,
    Message,
    Parent,
    Thread,
    expecting,
    keyword,
    string,
)
from warehouse.members.secret import keyed_digest, pseudonym_key
from warehouse.tabular.json_cursor import JsonCursor, open_json

NAME = "Telegram Desktop's JSON"
MARKUP = "auto"

_TELEGRAM = Parent("telegram")
_PRIVATE = ("personal_chat", "bot_chat", "saved_messages")
# The formatting that leaves a span, as HTML has it.
_ELEMENTS = {
    "italic": "<i>{}</i>",
    "blockquote": "<blockquote>{}</blockquote>",
    "spoiler": '<span class="spoiler">{}</span>',
    "mention": '<span class="mention">{}</span>',
    "mention_name": '<span class="mention">{}</span>',
}


def matches(shape: Shape) -> bool:
    if "chats" in shape.keys:
        return bool({"about", "personal_information"} & shape.keys)
    keys = shape.first_message_keys
    has_date = bool({"date", "date_unixtime"} & keys)
    return "messages" in shape.keys and "type" in (keys or shape.keys) and (has_date or not keys)


def read(file: ExportFile) -> Iterator[Message]:
    return without_bots(_messages(file), file)


def _messages(file: ExportFile) -> Iterator[Message]:
    with open_json(file.path, file.encoding) as cursor, expecting(cursor, "Telegram Desktop"):
        for _ in cursor.values():
            yield from _chats(cursor, file)


def _chats(cursor: JsonCursor, file: ExportFile) -> Iterator[Message]:
    """Of an object that is a chat, or holds lists of them."""
    header: dict[str, Any] = {}
    topics = None
    for key in cursor.keys():  # noqa: SIM118
        if key == "messages":
            topics = _Topics(file, header.get("id"))
            for line in cursor.items():
                entry = cursor.value()
                if message := _message(entry, topics.of(entry), line, file):
                    yield message
        elif key in ("chats", "left_chats"):
            yield from _chats(cursor, file)
        elif key == "list":
            for _ in cursor.items():
                yield from _chats(cursor, file)
        elif key in ("id", "name", "type"):
            header[key] = cursor.value()
        else:
            cursor.skip()
    if topics:
        topics.describe(header)


class _Topics:
    """A group may be divided into topics. A message there replies to its topic, or within it."""

    def __init__(self, file: ExportFile, chat_id: int | None) -> None:
        self._file, self._chat_id = file, chat_id
        self._threads = {0: Thread()}
        self._messages, self._topics = array("q"), array("q")

    def of(self, entry: dict[str, Any]) -> Thread:
        topic = int(entry.get("reply_to_message_id") or 0)
        if entry.get("action") == "topic_created":
            topic = int(entry["id"])
            self._threads[topic] = Thread(name=str(entry["title"]))
        elif topic and topic not in self._threads:
            index = bisect_left(self._messages, topic)
            if index < len(self._messages) and self._messages[index] == topic:
                topic = self._topics[index]
            elif f"{self._chat_id}:{topic}" in self._file.stored_threads:
                self._threads[topic] = Thread()
            else:
                topic = 0
        if topic:
            self._messages.append(int(entry["id"]))
            self._topics.append(topic)
        return self._threads[topic]

    def describe(self, header: dict[str, Any]) -> None:
        chat_id, name = str(int(header["id"])), str(header.get("name") or "")
        parents: tuple[Parent, ...] = (_TELEGRAM,)
        if header.get("type") in _PRIVATE:
            # Such a chat has the other member's name and account id.
            chat_id = keyed_digest(pseudonym_key(self._file.home), "chat", chat_id)[:16]
            name, parents = "Private chat", (Parent(chat_id),)
        elif len(self._threads) > 1:
            parents += (Parent(chat_id, name),)
        for topic, thread in self._threads.items():
            thread.id = f"{chat_id}:{topic}" if topic else chat_id
            thread.name = thread.name if topic else name
            thread.parents, thread.post_prefix = parents, f"{chat_id}:"


def _message(entry: dict[str, Any], thread: Thread, line: int, file: ExportFile) -> Message | None:
    is_notice = keyword(entry["type"]) != "message"
    if is_notice or "via_bot" in entry or "dice" in entry:
        file.left_out[NOTICES if is_notice else BOTS] += 1
        return None
    posted_at = str(entry.get("date_unixtime") or entry["date"])
    account = entry.get("from_id")
    return Message(
        thread,
        line,
        str(int(entry["id"])),
        posted_at,
        string(entry.get("from")) or "Deleted Account",
        account and f"telegram/{str(account).removeprefix('user')}",
        _text(entry),
        number=int(entry["id"]),
        as_of=str(entry.get("edited_unixtime") or entry.get("edited") or posted_at),
        reactions=[
            (each.get("emoji") or each["type"], each["count"])
            for each in entry.get("reactions", ())
        ],
    )


def _text(entry: dict[str, Any]) -> str:
    """As HTML if it has formatting that we keep."""
    parts = entry.get("text") or ""
    pieces = [
        ("plain", part) if isinstance(part, str) else (part["type"], part["text"])
        for part in ([parts] if isinstance(parts, str) else parts)
    ]
    source = entry.get("forwarded_from")
    if not source and not any(kind in _ELEMENTS for kind, _ in pieces):
        return "".join(text for _, text in pieces)
    html = "".join(_ELEMENTS.get(kind, "{}").format(escape(text)) for kind, text in pieces)
    return f'<blockquote data-author="{escape(source)}">{html}</blockquote>' if source else html
