"""Write model-written messages in the formats of DiscordChatExporter and Telegram Desktop."""

import csv
import json
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

START = datetime(2024, 3, 1, 18, tzinfo=UTC)
WEBHOOK_ID = "900000000000000001"


@dataclass(frozen=True)
class Said:
    """A message, `minute` minutes after START. `extra` is laid over its JSON."""

    minute: float
    author: str
    text: Any
    is_proxy: bool = False
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def time(self) -> datetime:
        return START + timedelta(minutes=self.minute)

    @property
    def account(self) -> str:
        return WEBHOOK_ID if self.is_proxy else str(10**17 + zlib.crc32(self.author.encode()))


def discord_user(name: str, account: str = "1", **changes: Any) -> dict[str, Any]:
    return {
        "id": account,
        "name": name,
        "discriminator": "0000",
        "nickname": name,
        "color": None,
        "isBot": False,
        "roles": [{"id": "700000000000000001", "name": "Player", "color": None, "position": 1}],
        "avatarUrl": f"https://cdn.example/avatars/{account}/468d47ade5d888a482e227a04c54eabe.png",
    } | changes


def channel_id(name: str) -> str:
    return str(10**18 + zlib.crc32(name.encode()))


def write_discord_json(
    folder: Path, messages: Iterable[Said], name: str = "tavern", category: str = "Red Keep"
) -> Path:
    channel = channel_id(category + name)
    header = {
        "guild": {"id": "800000000000000001", "name": "Our server", "iconUrl": ""},
        "channel": {"id": channel, "type": "GuildTextChat", "category": category, "name": name},
        "dateRange": {"after": None, "before": None},
    }
    path, count = folder / f"Our server - {category} - {name} [{channel}].json", 0
    with path.open("w", encoding="utf-8") as file:
        file.write(json.dumps(header, indent=2)[:-2] + ',\n  "messages": [\n')
        for count, said in enumerate(messages, 1):
            entry = {
                "id": str(int(channel) + (int(said.minute * 60_000) << 32)),
                "type": "Default",
                "timestamp": said.time.isoformat(timespec="milliseconds"),
                "timestampEdited": None,
                "callEndedTimestamp": None,
                "isPinned": False,
                "content": said.text,
                "author": discord_user(said.author, said.account, isBot=said.is_proxy),
                **{
                    key: []
                    for key in ("attachments", "embeds", "stickers", "reactions", "mentions")
                },
            } | said.extra
            # The exporter indents. This gives the same lines ten times as fast as `indent`.
            text = json.dumps(entry, ensure_ascii=False, separators=(",\n        ", ": "))
            file.write(",\n" * (count > 1) + text)
        file.write(f'\n  ],\n  "messageCount": {count}\n}}')
    return path


def write_discord_csv(
    folder: Path, messages: Iterable[Said], name: str = "tavern", category: str = "Red Keep"
) -> Path:
    path = folder / f"Our server - {category} - {name} [{channel_id(category + name)}].csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("AuthorID,Author,Date,Content,Attachments,Reactions\r\n")
        rows = csv.writer(file, quoting=csv.QUOTE_ALL)
        for said in messages:
            date = f"{said.time:%Y-%m-%dT%H:%M:%S.%f}0+00:00"
            given: Sequence[Any] = said.extra.get("reactions", ())
            reactions = ",".join(f"{each['emoji']['name']} ({each['count']})" for each in given)
            rows.writerow([said.account, said.author, date, said.text, "", reactions])
    return path


def telegram_chat(messages: Iterable[Said], name: str = "tavern", **changes: Any) -> dict[str, Any]:
    entries = [
        {
            "id": int(said.minute * 10) + 1,
            "type": "message",
            "date": f"{said.time + timedelta(hours=2):%Y-%m-%dT%H:%M:%S}",
            "date_unixtime": str(int(said.time.timestamp())),
            "from": said.author,
            "from_id": f"user{said.account[-10:]}",
            "text": said.text,
        }
        | said.extra
        for said in messages
    ]
    chat = {"name": name, "type": "private_supergroup", "id": zlib.crc32(name.encode())}
    return chat | changes | {"messages": entries}


def write_telegram(
    folder: Path, messages: Iterable[Said], name: str = "tavern", **changes: Any
) -> Path:
    path = folder / f"{name}-result.json"
    chat = telegram_chat(messages, name, **changes)
    path.write_text(json.dumps(chat, ensure_ascii=False, indent=1), encoding="utf-8")
    return path
