"""Examples for fine-tuning a chat model: a sheet, the scene so far, and the character's post."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import polars as pl

from warehouse.artifacts import checksum, digest
from warehouse.errors import InputError
from warehouse.exports.cards import export_card
from warehouse.exports.table_talk import may_hold_table_talk
from warehouse.exports.turns import PlayedPost, played_posts
from warehouse.releases.card import front_matter
from warehouse.releases.layout import CARD, SPLITS
from warehouse.releases.reading import Character, Release, Story

MAX_WORDS = 700  # about 1,000 tokens of most tokenizers, so within TRL's default of 1,024
MIN_TARGET_WORDS = 3
# The prompt has the other half, whatever the target's length, which it would otherwise give away.
TARGET_SHARE = 1 / 2
SHEET_SHARE = 1 / 6
NARRATOR = "Narrator"
OPENING = "The story begins."
FIRST_FIELDS = (
    *("name", "age", "gender", "race", "class", "occupation"),
    *("personality", "appearance", "description", "history"),
)
_ENDING = 20  # characters by which a sentence is known again in a field, whose label may open it
_WORD = re.compile(r"\S+")
# A look for table talk has a fixed cost, so small stories share one.
_POSTS_AT_A_TIME = 1000


@dataclass(frozen=True)
class _StoryInPlay:
    story: Story
    sheets: Mapping[str, str]
    names: set[str]  # the words of its characters' names, in lower case
    posts: list[PlayedPost]


def write_chat(release: Release, folder: Path, max_words: int = MAX_WORDS) -> dict[str, int]:
    """`SPLIT.jsonl`. Every story post is counted, under its split or under why it is left out."""
    copies = set(release.table("copies")["post_id"])
    counts = Counter(dict.fromkeys(SPLITS, 0))
    with ExitStack() as stack:
        files = {s: stack.enter_context((folder / f"{s}.jsonl").open("w")) for s in SPLITS}
        for stories in _batches(release):
            suspects = _suspects(stories)
            for each in stories:
                for example in _examples(each, copies, suspects, max_words):
                    if isinstance(example, str):
                        counts[example] += 1
                    else:
                        counts[each.story.split] += 1
                        files[each.story.split].write(json.dumps(example) + "\n")
    patterns = {split: f"{split}.jsonl" for split in SPLITS if counts[split]}
    if not patterns:
        reasons = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        raise InputError(
            f"No story post gives an example ({reasons or 'there are none'}). `rpg show STORY` "
            "shows whom each post was given to."
        )
    content = digest([checksum(folder / name) for name in patterns.values()])
    heading = front_matter(
        {"default": patterns}, f"Examples {content} of release {release.version}"
    )
    (folder / CARD).write_text(heading + export_card(release.path, "chat"), encoding="utf-8")
    return dict(counts)


def _batches(release: Release) -> Iterator[list[_StoryInPlay]]:
    described, batch, size = _descriptions(release), [], 0
    for story in release.stories():
        cast = story.characters()
        sheets = {it.character_id: _sheet(it, described[it.character_id]) for it in cast}
        names = {word for it in cast for word in it.name.lower().split()}
        batch.append(_StoryInPlay(story, sheets, names, list(played_posts(story))))
        if (size := size + len(batch[-1].posts)) >= _POSTS_AT_A_TIME:
            yield batch
            batch, size = [], 0
    yield batch


def _suspects(stories: Sequence[_StoryInPlay]) -> set[str]:
    """The ids of the posts that may hold table talk."""
    posts = [played for each in stories for played in each.posts]
    marked = may_hold_table_talk(
        [played.story_text for played in posts],
        [f"{played.post.story_id} {played.post.author_id}" for played in posts],
        [each.names for each in stories for _ in each.posts],
    )
    return {played.post.post_id for played in compress(posts, marked)}


def _examples(
    played_story: _StoryInPlay, copies: Collection[str], suspects: Collection[str], max_words: int
) -> Iterator[dict[str, Any] | str]:
    """For each story post, its example or the reason that it has none."""
    story, sheets = played_story.story, played_story.sheets
    scene: list[tuple[str, str]] = []
    for played in played_story.posts:
        text, suspect = played.story_text, played.post.post_id in suspects
        if played.post.post_id in copies:
            yield "held_out_copy"
            continue
        if scene and text == scene[-1][1]:
            yield "repeated"
            continue
        names = " and ".join(character.name for character in played.characters)
        if reason := _unfit(played, text, max_words) or (suspect and "table_talk"):
            yield reason
        else:
            sheet = "\n\n".join(filter(None, (sheets[c.character_id] for c in played.characters)))
            sheet = _first_words(sheet, int(max_words * SHEET_SHARE))
            system = f"You play {names} in a role-playing game. Write your next post.\n\n{sheet}"
            room = int(max_words * (1 - TARGET_SHARE)) - _words(system)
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
    return None


def _descriptions(release: Release) -> dict[str, list[tuple[int, int]]]:
    """By character, where its sheet's post has the sentences that the corpus kept."""
    keys = ["character_id", "post_id"]
    kept = release.scan("sentences").filter(pl.col("reason").is_null())
    in_sheets = kept.join(release.scan("characters").select(keys), on=keys).sort("start")
    spans = defaultdict(list)
    for who, start, end in in_sheets.select("character_id", "start", "end").collect().iter_rows():
        spans[who].append((start, end))
    return spans


def _sheet(character: Character, described: Sequence[tuple[int, int]]) -> str:
    """Who it is, the sentences that describe it, and last the fields that a limit may cut."""
    post = character.sheet()
    if post is None:
        return ""
    fields = character.fields()
    sentences = (post.text[start:end] for start, end in described)
    answers = fields.values()
    prose = [
        sentence
        for sentence in sentences
        if sentence != character.name
        and not any(sentence.rpartition(": ")[2][-_ENDING:] in answer for answer in answers)
    ]
    lines = {name: f"{name.capitalize()}: {value}" for name, value in fields.items()}
    first = [lines.pop(name) for name in FIRST_FIELDS if name in lines]
    return "\n".join(filter(None, [*first, " ".join(prose), *lines.values()]))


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
