"""A story's best pairs, each with its strength against chance."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from modeling.interest.measures.foreshadowing.candidates import propose
from modeling.interest.measures.foreshadowing.evidence import WEIGHTS, weigh
from modeling.interest.measures.foreshadowing.mentions import WordMentions, passage_reach
from modeling.interest.prose.groups import Figures
from modeling.interest.prose.meaning import Meaning

FAR = 60  # sentences, from which a pair counts in full; in a shorter story, half of it
LEAST_LIKENESS, FULL_LIKENESS = 0.05, 0.1  # without rivals, a faint likeness would do too well
BASE = 0.35  # added to the evidence, so that a poor pair comes to 0, as a near one does
# These signs sort the many likenesses of a long text, and are only noise in a short one.
SIGNS_OF_LONG_TEXTS, LONG = ("focus", "thing", "known"), 2_000  # words
# The evidence of an ordinary text's best pair, by its words. A longer text has more tries, until
# so many of its words have become habits that little stands out.
CHANCE = {250: 0.21, 1_000: 0.35, 2_000: 0.48, 10_000: 0.56, 60_000: 0.48}
SPREAD = 0.09  # of the best evidence among ordinary texts of one length
ORDINARY_ODDS = 0.3  # so that an ordinary best pair has a strength of 0.23
STANDS_OUT = 0.1  # the strength that a story's best pair needs, for any to be named
WORTH_NAMING = 0.04  # and that its further pairs need


@dataclass(frozen=True)
class Pair:
    strength: float  # from 0 to 1
    setup: int  # sentences of the batch
    payoff: int
    setup_words: list[str]
    payoff_words: list[str]


@dataclass(frozen=True)
class Foreshadowing:
    """One entry a story."""

    strengths: Figures  # of the best pair, whether or not it stands out
    pairs: list[list[Pair]]  # those that stand out, best first


def find_foreshadowing(meaning: Meaning) -> Foreshadowing:
    stories, ranked = meaning.stories, _ranked_pairs(meaning)
    strengths, reach = np.zeros(stories.count), passage_reach(stories)
    np.maximum.at(strengths, ranked["story"].to_numpy(), ranked["strength"].to_numpy())
    found: list[list[Pair]] = [[] for _ in range(stories.count)]
    named = ranked.filter(pl.col("strength") >= WORTH_NAMING)
    for story, *fields in named.select("story", *Pair.__annotations__).iter_rows():
        pair = Pair(*fields)
        is_new = not any(_same_motif(pair, better, reach[story]) for better in found[story])
        if is_new and strengths[story] >= STANDS_OUT:
            found[story].append(pair)
    return Foreshadowing(strengths, found)


def _ranked_pairs(meaning: Meaning) -> pl.DataFrame:
    """The likelier candidates with their signs and `strength`, the strongest first."""
    stories, mentions = meaning.stories, WordMentions.of(meaning)
    pairs = propose(meaning, mentions).filter(pl.col("likeness") > LEAST_LIKENESS)
    story = pairs["story"].to_numpy()
    sentences, words = stories.sentence_counts[story], stories.lengths[story]
    distance = (pairs["payoff"] - pairs["setup"]).to_numpy()
    pairs = pairs.with_columns(
        apart=np.minimum(distance / np.minimum(sentences / 2, FAR), 1) ** 2,
        chance=np.interp(np.log(words), np.log(list(CHANCE)), list(CHANCE.values())),
        length=np.minimum(words / LONG, 1),
        tries=5 + sentences / 6,
    )
    rough = _evidence("likeness", "setup_rival", "payoff_rival") + pl.col("named") * pl.col("apart")
    likelier = pairs.filter(rough.rank("ordinal", descending=True).over("story") <= pl.col("tries"))
    odds = ORDINARY_ODDS * ((_evidence(*WEIGHTS) - pl.col("chance")) / SPREAD).exp()
    pairs = weigh(meaning, mentions, likelier).with_columns(strength=odds / (1 + odds))
    return pairs.sort("strength", descending=True, maintain_order=True)


def _evidence(*signs: str) -> pl.Expr:
    weighed = (
        pl.col(sign).cast(pl.Float64)
        * WEIGHTS[sign]
        * (pl.col("length") if sign in SIGNS_OF_LONG_TEXTS else 1)
        for sign in signs
    )
    alike = (pl.col("likeness") / FULL_LIKENESS).clip(upper_bound=1).sqrt()
    return (BASE + pl.sum_horizontal(weighed)) * pl.col("apart") * alike


def _same_motif(one: Pair, other: Pair, reach: int) -> bool:
    if {one.setup, one.payoff} & {other.setup, other.payoff}:
        return True
    is_near = min(abs(one.setup - other.setup), abs(one.payoff - other.payoff)) <= reach
    return is_near and not set(one.setup_words).isdisjoint(other.setup_words)
