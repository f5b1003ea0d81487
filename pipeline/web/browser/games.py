"""The list of games, and the search through them."""

from itertools import islice
from typing import Any, get_args

import polars as pl

from pipeline.web.browser.library import Library
from pipeline.web.browser.paging import Paging, Query, choice, figure
from warehouse.errors import InputError
from warehouse.releases.layout import SPLITS
from warehouse.releases.reading import SegmentKind

GAMES_A_PAGE = 50
HITS_A_PAGE = 25
SORTS = ("posts", "words", "characters", "score", "title", "split")


def games_page(library: Library, query: Query) -> dict[str, Any]:
    games = library.catalogue.games
    if library.scores:
        games = games.join(library.scores.ranking, "story_id", "left")
    else:
        games = games.with_columns(score=pl.lit(None, pl.Float64), words=pl.lit(None, pl.Int64))
    if words := query.get("title", "").strip().lower():
        listed = pl.concat_list("title", "story_id", "tags", "cast").list.join("\n")
        games = games.filter(listed.str.to_lowercase().str.contains(words, literal=True))
    if split := choice(query, "split", SPLITS):
        games = games.filter(split=split)
    for column in ("posts", "score"):
        if least := figure(query, f"min_{column}"):
            games = games.filter(pl.col(column) >= least)
    sort = choice(query, "sort", SORTS) or "posts"
    order = choice(query, "order", ("ascending", "descending")) or first_order(sort)
    key = pl.col(sort).str.to_lowercase() if sort == "title" else sort
    games = games.sort(key, "story_id", descending=[order == "descending", False], nulls_last=True)
    paging = Paging(games.height, GAMES_A_PAGE, figure(query, "page"))
    return {
        "games": games[paging.rows].to_dicts(),
        "paging": paging,
        "sort": sort,
        "order": order,
        "first_order": first_order,
    }


def first_order(sort: str) -> str:
    return "ascending" if sort in ("title", "split") else "descending"


def search_page(library: Library, query: Query) -> dict[str, Any]:
    """One hit more than the page shows is read, which tells whether there is a next page."""
    catalogue, phrase = library.catalogue, query.get("q", "")
    number = max(int(figure(query, "page") or 1), 1)
    first, hits, problem = (number - 1) * HITS_A_PAGE, [], None
    scope: dict[str, Any] = {
        "kind": choice(query, "kind", get_args(SegmentKind)),
        "character": query.get("character", "").strip() or None,
        "story": query.get("story", "").strip() or None,
        "split": choice(query, "split", SPLITS),
    }
    if phrase.strip():
        try:
            found = library.release.search(phrase, **scope)
            hits = list(islice(found, first, first + HITS_A_PAGE + 1))
        except (InputError, KeyError) as error:
            problem = error.args[0]
    stories = catalogue.stories.filter(pl.col("story_id").is_in([hit.story_id for hit in hits]))
    cast = catalogue.characters.join(stories, "story_id", "semi")
    return {
        "phrase": phrase,
        "hits": hits[:HITS_A_PAGE],
        "first": first,
        "number": number,
        "has_more": len(hits) > HITS_A_PAGE,
        "problem": problem,
        "titles": dict(stories.select("story_id", "title").iter_rows()),
        "names": dict(cast.select("character_id", "name").iter_rows()),
    }
