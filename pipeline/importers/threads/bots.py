"""Leave out what members say to bots, and what bots answer."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from pipeline.importers.threads.messages import BOTS, ExportFile, Message

# Discord's CSV and Telegram's JSON do not say who is a bot, and a webhook may be one too.
_BOT_NAME = re.compile(
    r"(?i:avrae|tupperbox|pluralkit|mee6|dyno|rollem|sidekick|beyond ?20|rpg sage|.*[ _-]bot"
    r"|(?:dice|roll)[ _-]?(?:maiden|roller|parser|golem|witch|bot))|.*[a-zA-Z]Bot"
)
# "/me waves" and "/sighs" are play, so only dice count after a slash.
_COMMAND = re.compile(
    r"(?:![a-z]|(?:pk|tul)[!;]\w|/\w+@\w+|/(?i:r|roll|gmroll|dice|flip|[0-9]*d[0-9]+)\b"
    r"|[.$?;](?:r|roll) [0-9]*d[0-9]).{0,200}"
)
_DICE = re.compile(r"\b[0-9]*d[0-9]+|(?i:roll(?:ed|s)?\W+(?:a\W+)?[0-9])|🎲")
_DIE_FIRST = re.compile(r"(?:@.{1,40})?(?:🎲|:game_die:)")
_LONGEST_ANSWER = 300


def without_bots(
    messages: Iterable[Message], file: ExportFile, *, bots_are_marked: bool = False
) -> Iterator[Message]:
    """Where `bots_are_marked`, the reader has left out all but those that post as proxies do."""
    commander = None
    for message in messages:
        is_command = _COMMAND.fullmatch(message.text)
        may_be_bot = message.character or not bots_are_marked
        if is_command or (may_be_bot and _is_by_bot(message, commander)):
            file.left_out[BOTS] += 1
        else:
            yield message
        commander = message.author if is_command else None


def _is_by_bot(message: Message, commander: str | None) -> bool:
    text = message.text
    if _has_bots_name(message.author):
        return not message.character or bool(_DICE.search(text))  # A character may be a robot.
    answers = commander not in (None, message.author) or _DIE_FIRST.match(text)
    return bool(answers and len(text) < _LONGEST_ANSWER and _DICE.search(text))


@lru_cache(maxsize=10_000)
def _has_bots_name(author: str) -> bool:
    return bool(_BOT_NAME.fullmatch(author))
