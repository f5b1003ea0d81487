"""Tell which posts of Tupperbox and PluralKit are forgotten members'.

Such a post has its character for an author. What the export shows of the person is in `player`:
`@name` if the message that they typed was left standing, or else the tag after the character's
name, such as `| moth77`.
"""

import re

import polars as pl

from warehouse.members.forgotten import ForgetList, source_of
from warehouse.members.in_text import bare_handles
from warehouse.members.names import Oddness, letters_of, oddness, plain_name
from warehouse.members.people import BY_PROXY

BYLINE = ("story_id", "author_key", "author", "player")
_TAG_PART = re.compile(r"@?[\w.]+(?:[ '-][\w.]+)*")


def names_in(player: str | None) -> list[str]:
    """The plain names that `player` may give. One that is surely an account's keeps its @."""
    if player and player.startswith("@"):
        return [f"@{plain_name(player)}"]
    parts = _TAG_PART.findall(player or "")
    return ["@" * part.startswith("@") + plain_name(part) for part in parts]


def include_player(gone: ForgetList, source: str, name: str, *, is_word: bool) -> None:
    """List a name of their account in a source. In a tag, a word such as "Knight" is no name."""
    gone.include("player", source, f"@{plain_name(name)}")
    if not is_word:
        gone.include("player", source, plain_name(name))


def is_proxied_by_them(posts: pl.DataFrame, gone: ForgetList) -> pl.Series:
    bylines = posts.select(pl.col(BYLINE).cast(pl.String))
    distinct = bylines.filter(BY_PROXY).unique()
    verdicts = pl.Series([_is_theirs(gone, *row) for row in distinct.rows()], dtype=pl.Boolean)
    judged = distinct.with_columns(theirs=verdicts)
    rows = bylines.join(judged, on=BYLINE, how="left", nulls_equal=True, maintain_order="left")
    return rows["theirs"].fill_null(False)


def _is_theirs(gone: ForgetList, story_id: str, key: str, name: str, player: str | None) -> bool:
    source, player = source_of(key), player or ""
    if gone.holds("proxy", key) and not gone.holds("another's proxy", key, player):
        return True
    if any(
        gone.holds("player", source, each) and not gone.holds("another's", source, letters_of(each))
        for each in names_in(player)
    ):
        return True
    if player.startswith("@"):
        return gone.has_name(player, story_id)
    # Players often keep a proxy under their own handle, for table talk.
    is_their_handle = (
        oddness(name) is Oddness.DISTINCT
        and gone.holds("theirs in", source, letters_of(name))
        and gone.has_name(name, story_id)
    )
    return is_their_handle or any(bare_handles(player, gone.knows_in(story_id)))
