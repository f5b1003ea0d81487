"""A character's page, and the corrections made on it."""

from collections import defaultdict
from typing import Any

import polars as pl

from pipeline.corpus.correct import correct_character
from pipeline.web.browser.game import OpenGame, Row
from pipeline.web.browser.library import Library, NotFoundError
from pipeline.web.browser.paging import Paging, Query, choice, figure
from warehouse.errors import InputError

LINES_A_PAGE = 25
PARTNERS_SHOWN = 8
KINDS = ("action", "speech", "thought")


def game_of(library: Library, character_id: str) -> OpenGame:
    for story_id in library.catalogue.characters.filter(character_id=character_id)["story_id"]:
        return OpenGame(library, story_id)
    raise NotFoundError(
        f"The current release has no character {character_id}. A correction may have merged or "
        "removed it."
    )


def character_page(game: OpenGame, character_id: str, query: Query) -> dict[str, Any]:
    member, events = game.cast[character_id], game.library.events

    def own(rows: pl.LazyFrame | None) -> list[Row]:
        return [] if rows is None else rows.filter(character_id=character_id).collect().to_dicts()

    verb, kind = query.get("verb"), choice(query, "kind", KINDS) or KINDS[0]
    done = game.derived(events, "events") if verb else None
    if done is None:
        verb, lines = None, game.segments.filter(character_id=character_id, kind=kind)
    else:
        told = done.filter(character_id=character_id, verb=verb, role="agent", negated=False)
        lines = told.select(
            "post_id", start="sentence_start", end="sentence_end", first="start", last="end"
        ).collect()
    paging = Paging(lines.height, LINES_A_PAGE, figure(query, "page"))
    lines = lines[paging.rows]
    needed = pl.col("post_id").is_in([member["post_id"], *lines["post_id"]])
    posts = game.rows("posts").filter(needed).select("post_id", "position", "text").collect()
    placed = lines.join(posts, "post_id", maintain_order="left")
    return {
        "member": member,
        "sheet": next(iter(posts.filter(post_id=member["post_id"] or "")["text"]), None),
        "fields": own(game.rows("fields") if "fields" in game.library.tables else None),
        "verbs": own(game.derived(events, "verbs")),
        "partners": _partners(game, character_id),
        "kind": None if verb else kind,
        "verb": verb,
        "lines": [_line(row) for row in placed.to_dicts()],
        "paging": paging,
    }


def _line(row: Row) -> Row:
    """Its `pieces` are the text before the verb, the verb if it has one, and the rest."""
    text, start, end = row.pop("text"), row["start"], row["end"]
    first, last = row.get("first", end), row.get("last", end)
    return row | {"pieces": (text[start:first], text[first:last], text[last:end])}


def _partners(game: OpenGame, character_id: str) -> list[Row]:
    """Each with what the character has `given` it and `received` from it, the closest first."""
    partners: dict[str, Row] = defaultdict(lambda: {"given": None, "received": 0, "total": 0})
    for row in game.interactions or []:
        if row["character_id"] == character_id:
            partners[row["target_id"]]["given"] = row
            partners[row["target_id"]]["total"] += row["total"]
        elif row["target_id"] == character_id:
            partners[row["character_id"]]["received"] = row["total"]
            partners[row["character_id"]]["total"] += row["total"]
    closest = sorted(partners.items(), key=lambda partner: -partner[1]["total"])[:PARTNERS_SHOWN]
    return [counts | {"member": game.cast[partner]} for partner, counts in closest]


def apply_form(library: Library, character_id: str, form: Query) -> None:
    change: dict[str, Any] = {
        key: form[key] for key in ("name", "alias", "merge_into") if key in form
    }
    if "remove" in form:
        change["remove"] = True
    if len(change) != 1:
        raise InputError("Choose one change: a name, another name, a merger or a removal.")
    correct_character(library.home, character_id, **change)
