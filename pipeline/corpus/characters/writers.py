"""The evidence of play for each story of a batch, gathered by writer."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import polars as pl

from pipeline.corpus.characters.play import Figure, Writer
from warehouse.text import english, verbs


@dataclass
class Play:
    """One story's."""

    writers: dict[int, Writer] = field(default_factory=dict)  # by voice
    # A first name's or surname's full names, with the commonest first.
    full_names: dict[str, list[str]] = field(default_factory=dict)
    partners: dict[str, set[str]] = field(default_factory=dict)  # the two ends of those names


def _figures(uses: pl.DataFrame) -> pl.DataFrame:
    subjects = uses.filter("subject").with_columns(
        opens=pl.col("row").is_first_distinct(), typed=pl.col("name").str.extract(r"^(\S+)")
    )
    return subjects.group_by("story", "voice", "word", maintain_order=True).agg(
        pl.col("typed").first(),
        uses=pl.len(),
        posts="row",
        opens=pl.col("row").filter("opens"),
        acts=pl.col("acts").sum(),
        tags=pl.col("tags").sum(),
    )


def _full_names(uses: pl.DataFrame) -> pl.DataFrame:
    """Names of several words, without those that hold a rank or a kind: "the Jedi", "Jedi Ana"."""
    common = uses.filter("common").select("story", "word").unique()
    several = uses.filter(pl.col("word") != pl.col("last_word"), ~pl.col("common"))
    several = several.join(common, on=["story", "word"], how="anti")
    counted = several.group_by("story", "name", "word", "last_word").agg(
        uses=pl.len(), subjects=pl.col("subject").sum(), introduced=pl.col("introduced").any()
    )
    chosen = counted.filter(pl.col("introduced") | (pl.col("subjects") > 0) | (pl.col("uses") > 1))
    return chosen.sort("uses", "name", descending=[True, False]).select(
        "story", "name", "word", "last_word", sure=pl.col("introduced") | (pl.col("subjects") > 1)
    )


def _is_full_name(name: str) -> bool:
    """Stray capitals make names of "Tell Ana" and "Ana Smiles" too."""
    first, *others = name.lower().split()
    ordinary = filter(english.is_ordinary, others)
    verb = any(word in verbs.FINITE or word.endswith(("ed", "s", "ing")) for word in ordinary)
    return english.is_name_like(first) and not verb


def gather_play(uses: pl.DataFrame, subjects: pl.DataFrame, shared: set[int]) -> dict[int, Play]:
    """By story, from the tables of `name_uses`. `shared` has the voices that are many people."""
    stories: dict[int, Play] = defaultdict(Play)

    def writer_of(story: int, voice: int) -> Writer:
        writers = stories[story].writers
        if voice not in writers:
            writers[voice] = Writer(voice in shared)
        return writers[voice]

    by_writer = subjects.group_by("story", "voice", maintain_order=True).agg(
        "row", "narrated", "he_or_she", pl.col("me", "you").sum()
    )
    for story, voice, rows, narrated, he_or_she, me, you in by_writer.iter_rows():
        writer = writer_of(story, voice)
        writer.narrated = dict(zip(rows, narrated, strict=True))
        writer.he_or_she = dict(zip(rows, he_or_she, strict=True))
        writer.me, writer.you = me, you
    for play in stories.values():
        opener, *others = play.writers.values()
        opener.opens_game = len(others) > 1
    for story, voice, _, typed, count, posts, opens, acts, tags in _figures(uses).iter_rows():
        figure = Figure(Counter({typed: count}), set(posts), set(opens), acts, tags, typed)
        writer_of(story, voice).figures.append(figure)
    for story, voice, word, row in (
        uses.filter("introduced").select("story", "voice", "word", "row").rows()
    ):
        writer_of(story, voice).introductions.setdefault(word, []).append(row)
    for story, name, first, last, sure in _full_names(uses).iter_rows():
        if _is_full_name(name):
            play = stories[story]
            # What stands before a name in speech is as often "Ahh" or "Poor" as a first name.
            for word, partner in [(first, last), (last, first)][: 1 + sure]:
                play.full_names.setdefault(word, []).append(name)
                play.partners.setdefault(word, set()).add(partner)
    return stories
