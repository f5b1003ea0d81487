"""DiscordChatExporter's JSON: one channel or thread a file."""

from collections.abc import Iterator
from typing import Any

from pipeline.importers.formats import discord
from pipeline.importers.formats.shape import Shape
from pipeline.importers.threads.bots import without_bots
from pipeline.importers.threads.messages import (
    BOTS,
    NOTICES,
    ExportFile,
    Message,
    Thread,
    expecting,
    keyword,
    string,
)
from warehouse.tabular.json_cursor import open_json

NAME = "DiscordChatExporter's JSON"
MARKUP = "markdown"

# Earlier versions wrote some types as their numbers.
_WRITTEN_BY_MEMBERS = ("default", "reply", "0", "19")
# Bots keep a number after their names. Webhooks never had one.
_WEBHOOK = "0000"


def matches(shape: Shape) -> bool:
    return "messages" in shape.keys and (
        {"guild", "channel"} <= shape.keys or {"timestamp", "author"} <= shape.first_message_keys
    )


def read(file: ExportFile) -> Iterator[Message]:
    return discord.without_triggers(without_bots(_messages(file), file, bots_are_marked=True), file)


def _messages(file: ExportFile) -> Iterator[Message]:
    with open_json(file.path, file.encoding) as cursor, expecting(cursor, "DiscordChatExporter"):
        for _ in cursor.values():
            thread, header = Thread(), {}
            for key in cursor.keys():  # noqa: SIM118
                if key != "messages":
                    header[key] = cursor.value()
                    continue
                for line in cursor.items():
                    if message := _message(cursor.value(), thread, line, file):
                        yield message
            channel = header["channel"]
            names = header["guild"]["name"], channel.get("category") or "", channel["name"]
            discord.describe(thread, *map(str, (*names, channel["id"])))


def _message(entry: dict[str, Any], thread: Thread, line: int, file: ExportFile) -> Message | None:
    author = entry["author"]
    is_bot = author.get("isBot")
    if is_bot and (author.get("discriminator", _WEBHOOK) != _WEBHOOK or entry.get("interaction")):
        file.left_out[BOTS] += 1
        return None
    if keyword(str(entry.get("type", "Default"))) not in _WRITTEN_BY_MEMBERS:
        file.left_out[BOTS if is_bot else NOTICES] += 1
        return None
    message = Message(
        thread,
        line,
        str(entry["id"]),
        entry["timestamp"],
        string(author["name"]),
        f"discord/{author['id']}",
        string(entry["content"]),
        as_of=entry.get("timestampEdited") or entry["timestamp"],
        alias=author.get("nickname"),
        mentions={
            shown: str(member["name"])
            for member in entry.get("mentions") or ()
            for shown in (member["name"], member.get("nickname"))
            if isinstance(shown, str) and shown
        },
        reactions=[(each["emoji"]["name"], each["count"]) for each in entry.get("reactions") or ()],
    )
    return discord.as_proxy(message) if is_bot else message
