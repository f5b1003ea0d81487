"""ConvoKit's folder format: a story is a conversation, a post an utterance, a writer a speaker."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from warehouse.releases.reading import Release, Story

UNKNOWN_SPEAKER = "unknown"

_TEXT, _NUMBER, _LIST = ([str(kind)] for kind in (str, int, list))
_INDEX = {
    "utterances-index": {"tab": _TEXT, "position": _NUMBER, "url": _TEXT, "actions": _LIST},
    "speakers-index": {},
    "conversations-index": {
        "title": _TEXT,
        "tags": _LIST,
        "split": _TEXT,
        "url": _TEXT,
        "characters": _LIST,
    },
    "overall-index": {"release": _TEXT},
    "version": 1,
    "vectors": [],
}


def write_convokit(release: Release, folder: Path) -> None:
    speakers, conversations = {}, {}
    with (folder / "utterances.jsonl").open("w", encoding="ascii") as file:
        for story in release.stories():
            for utterance in _utterances(story):
                file.write(json.dumps(utterance) + "\n")
                speakers[utterance["speaker"]] = _entry({})
                if utterance["reply-to"] is None:
                    conversations[story.story_id] = _entry(_story_meta(story))
    for name, content in (
        ("speakers", speakers),
        ("conversations", conversations),
        ("corpus", {"release": release.version}),
        ("index", _INDEX),
    ):
        (folder / f"{name}.json").write_text(json.dumps(content), encoding="ascii")


def _entry(meta: dict[str, Any]) -> dict[str, Any]:
    return {"meta": meta, "vectors": []}


def _story_meta(story: Story) -> dict[str, Any]:
    characters = [
        {
            "character_id": character.character_id,
            "name": character.name,
            "aliases": character.aliases,
            "speaker": character.author_id,
            "sheet": character.post_id,
            "description": character.description(),
        }
        for character in story.characters()
    ]
    meta = {"title": story.title, "tags": story.tags, "split": story.split, "url": story.url}
    return meta | {"characters": characters}


def _utterances(story: Story) -> Iterator[dict[str, Any]]:
    """A conversation must be one tree: each tab is a chain, and all hang from the first post."""
    actions: dict[str, list[dict[str, Any]]] = {}
    for action in story.actions():
        entry = {"character_id": action.character_id, "tokens": action.tokens}
        actions.setdefault(action.post_id, []).append(entry)
    root = None
    last_in_tab: dict[str, str] = {}
    for post in story.posts():
        meta = {"tab": post.tab, "position": post.position, "url": post.url}
        yield {
            "id": post.post_id,
            "conversation_id": post.story_id,
            "text": post.text,
            "speaker": post.author_id or UNKNOWN_SPEAKER,
            "reply-to": last_in_tab.get(post.tab, root),
            "timestamp": post.posted_at and int(post.posted_at.timestamp()),
        } | _entry(meta | {"actions": actions.get(post.post_id, [])})
        root = root or post.post_id
        last_in_tab[post.tab] = post.post_id
