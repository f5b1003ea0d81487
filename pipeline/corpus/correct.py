"""Correct a cast. A correction is checked against the current release, and kept in the home."""

from typing import Any

import polars as pl
from pydantic import ValidationError

from pipeline.corpus.corrections import BAD_NAME, Correction, add_correction
from warehouse import open_release
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.releases.ids import full_id


def _find(home: Home, table: str, wanted: str) -> dict[str, Any]:
    """The character or post with this id, which may lack its source."""
    what = table.removesuffix("s")
    column = pl.col(f"{what}_id")
    rows = (
        open_release(home.root).scan(table).select(id=column, story="story_id", author="author_id")
    )
    likely = rows.filter(pl.col("id").str.ends_with(wanted)).collect()
    if found := full_id(wanted, likely["id"]):
        return likely.filter(id=found).row(0, named=True)
    raise InputError(
        f"The current release has no {what} with the id {wanted!r}. `rpg show STORY` prints the "
        "ids of a game's characters and posts."
    )


def _store(home: Home, found: dict[str, Any], **change: Any) -> Correction:
    try:
        correction = Correction(story=found["story"], author=found["author"], **change)
    except ValidationError:
        raise InputError(f"{BAD_NAME}.") from None
    add_correction(home, correction)
    return correction


def correct_character(
    home: Home,
    character_id: str,
    *,
    name: str | None = None,
    alias: str | None = None,
    merge_into: str | None = None,
    remove: bool = False,
) -> Correction:
    """Rename a character, give it another name, merge it into another, or remove it."""
    if sum(value is not None for value in (name, alias, merge_into)) + remove != 1:
        raise InputError("Give exactly one of --name, --alias, --merge-into and --remove.")
    found = _find(home, "characters", character_id)
    if merge_into is not None:
        other = _find(home, "characters", merge_into)
        if other["story"] != found["story"] or other["id"] == found["id"]:
            raise InputError(
                f"{found['id']} can be merged only into another character of {found['story']}."
            )
        merge_into = other["id"]
    change = {"name": name, "alias": alias, "merge_into": merge_into, "remove": remove}
    return _store(home, found, character=found["id"], **change)


def correct_writer(home: Home, post_id: str, character: str) -> Correction:
    """Say that the writer of a post plays the character with this name, in that post's story."""
    found = _find(home, "posts", post_id)
    return _store(home, found, post=found["id"], plays=character)
