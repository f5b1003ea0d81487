"""What DiscordChatExporter's JSON and CSV share: channels, mentions and proxies."""

import re
from collections.abc import Iterable, Iterator

from pipeline.importers.threads.messages import BOTS, ExportFile, Message, Parent, Thread

PRIVATE_SERVER = "Direct Messages"

# Tupperbox and PluralKit put a tag after the name, often the player's own: "Mira | moth77".
_PROXY_TAG = re.compile(r"\s+(?:[|•·\[({<«【]|[-–—] |//).*|(?:\s+[^\w\s.\"'”]+)+$")
# What a member types around a text to have it proxied, such as "mira:" or "[[ ]]".
_LONGEST_TRIGGER = 20


def describe(thread: Thread, server: str, category: str, name: str, channel_id: str) -> None:
    thread.id, thread.name = channel_id, name
    thread.parents = (Parent(f"discord/{server}", server), Parent(category, category))
    if server == PRIVATE_SERVER:
        thread.name = "Private chat"  # Its name is the other member's.
        thread.parents = (Parent(channel_id),)


def as_proxy(message: Message) -> Message:
    """A webhook posts under a character's name, and only its tag may say for whom."""
    shown = message.author.strip()
    name = _PROXY_TAG.sub("", shown) or message.author
    tag = shown.removeprefix(name).strip() or None
    return message._replace(
        author=name, account=f"proxy/{name.lower()}", alias=None, character=name, player=tag
    )


def without_triggers(messages: Iterable[Message], file: ExportFile) -> Iterator[Message]:
    """Without the messages that a proxy repeated but was not allowed to delete.

    Such a message shows who the proxy's player is.
    """
    waiting = None
    for message in messages:
        if waiting and _is_trigger(waiting, message):
            file.left_out[BOTS] += 1
            message = message._replace(player=f"@{waiting.author}")
        elif waiting:
            yield waiting
        waiting = message
    if waiting:
        yield waiting


def _is_trigger(typed: Message, repeated: Message) -> bool:
    return bool(
        repeated.character
        and not typed.character
        and 0 < len(typed.text) - len(repeated.text) < min(_LONGEST_TRIGGER, len(repeated.text))
        and repeated.text in typed.text
    )
