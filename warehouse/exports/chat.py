"""Examples for fine-tuning a chat model: a sheet, the scene so far, and the character's post."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from warehouse.errors import InputError
from warehouse.exports.cards import export_card
from warehouse.exports.table_talk import has_table_talk
from warehouse.exports.turns import PlayedPost, played_posts
from warehouse.releases.card import front_matter
from warehouse.releases.layout import CARD, SPLITS
from warehouse.releases.reading import Character, Release, Story

MAX_WORDS = 600  # about 900 tokens of most tokenizers, within TRL's default of 1,024
MIN_TARGET_WORDS = 3
TARGET_SHARE, SHEET_SHARE = 2 / 3, 1 / 4  # of the words, at most; the scene gets what is left
NARRATOR = "Narrator"
OPENING = "The story begins."
_WORD = re.compile(r"\S+")


def write_chat(release: Release, folder: Path, max_words: int = MAX_WORDS) -> dict[str, int]:
    """`SPLIT.jsonl`. Every story post is counted, under its split or under why it is left out."""
    copies = set(release.scan("copies").select("post_id").collect()["post_id"])
    counts = Counter(dict.fromkeys(SPLITS, 0))
    with ExitStack() as stack:
        files = {s: stack.enter_context((folder / f"{s}.jsonl").open("w")) for s in SPLITS}
        for story in release.stories():
            for example in _examples(story, copies, max_words):
                counts[example if isinstance(example, str) else story.split] += 1
                if not isinstance(example, str):
                    files[story.split].write(json.dumps(example) + "\n")
    patterns = {split: f"{split}.jsonl" for split in SPLITS if counts[split]}
    if not patterns:
        reasons = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        raise InputError(
            f"No story post gives an example ({reasons or 'there are none'}). `rpg show STORY` "
            "shows whom each post was given to."
        )
    heading = front_matter({"default": patterns}, release.version)
    (folder / CARD).write_text(heading + export_card(release.path, "chat"), encoding="utf-8")
    return dict(counts)


def _examples(
    story: Story, copies: Collection[str], max_words: int
) -> Iterator[dict[str, Any] | str]:
    """For each story post, its example or the reason that it has none."""
    sheets = _sheets(story)
    scene: list[tuple[str, str]] = []
    for played in played_posts(story):
        text = played.story_text
        if played.post.post_id in copies:
            yield "held_out_copy"
            continue
        if scene and text == scene[-1][1]:
            yield "repeated"
            continue
        names = " and ".join(character.name for character in played.characters)
        if reason := _unfit(played, text, max_words):
            yield reason
        else:
            sheet = "\n\n".join(filter(None, (sheets[c.character_id] for c in played.characters)))
            sheet = _first_words(sheet, int(max_words * SHEET_SHARE))
            system = f"You play {names} in a role-playing game. Write your next post.\n\n{sheet}"
            room = max_words - _words(system) - _words(text)
            contents = {"system": system.strip(), "user": _scene(scene, room), "assistant": text}
            yield {
                "messages": [{"role": role, "content": said} for role, said in contents.items()],
                "story_id": story.story_id,
                "post_id": played.post.post_id,
                "character_id": played.characters[0].character_id,
            }
        if text:
            scene.append((names or NARRATOR, text))


def _unfit(played: PlayedPost, text: str, max_words: int) -> str | None:
    if not played.characters:
        return "no_character"
    if _words(text) < MIN_TARGET_WORDS:
        return "too_short"
    if _words(text) > max_words * TARGET_SHARE:
        return "too_long"  # cutting it would teach a model to stop in the middle
    return "table_talk" if has_table_talk(text) else None


def _sheets(story: Story) -> dict[str, str]:
    """A sheet's post or, where that post holds other sheets too, the character's own fields."""
    cast = story.characters()
    sheets_in = Counter(character.post_id for character in cast)

    def text(character: Character) -> str:
        post = character.sheet()
        if post and sheets_in[post.post_id] == 1:
            return post.text
        return "\n".join(f"{name}: {value}" for name, value in character.fields().items())

    return {character.character_id: text(character) for character in cast}


def _scene(posts: Sequence[tuple[str, str]], room: int) -> str:
    """The latest whole posts that fit in `room` words, or else the end of the last one."""
    shown: list[str] = []
    for speaker, text in reversed(posts):
        room -= _words(speaker)
        if _words(text) > room:
            if not shown:
                start = [word.start() for word in _WORD.finditer(text)][-max(room, 1)]
                shown.append(f"{speaker}: …{text[start:]}")
            break
        shown.append(f"{speaker}: {text}")
        room -= _words(text)
    return "\n\n".join(reversed(shown)) or OPENING


def _words(text: str) -> int:
    return len(text.split())


def _first_words(text: str, limit: int) -> str:
    ends = [word.end() for word in _WORD.finditer(text)]
    return text if len(ends) <= limit else text[: ends[limit - 1]] + "…"
