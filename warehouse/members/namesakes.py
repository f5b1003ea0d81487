"""Tell the forget list which characters merely bear a forgotten member's handle as their name."""

import polars as pl

from warehouse.members.forgotten import ForgetList
from warehouse.members.in_text import bare_handles
from warehouse.members.labels import characters_named
from warehouse.members.names import Oddness, letters_of, oddness, plain_name


def spare_characters(others: pl.DataFrame, gone: ForgetList, their_stories: set[str]) -> None:
    for story_id, _, name in characters_named(others):
        spare_character(name, gone, story_id, is_their_story=story_id in their_stories)


def spare_character(name: str, gone: ForgetList, story_id: str, *, is_their_story: bool) -> None:
    """In a game of theirs, a name that can only be a handle is theirs wherever it stands."""
    for start, end, _ in bare_handles(name, gone.knows_in(story_id)):
        handle = name[start:end]
        is_theirs = is_their_story or gone.holds("here", story_id, plain_name(handle))
        if oddness(handle) < Oddness.DISTINCT or not is_theirs:
            gone.include("character", story_id, letters_of(handle))
