"""Which tokens are no part of the story: dice, table talk, and quotations of other posts."""

import numpy as np
import polars as pl

from warehouse.text.lines import Lines, painted
from warehouse.text.quotations import find_quoted
from warehouse.text.table_talk import find_table_talk
from warehouse.text.talk_cues import told_in_first_person
from warehouse.text.tokens import Index, Mask, Tokens, integers

_SIGN_OF_PLAY = r"(?i)\b\d*d(?:4|6|8|10|12|20|100)\b|\w ?\+ ?\d|\(\(|\booc\b"


def listed_asides(tokens: Tokens, asides: pl.DataFrame) -> Mask:
    """Those in the stretches given as `post` (its place in the batch), `start` and `end`."""
    post = integers(asides["post"])
    origin, limit = tokens.text_start[post], tokens.text_start[post + 1]
    edges = (np.minimum(origin + integers(asides[edge]), limit) for edge in ("start", "end"))
    first, after = (np.searchsorted(tokens.start, edge) for edge in edges)
    return painted(len(tokens), first, after - 1)


def find_asides(lines: Lines, posts: pl.Series, story: Index) -> Mask:
    """By the corpus's rules, as far as they go without knowing who wrote what.

    `story` is that of each post. Only a game has table talk: in a novel, "you" is no player.
    """
    tokens = lines.tokens
    signs = np.bincount(story, posts.str.contains(_SIGN_OF_PLAY).to_numpy())
    is_game = ((signs > 0) | (np.bincount(story) > 1))[story]
    quotes = _tagged_quotes(tokens)
    if not is_game.any():
        return quotes
    post = np.minimum(tokens.text_of(np.arange(len(tokens))), len(posts) - 1)
    spoken = find_quoted(lines).mask | quotes
    first_person = told_in_first_person(tokens, spoken, np.append(story, story[-1] + 1))
    return quotes | (find_table_talk(lines, spoken, first_person[post]) & is_game[post])


def _tagged_quotes(tokens: Tokens) -> Mask:
    """From each [quote] to the next [/quote] in its post."""
    opening, closing = (
        np.flatnonzero(tokens.vocabulary.lower.str.contains(tag).to_numpy()[tokens.spelling])
        for tag in (r"^\[quote", r"^\[/quote")
    )
    closer = np.append(closing, len(tokens) - 1)[np.searchsorted(closing, opening)]
    closed = tokens.text_of(closer) == tokens.text_of(opening)
    return painted(len(tokens), opening[closed], closer[closed])
