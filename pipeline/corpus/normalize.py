"""The corpus rules on one text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from pipeline.corpus.characters.sheets.name_field import read_name
from pipeline.corpus.person import Person
from pipeline.corpus.reading.actions import Actions, judge_actions
from pipeline.corpus.reading.batch import NOBODY, Reading
from pipeline.corpus.reading.descriptions import describes
from pipeline.corpus.reading.segments.attribution import Playing
from pipeline.corpus.reading.segments.pieces import cut_pieces
from pipeline.corpus.reading.verdicts import KEPT
from pipeline.corpus.reasons import MIN_TOKENS, PERSONALITY_WORDS, PRONOUNS, ActionRule
from warehouse.errors import InputError
from warehouse.text.garbled import Repaired, repair_text
from warehouse.text.sentences import offsets
from warehouse.text.tokens import Index

_CAST = pl.Schema({"story": pl.Int64(), "name": pl.String(), "aliases": pl.List(pl.String)})


@dataclass(frozen=True)
class Normalized:
    """`tokens` holds the kept sentences. The spans cover the whole text, in code points."""

    tokens: list[list[str]]
    sentences: list[tuple[int, int]]
    names: list[tuple[int, int]]


def _person(name: str) -> Person:
    name = repair_text(name)
    if not any(map(str.isalnum, name)):
        raise InputError(f"{name!r} is not a name. Give the character's name, such as 'Ana Roe'.")
    return read_name(name) or Person(" ".join(name.split()))


def _cast(*people: Person) -> pl.DataFrame:
    return pl.DataFrame([(0, one.name, one.aliases) for one in people], _CAST, orient="row")


def _read(text: str, *people: Person) -> Reading:
    return Reading.of(pl.Series([text]), np.zeros(1, dtype=np.int64), _cast(*people))


def _focus(reading: Reading) -> Index:
    """Every sentence is about the one character."""
    return np.zeros(len(reading.sentences), dtype=np.int64)


def _as_story_post(reading: Reading, person: Person, rule: ActionRule) -> Actions:
    """Judge a text as the only post of a story, by the player of `person`."""
    none = pl.lit([], pl.List(pl.Struct({"start": pl.Int32, "end": pl.Int32})))
    post = pl.select(story=0, voice=0, tab=pl.lit("ic"), quotes=none, spoilers=none, emphases=none)
    tokens, sentences, first = reading.tokens, reading.sentences, reading.story_of_text
    writes = pl.DataFrame({"voice": [0], "character": [0], "played": [True]})
    playing = Playing(first, writes, label=np.array([NOBODY]), master=np.array([False]))
    pieces = cut_pieces(tokens, sentences, post)
    return judge_actions(tokens, sentences, pieces, first, _cast(person), playing, rule)


def normalize(
    text: str,
    name: str,
    kind: Literal["action", "description"] = "action",
    *,
    action_rule: ActionRule = "paper",
    min_tokens: int = MIN_TOKENS,
    pronouns: Sequence[str] = PRONOUNS,
    personality_words: Sequence[str] = PERSONALITY_WORDS,
) -> Normalized:
    """Filter and rewrite a story post or a sheet as the corpus build does.

    `name` is read like a sheet's name field, so it may hold a title, a nickname or an alias.
    """
    if kind not in {"action", "description"}:
        raise InputError(f"The kind must be 'action' or 'description', not {kind!r}.")
    person = _person(name)
    repaired = Repaired.of(text)
    text = repaired.text
    if kind == "description":
        from pipeline.corpus.characters.sheets.in_post import with_other_names

        person = with_other_names(person, text)
    reading = _read(text, person)
    if kind == "action":
        actions = _as_story_post(reading, person, action_rule)
        reading, keep = actions.reading, actions.verdicts.reason == KEPT
    else:
        keep = describes(reading, _focus(reading), pronouns, personality_words)
    replacements = reading.replacements(_focus(reading))
    kept = reading.rewrite(replacements).take(keep).sentences().to_list()
    sentences = offsets(reading.tokens, reading.sentences.first, reading.sentences.last)
    names = reading.replaced_offsets(replacements).filter(pl.col("token") != "NUM")
    return Normalized(
        kept if sum(map(len, kept)) >= min_tokens else [],
        repaired.as_given(sentences.select("start", "end").iter_rows()),
        repaired.as_given(names.select("start", "end").iter_rows()),
    )


def normal_form(text: str, name: str | None = None, aliases: Sequence[str] = ()) -> list[list[str]]:
    """Every sentence's tokens, with no filter. Without a name, no token is ENT."""
    text = repair_text(text)
    reading = _read(text) if name is None else _read(text, _person(name).also(aliases))
    return reading.rewrite(reading.replacements(_focus(reading))).sentences().to_list()
