"""ConvoKit's folder format: a story is a conversation, and a post an utterance."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from warehouse.exports.turns import played_posts
from warehouse.releases.reading import Character, Release, Story

UNKNOWN_SPEAKER = "unknown"

_TEXT, _NUMBER, _LIST, _DICT = ([str(kind)] for kind in (str, int, list, dict))
_CHARACTER_INDEX = {
    **dict.fromkeys(("character_id", "name", "evidence", "speaker", "sheet"), _TEXT),
    "aliases": _LIST,
    "fields": _DICT,
    "description": _LIST,
}
_INDEX = {
    "utterances-index": {
        **dict.fromkeys(("tab", "url", "author_id", "character_id"), _TEXT),
        "position": _NUMBER,
        "actions": _LIST,
        "segments": _LIST,
    },
    "conversations-index": {
        **dict.fromkeys(("title", "split", "url"), _TEXT),
        "tags": _LIST,
        "characters": _LIST,
    },
    "overall-index": {"release": _TEXT},
    "version": 1,
    "vectors": [],
}


def write_convokit(
    release: Release, folder: Path, speakers: Literal["writers", "characters"] = "writers"
) -> None:
    """With `characters`, a post is spoken by whom its writer plays in it, else by the writer."""
    as_characters = speakers == "characters"
    # The first releases have no segments or fields, and say so if characters are asked for.
    segmented = as_characters or "segments" in release.tables
    speaking, conversations = {}, {}
    with (folder / "utterances.jsonl").open("w", encoding="ascii") as file:
        for story in release.stories():
            cast = {c.character_id: _character_meta(c, segmented) for c in story.characters()}
            for utterance in _utterances(story, segmented):
                if as_characters and utterance["meta"]["character_id"]:
                    utterance["speaker"] = utterance["meta"]["character_id"]
                file.write(json.dumps(utterance) + "\n")
                speaking[utterance["speaker"]] = _entry(cast.get(utterance["speaker"], {}))
                if utterance["reply-to"] is None:
                    conversations[story.story_id] = _entry(_story_meta(story, [*cast.values()]))
    for name, content in (
        ("speakers", speaking),
        ("conversations", conversations),
        ("corpus", {"release": release.version}),
        ("index", _INDEX | {"speakers-index": _CHARACTER_INDEX if as_characters else {}}),
    ):
        (folder / f"{name}.json").write_text(json.dumps(content), encoding="ascii")


def _entry(meta: dict[str, Any]) -> dict[str, Any]:
    return {"meta": meta, "vectors": []}


def _character_meta(character: Character, with_fields: bool) -> dict[str, Any]:
    return {
        "character_id": character.character_id,
        "name": character.name,
        "aliases": character.aliases,
        "evidence": character.evidence,
        "speaker": character.author_id,
        "sheet": character.post_id,
        "fields": character.fields() if with_fields else {},
        "description": character.description(),
    }


def _story_meta(story: Story, characters: list[dict[str, Any]]) -> dict[str, Any]:
    meta = {"title": story.title, "tags": story.tags, "split": story.split, "url": story.url}
    return meta | {"characters": characters}


def _utterances(story: Story, segmented: bool) -> Iterator[dict[str, Any]]:
    """A conversation must be one tree: each tab is a chain, and all hang from the first post."""
    posts = story.posts()
    metas: dict[str, dict[str, Any]] = {
        post.post_id: {"tab": post.tab, "position": post.position, "url": post.url}
        | {"author_id": post.author_id, "character_id": None, "actions": [], "segments": []}
        for post in posts
    }
    for action in story.actions():
        entry = {"character_id": action.character_id, "tokens": action.tokens}
        metas[action.post_id]["actions"].append(entry)
    for played in played_posts(story) if segmented else ():
        meta = metas[played.post.post_id]
        meta["character_id"] = played.characters[0].character_id if played.characters else None
        meta["segments"] = [
            {"start": s.start, "end": s.end, "kind": s.kind, "character_id": s.character_id}
            for s in played.segments
        ]
    root = None
    last_in_tab: dict[str, str] = {}
    for post in posts:
        yield {
            "id": post.post_id,
            "conversation_id": post.story_id,
            "text": post.text,
            "speaker": post.author_id or UNKNOWN_SPEAKER,
            "reply-to": last_in_tab.get(post.tab, root),
            "timestamp": post.posted_at and int(post.posted_at.timestamp()),
        } | _entry(metas[post.post_id])
        root = root or post.post_id
        last_in_tab[post.tab] = post.post_id
