"""A page of a game's posts: as prose in its segments, or as sentences with their verdicts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import polars as pl

from pipeline.corpus.reasons import EXPLANATIONS
from pipeline.web.browser.game import OpenGame, Row
from pipeline.web.browser.library import NotFoundError
from pipeline.web.browser.paging import Paging, Query, figure

POSTS_A_PAGE = 25
TABS = ("ic", "char", "ooc")
_BREAK = re.compile(r"\n(?:[^\S\n]*\n)*")
_MEANINGS = {str(reason): meaning for reason, meaning in EXPLANATIONS.items()}


@dataclass(frozen=True)
class Piece:
    text: str
    kind: str | None
    character_id: str | None
    is_marked: bool
    opens_segment: bool

    @property
    def is_break(self) -> bool:
        return self.text.isspace() and "\n" in self.text


def reading_page(game: OpenGame, tab: str | None, query: Query) -> dict[str, Any]:
    """The page that the query numbers, or the one that holds its `post`."""
    number, wanted = figure(query, "page"), query.get("post")
    if wanted:
        found = game.places.filter(post_id=wanted)
        if found.is_empty():
            raise NotFoundError(f"{game.story_id} has no post {wanted} in the current release.")
        tab, number = found["tab"][0], found["row"][0] // POSTS_A_PAGE + 1
    tab = tab or next((name for name in TABS if name in game.sizes), TABS[0])
    paging = Paging(game.sizes.get(tab, 0), POSTS_A_PAGE, number)
    shown = pl.col("post_id").is_in(game.places.filter(tab=tab)[paging.rows]["post_id"].implode())
    posts = game.rows("posts").filter(shown).sort("position").collect().to_dicts()
    segments = game.segments.filter(shown).rows_by_key("post_id", named=True)
    marked = range(int(figure(query, "start") or 0), int(figure(query, "end") or 0))
    scenes = {scene["first_post_id"]: scene for scene in reversed(game.scenes)}
    sheets = defaultdict(list)
    for member in game.cast.values():
        sheets[member["post_id"]].append(member["character_id"])
    for post in posts:
        own, is_wanted = segments.get(post["post_id"], []), post["post_id"] == wanted
        pieces = list(cut(post["text"] or "", own, marked if is_wanted else range(0)))
        post |= {
            "pieces": pieces,
            "is_wanted": is_wanted,
            "has_mark": any(piece.is_marked for piece in pieces),
            "characters": sheets.get(post["post_id"]) or _played(own),
            "is_talk": tab == "ooc" or (bool(own) and all(it["kind"] == "ooc" for it in own)),
            "scene": scenes.get(post["post_id"]),
        }
    shows_tokens = query.get("view") == "tokens"
    if shows_tokens:
        _add_verdicts(game, posts, shown)
    return {"tab": tab, "posts": posts, "paging": paging, "shows_tokens": shows_tokens}


def cut(text: str, segments: list[Row], marked: range) -> Iterator[Piece]:
    """The whole text, cut at the ends of segments, paragraphs and the marked stretch."""
    edges = {0, len(text), *(it[edge] for it in segments for edge in ("start", "end"))}
    edges |= {min(edge, len(text)) for edge in (marked.start, marked.stop) if marked}
    edges |= {edge for found in _BREAK.finditer(text) for edge in found.span()}
    ahead = sorted(segments, key=lambda segment: -segment["start"])
    for start, end in pairwise(sorted(edges)):
        while ahead and ahead[-1]["end"] <= start:
            ahead.pop()
        inside = ahead[-1] if ahead and ahead[-1]["start"] <= start else {}
        whose = inside.get("kind"), inside.get("character_id")
        yield Piece(text[start:end], *whose, start in marked, inside.get("start") == start)


def _played(segments: list[Row]) -> list[str]:
    """The characters who act in a post, or else those who speak, the most present first."""
    sizes: dict[bool, Counter[str]] = defaultdict(Counter)
    for it in segments:
        if it["character_id"]:
            sizes[it["kind"] == "action"][it["character_id"]] += it["end"] - it["start"]
    return [character for character, _ in (sizes[True] or sizes[False]).most_common()]


def _add_verdicts(game: OpenGame, posts: list[Row], shown: pl.Expr) -> None:
    """Each sentence's verdict, and for a kept one the tokens that the release holds."""
    sheets = game.rows("characters").select("character_id", "post_id")
    columns = ("post_id", "character_id", "tokens")
    texts = (game.rows("actions"), game.rows("descriptions").join(sheets, "character_id"))
    kept = pl.concat(rows.select(columns).filter(shown) for rows in texts).collect()
    tokens = {(post, who): iter(sentences) for post, who, sentences in kept.iter_rows()}
    sentences = game.rows("sentences").filter(shown).collect().rows_by_key("post_id", named=True)
    for post in posts:
        post["sentences"] = [
            it
            | {
                "text": post["text"][it["start"] : it["end"]],
                "meaning": _MEANINGS.get(it["reason"], it["reason"]),
                "tokens": [] if it["reason"] else next(tokens[post["post_id"], it["character_id"]]),
            }
            for it in sentences.get(post["post_id"], [])
        ]
